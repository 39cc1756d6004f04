import errno
import sys
from unittest.mock import Mock

import pytest

from admin.server import logs
from tests.crashes.full_disk import can_mount_tmpfs, run_full_disk_drill


def test_a_full_disk_is_named_everywhere_loses_no_order_and_needs_no_restart():
    if not can_mount_tmpfs():
        pytest.skip("This system does not allow a private mount namespace.")
    process = run_full_disk_drill()
    assert process.returncode == 0, process.stderr


def test_an_unwritable_log_raises_nothing(monkeypatch):
    write = Mock(side_effect=OSError(errno.ENOSPC, "No space left on device"))
    monkeypatch.setattr(sys, "stderr", Mock(write=write))
    logs.log_batch([{"event": "request"}])
    write.assert_called_once()
