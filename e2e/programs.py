"""Running other people's programs, on loopback only."""

import json
import os
import re
import shlex
import socket
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from tests.support.service import free_port, wait_until

ROOT = Path(__file__).parent.parent
DEPLOY = ROOT / "deploy"

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def run(*command, **options):
    """The output of a command that has to succeed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{shlex.join(result.args)}\n{result.stdout}{result.stderr}"
    return result.stdout


def free_address():
    return f"127.0.0.1:{free_port()}"


def listens(address):
    host, _, port = address.rpartition(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


def fetch_json(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    with DIRECT.open(urllib.request.Request(url, data, {"Content-Type": "application/json"}), timeout=60) as response:
        return json.load(response)


def shipped(path, addresses):
    """A YAML file of deploy/ with other addresses. One that is left pointing off this machine is an error."""
    names = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, addresses))})(?!\d)")
    config = yaml.safe_load(names.sub(lambda name: addresses[name[0]], (DEPLOY / path).read_text()))
    hosts = re.findall(r'"(?:endpoint|hostname|targets)": \[?"(?:\w+://)?([^":]*)', json.dumps(config))
    assert all(host.startswith("127.") for host in hosts), hosts
    return config


class Program:
    """A server, started in `directory` and waited for until it listens at `address`."""

    def __init__(self, command, address, directory, env=None):
        self.address = address
        self.process = subprocess.Popen(
            list(map(str, command)), cwd=directory, env=os.environ | (env or {}), stdout=subprocess.DEVNULL
        )
        try:
            wait_until(lambda: self.process.poll() is not None or listens(address), timeout=300)
            assert self.process.poll() is None, f"{command[0]} ended with status {self.process.returncode}"
        except BaseException:
            self.__exit__()
            raise

    def stop(self):
        """SIGTERM, so that it passes on all that it holds. Returns the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            for process in [self.process, *psutil.Process(self.process.pid).children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
