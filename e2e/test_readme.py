"""The README's application, run as it is printed there against a mock provider."""

import json
import os
import re
import shlex
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from e2e import tools
from e2e.programs import ROOT, run
from tests.support.service import SPANFORM, Service

SECTION = (ROOT / "README.md").read_text().partition("## Trace an application")[2].partition("\n## ")[0]
APPLICATION, COMMANDS, DIAGNOSIS = re.findall(r"(?s)```\w+\n(.*?)```", SECTION)
INSTALL, _, LAUNCH = COMMANDS.replace("\\\n", "").partition("\n")
COMPLETION = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1,
    "model": "gpt-4o-mini-2024-07-18",
    "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "It scatters."}}],
    "usage": {"prompt_tokens": 1000, "completion_tokens": 500, "total_tokens": 1500},
}


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(COMPLETION).encode())


@pytest.fixture
def launch(tmp_path):
    """Runs shell lines beside the application, with only the service's address changed."""

    def launched(service, lines):
        assert "localhost:4318" in lines
        environment = {
            "PATH": f"{tools.application().parent}{os.pathsep}{os.defpath}",
            "OPENAI_BASE_URL": f"http://127.0.0.1:{provider.server_port}/v1",
            "OPENAI_API_KEY": "none",
        }
        return run("sh", "-ec", lines.replace("localhost:4318", service.http), cwd=tmp_path, env=environment)

    (tmp_path / "app.py").write_text(APPLICATION)
    with HTTPServer(("127.0.0.1", 0), Provider) as provider:
        threading.Thread(target=provider.serve_forever, args=[0.02], daemon=True).start()
        yield launched
        provider.shutdown()


def test_the_packages_to_install_are_the_tested_ones():
    tested = (ROOT / "e2e" / "requirements" / "application.txt").read_text()
    pip, install, *packages = shlex.split(INSTALL)
    assert (pip, install) == ("pip", "install")
    assert [package for package in packages if f"\n{package}==" not in tested] == []


def test_the_conversation_and_its_cost_show(start, launch):
    service = start(Service("--ui"))
    assert launch(service, LAUNCH) == "It scatters.\n"
    assert service.output.splitlines()[-1].split("  ") == [
        "my-app",
        "chat",
        "gpt-4o-mini-2024-07-18",
        "1000 in, 500 out",
        "$0.000450",
        "assistant: It scatters.",
    ]
    assert "Why is the sky blue?" in service.get("/ui/traces").body.decode()
    assert service.events("request refused") == []


def test_the_doctor_names_the_line_that_was_left_out(start, launch, tmp_path, monkeypatch):
    (_, serve, *flags), (_, *doctor) = (shlex.split(line, comments=True) for line in DIAGNOSIS.splitlines())
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    assert serve == "serve"
    service = start(Service(*flags))
    capture = re.search(r"export (\w+CAPTURE\w+)=.*\n", LAUNCH)
    launch(service, LAUNCH.replace(capture[0], ""))

    done = subprocess.run([SPANFORM, *doctor, "--format", "json"], capture_output=True, text=True)
    assert (done.returncode, [finding["code"] for finding in json.loads(done.stdout)]) == (1, ["content_off"])
    assert capture[1] in done.stdout
