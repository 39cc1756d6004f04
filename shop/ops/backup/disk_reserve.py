"""The free space that a nightly backup leaves, since the database is often on the same disk."""

import errno
from pathlib import Path

from shop.core.disk import measure_disk_space


class DiskReserveError(OSError):
    def __init__(self, reserve_bytes: int) -> None:
        super().__init__(errno.ENOSPC, f"less than {reserve_bytes} bytes would be left free")
        self.reserve_bytes = reserve_bytes


def get_reserve_bytes(directory: Path) -> int:
    """Half of the low-disk threshold, so that the owner is warned before backups stop."""
    disk = measure_disk_space(directory)
    return disk.warning_bytes // 2 if disk else 0


def check_reserve(directory: Path, reserve_bytes: int, pending_bytes: int) -> None:
    """Raise if writing `pending_bytes` would leave less than `reserve_bytes` free. A reserve of 0 is no check."""
    disk = measure_disk_space(directory) if reserve_bytes else None
    if disk and disk.free_bytes - pending_bytes < reserve_bytes:
        raise DiskReserveError(reserve_bytes)
