"""Files and directories for private data: accessible to their owner only, whatever the umask."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

TEMPORARY_SUFFIX = ".unfinished"
_MAX_PREFIX_LENGTH = 50  # keeps the temporary name within the 255-byte limit


def create_private_directory(path: Path) -> None:
    """Create `path` and its missing parents with mode 0700. Existing directories keep their mode."""
    for directory in reversed([path, *path.parents]):
        if not directory.is_dir():
            directory.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def write_private_file(path: Path, *, overwrite: bool = True) -> Iterator[IO[bytes]]:
    """Write `path` atomically and durably, with mode 0600. If the block raises, `path` is unchanged.

    A symbolic link is followed. With `overwrite=False` an existing file is kept and the new content is
    discarded, so the first of several concurrent writers wins.
    """
    path = path.resolve()
    descriptor, temporary_name = tempfile.mkstemp(
        dir=path.parent, prefix=f".{path.name[:_MAX_PREFIX_LENGTH]}.", suffix=TEMPORARY_SUFFIX
    )
    temporary_path = Path(temporary_name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        if overwrite:
            temporary_path.replace(path)
        else:
            with suppress(FileExistsError):
                path.hardlink_to(temporary_path)
    finally:
        temporary_path.unlink(missing_ok=True)
    with suppress(OSError):  # some network filesystems cannot sync a directory
        _sync_directory(path.parent)


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device or an open descriptor such as /dev/stdout, which cannot be replaced."""
    is_descriptor = path.parent.resolve() in (Path("/dev"), Path("/dev/fd").resolve())
    return path.exists() and (is_descriptor or not path.is_file())


def _sync_directory(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
