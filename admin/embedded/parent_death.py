"""Ties a child's lifetime to its parent's. By default a child survives the parent's SIGKILL."""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG = 1


def set_parent_death_signal(parent_pid: int, death_signal: signal.Signals) -> None:
    """Call in the child, after any change of user, which clears the setting. The signal is Linux-only."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(death_signal))
    if os.getppid() != parent_pid:
        os._exit(1)
