"""`spanform` in a process of its own, forked from one that has done the imports, which take far longer than a test."""

import multiprocessing
import os

_IMPORTED = [
    __name__,
    "pytest",  # multiprocessing imports the main module in each child
    "spanform.cli",
    "spanform.ledger.prices.list_prices",
    "spanform.service.admin.ui",
    "spanform.service.app",
    "uvloop",
]
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(_IMPORTED)


class ForkedCommand:
    """As much of Popen as tests use. The streams are paths. Workers start as they always do."""

    def __init__(self, arguments, env, stdout, stderr):
        self._process = _FORKS.Process(target=_main, args=(arguments, env, stdout, stderr), daemon=True)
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


def _main(arguments, env, stdout, stderr):
    from spanform.cli import app

    os.environ.clear()
    os.environ.update(env)
    for descriptor, path in ((1, stdout), (2, stderr)):
        with open(path, "ab") as stream:
            os.dup2(stream.fileno(), descriptor)
    app(arguments, prog_name="spanform")
