"""Deployment configuration, read from the NAQD_* environment variables."""

from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NAQD_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("naqd"))
    database_url: str = Field(default="", repr=False)
    redis_url: str = Field(default="", repr=False)
    public_url: str = ""
    secret_key: str = Field(default="", repr=False)
    metrics_token: str = Field(default="", repr=False)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    backup_dir: Path | None = None
    trusted_proxies: Annotated[tuple[IPv4Network | IPv6Network, ...], NoDecode] = ()
    webhook_networks: Annotated[tuple[IPv4Network | IPv6Network, ...], NoDecode] = ()  # allowed private ranges

    @property
    def media_dir(self) -> Path:
        return self.data_dir / "media"

    @property
    def credentials_key_file(self) -> Path:
        """Outside `media_dir`, which backups include."""
        return self.data_dir / "credentials.key"

    @field_validator("database_url", "redis_url", "public_url", "secret_key", mode="before")
    @classmethod
    def _replace_none(cls, value: str | None) -> str:
        return value or ""

    @field_validator("data_dir")
    @classmethod
    def _resolve_path(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("public_url")
    @classmethod
    def _normalize_origin(cls, url: str) -> str:
        parts = urlsplit(url)
        if not url:
            return url
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or parts.path.strip("/") or parts.port == 0:
            raise ValueError("must be an address with no path, such as https://shop.example")
        # The form that browsers send in the Host and Origin headers.
        return f"{parts.scheme}://{parts.netloc.lower().removesuffix(_DEFAULT_PORTS[parts.scheme])}"

    @field_validator("log_level", mode="before")
    @classmethod
    def _normalize_level(cls, level: str) -> str:
        return level.lower()

    @field_validator("trusted_proxies", "webhook_networks", mode="before")
    @classmethod
    def _parse_networks(cls, value: object) -> object:
        if isinstance(value, str):
            return [ip_network(item, strict=False) for item in value.replace(",", " ").split()]
        return value
