"""Free space on the filesystems that the shop writes to."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from shop.core.config import Config
from shop.i18n import LazyText

MEGABYTE = 1024 * 1024
WAL_SEGMENT_BYTES = 16 * MEGABYTE  # PostgreSQL stops when it cannot allocate one
MIN_WARNING_BYTES = 4 * WAL_SEGMENT_BYTES
MAX_WARNING_BYTES = 10 * 1024 * MEGABYTE


@dataclass(frozen=True)
class DiskSpace:
    directory: Path
    free_bytes: int
    total_bytes: int

    @property
    def warning_bytes(self) -> int:
        return min(max(self.total_bytes // 10, MIN_WARNING_BYTES), MAX_WARNING_BYTES)

    @property
    def is_low(self) -> bool:
        return self.free_bytes < self.warning_bytes

    @property
    def is_critical(self) -> bool:
        return self.free_bytes < self.warning_bytes // 4

    def build_warning(self) -> LazyText:
        return LazyText(
            "The server's disk is nearly full: {free} MB free at {directory}. "
            "Free some space, or the shop will stop taking orders.",
            free=self.free_bytes // MEGABYTE,
            directory=str(self.directory),
        )


def measure_disk_space(directory: Path) -> DiskSpace | None:
    """Measure the filesystem of `directory`. Return None if it is missing or reports no size."""
    try:
        usage = shutil.disk_usage(directory)
    except OSError:
        return None
    return DiskSpace(directory, usage.free, usage.total) if usage.total else None


def find_low_disk(config: Config) -> DiskSpace | None:
    """Return the filesystem with the least free space among those that are low."""
    directories = (config.data_dir, config.media_dir, config.backup_dir)
    disks = [measure_disk_space(directory) for directory in directories if directory]
    return min((disk for disk in disks if disk and disk.is_low), key=lambda disk: disk.free_bytes, default=None)


def is_data_disk_full(config: Config) -> bool:
    """Whether the data directory has too little space for the embedded PostgreSQL to run."""
    disk = measure_disk_space(config.data_dir)
    return disk is not None and disk.free_bytes < WAL_SEGMENT_BYTES
