"""compose.yaml, checked without a Docker engine."""

import re
from ipaddress import ip_network
from pathlib import Path

import yaml

from shop.core.config import Config

COMPOSE = yaml.safe_load((Path(__file__).parents[1] / "compose.yaml").read_text())


def test_every_inline_config_is_part_of_its_service_definition():
    """Compose recreates a container only if the hash of the service's own definition changes."""
    mounts = [(service, mount) for service in COMPOSE["services"].values() for mount in service.get("configs", ())]
    assert mounts
    for service, mount in mounts:
        assert COMPOSE["configs"][mount["source"]]["content"] in service.get("labels", {}).values()


def test_the_front_network_is_trusted_together_with_the_ranges_in_dotenv():
    template = COMPOSE["services"]["web"]["environment"]["NAQD_TRUSTED_PROXIES"]
    front_subnet = COMPOSE["networks"]["front"]["ipam"]["config"][0]["subnet"]
    for cdn_ranges in ([], ["203.0.113.0/24", "2001:db8::/32"]):
        value = re.sub(r"\$\{NAQD_TRUSTED_PROXIES:-}", ",".join(cdn_ranges), template)
        expected = tuple(map(ip_network, [front_subnet, *cdn_ranges]))
        assert Config(trusted_proxies=value).trusted_proxies == expected
