"""File locks. The kernel releases them when the last holder exits, so SIGKILL leaves no stale lock."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def acquire_file_lock(path: Path, *, shared: bool = False) -> Iterator[None]:
    """Block until the lock is acquired."""
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield


def try_acquire_file_lock(path: Path) -> IO[bytes] | None:
    """Return None if the lock is held. It is released once the file is closed here and in every inheriting child."""
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def is_unlocked(path: Path) -> bool:
    if file := try_acquire_file_lock(path):
        file.close()
    return file is not None
