"""Forks the web and worker processes, and restarts any that exits."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from types import FrameType

import structlog

from admin.embedded.parent_death import set_parent_death_signal
from admin.errors import StartupError

ProcessTarget = Callable[[Callable[[], None]], None]
"""The main function of a child process. It calls its argument once it is ready, and returns on SIGTERM."""

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
STOP_TIMEOUT_SECONDS = 9  # Docker sends SIGKILL after 10 seconds
MIN_RESTART_INTERVAL_SECONDS = 1

# Forking saves each child the time and memory of importing the application again.
fork_context = multiprocessing.get_context("fork")
log = structlog.get_logger()


def create_helper_executor() -> ProcessPoolExecutor:
    """For work before the children are forked, which would otherwise inherit its memory and dead threads."""
    return ProcessPoolExecutor(1, fork_context, set_parent_death_signal, (os.getpid(), signal.SIGKILL))


class _Child:
    def __init__(self, name: str, target: ProcessTarget) -> None:
        self.name = name
        self.target = target
        self.ready_flag = fork_context.RawValue("b", False)
        self.start()

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.process: BaseProcess = fork_context.Process(target=self._run_target, args=[os.getpid()], name=self.name)
        self.process.start()
        log.info("process started", process=self.name, pid=self.process.pid)

    def _run_target(self, parent_pid: int) -> None:
        # SIGKILL, because a child that exited slowly would hold the port against the next `serve`.
        set_parent_death_signal(parent_pid, signal.SIGKILL)
        os.setpgid(0, 0)  # only the parent receives Ctrl-C, and it signals each child once
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        try:
            self.target(lambda: setattr(self.ready_flag, "value", True))
        except Exception:
            log.exception("process failed", process=self.name)
            raise SystemExit(1) from None


class Supervisor:
    def __init__(self, targets: Mapping[str, ProcessTarget]) -> None:
        self.targets = targets
        self.children: list[_Child] = []
        self.is_stopping = False

    def run(self, on_ready: Callable[[], None], on_poll: Callable[[], None]) -> None:
        """Return after a stop signal, once every child has exited.

        This process forks at any time, so it must have no other thread. Periodic work goes in `on_poll`.
        """
        for stop_signal in STOP_SIGNALS:
            if signal.getsignal(stop_signal) != signal.SIG_IGN:  # nohup ignores SIGHUP
                signal.signal(stop_signal, self._handle_stop_signal)
        try:
            self.children.extend(_Child(name, target) for name, target in self.targets.items())
            if self._wait_until_ready(on_poll):
                on_ready()
            while not self.is_stopping:
                on_poll()
                self._restart_dead_children()
        finally:
            self._stop_children()

    def _handle_stop_signal(self, _signal: int, _frame: FrameType | None) -> None:
        self.is_stopping = True

    def _wait_until_ready(self, on_poll: Callable[[], None]) -> bool:
        while not (self.is_stopping or all(child.ready_flag.value for child in self.children)):
            on_poll()
            for child in self._wait_for_dead_children(timeout_seconds=0.02):
                raise StartupError(f"The {child.name} process stopped while starting; the log above says why.")
        return not self.is_stopping

    def _restart_dead_children(self) -> None:
        for child in self._wait_for_dead_children(timeout_seconds=0.1):
            log.error("process died", process=child.name, exit_code=child.process.exitcode)
            time.sleep(max(0, child.started_at + MIN_RESTART_INTERVAL_SECONDS - time.monotonic()))
            child.process.close()
            child.start()

    def _wait_for_dead_children(self, timeout_seconds: float) -> list[_Child]:
        wait([child.process.sentinel for child in self.children], timeout_seconds)
        return [child for child in self.children if not (child.process.is_alive() or self.is_stopping)]

    def _stop_children(self) -> None:
        deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
        for child in self.children:
            child.process.terminate()
        for child in self.children:
            child.process.join(max(0, deadline - time.monotonic()))
            child.process.kill()
            child.process.join()
