"""`spanform` in a process of its own, forked from one that has done the imports, which take far longer than a test."""

import multiprocessing
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

_POOL = "spanform.service.workers.pool"
_IMPORTED = [
    __name__,
    "pytest",  # multiprocessing imports the main module in each child
    "spanform.cli",
    "spanform.ledger.prices.list_prices",
    "spanform.service.admin.ui",
    "spanform.service.app",
    "spanform.service.replay",
    "uvloop",
]
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(_IMPORTED)


class ForkedCommand:
    """As much of Popen as tests use. The streams are paths."""

    def __init__(self, arguments, env, stdout, stderr, stdin=os.devnull):
        self._process = _FORKS.Process(target=_main, args=(arguments, env, stdout, stderr, stdin), daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=60):
        self._process.join(timeout)
        assert self.poll() is not None, f"still running after {timeout} s"
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self._process.kill()


def run_command(*arguments, input=b"", env=None):
    """Like `subprocess.run`, with the output captured as text."""
    with tempfile.TemporaryDirectory() as directory:
        stdout, stderr, stdin = streams = [Path(directory, name) for name in ("stdout", "stderr", "stdin")]
        stdin.write_bytes(input)
        process = ForkedCommand(list(map(str, arguments)), os.environ | (env or {}), *streams)
        try:
            return subprocess.CompletedProcess(arguments, process.wait(), stdout.read_text(), stderr.read_text())
        finally:
            process.kill()


def _main(arguments, env, stdout, stderr, stdin=os.devnull):
    from spanform.cli import app

    has_same_imports = env.get("PYTHONPATH") == os.environ.get("PYTHONPATH")
    os.environ.clear()
    os.environ.update(env)
    for descriptor, path, mode in ((0, stdin, "rb"), (1, stdout, "ab"), (2, stderr, "ab")):
        with open(path, mode) as stream:
            os.dup2(stream.fileno(), descriptor)
    sys.stdin = sys.__stdin__ = open(0, closefd=False)  # noqa: SIM115  multiprocessing has closed it
    if arguments[0] == "serve" and has_same_imports:
        _FirstWorker()
    app(arguments, prog_name="spanform")


class _FirstWorker:
    """Forked while there are no threads, and handed to the pool in place of its first Popen. Others start as always."""

    def __init__(self):
        self._link, theirs = socket.socketpair()
        self.pid, self.returncode = os.fork(), None
        with theirs:
            if not self.pid:
                self._work(theirs)
        sys.modules[_POOL].subprocess = SimpleNamespace(Popen=self._start)

    def kill(self):
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self):
        if self.returncode is None:
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

    def _start(self, _command, stdin, **_):
        sys.modules[_POOL].subprocess = subprocess
        with self._link:
            socket.send_fds(self._link, [b"."], [stdin])
        return self

    def _work(self, link):
        try:
            self._link.close()
            os.setsid()
            for descriptor in socket.recv_fds(link, 1, 1)[1]:  # none if the service ends before it has workers
                os.dup2(descriptor, 0)
                os.closerange(3, 256)
                runpy.run_module("spanform.service.workers", run_name="__main__")
        finally:
            os._exit(0)
