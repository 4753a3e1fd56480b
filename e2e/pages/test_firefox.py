"""The main path in Debian's Firefox. Playwright drives only its own build, so this speaks Firefox's Marionette."""

import json
import socket
import subprocess

import pytest

from e2e.pages.scenes import AGENT, OTHER
from e2e.tools import on_path
from tests.support.content import traces_of
from tests.support.service import wait_until


class Marionette:
    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()
        self.send("NewSession", timeouts={"implicit": 60_000})

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def act(self, command, selector, **parameters):
        (element,) = self.send("FindElement", using="css selector", value=selector)["value"].values()
        self.send(command, id=element, **parameters)

    def wait_for(self, selector, texts):
        """Until these are the texts of the visible elements that the selector finds."""
        script = "return [...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
        script += ".map((e) => e.textContent.trim())"
        wait_until(lambda: self.send("ExecuteScript", script=script, args=[selector])["value"] == texts)

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


@pytest.fixture
def firefox(tmp_path):
    (tmp_path / "user.js").write_text('user_pref("marionette.port", 0);')
    command = [on_path("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    port_file = tmp_path / "MarionetteActivePort"
    with subprocess.Popen(command) as process:
        try:
            port = wait_until(lambda: port_file.exists() and port_file.read_text())
            with socket.create_connection(("127.0.0.1", int(port)), timeout=120) as connection:
                yield Marionette(connection)
        finally:
            process.terminate()


def test_watching_reading_searching_and_totals(firefox, service):
    firefox.send("SetWindowRect", width=1400, height=900)
    firefox.send("Navigate", url=f"http://{service.admin}/")
    service.export(traces_of(AGENT[1]))
    firefox.act("ElementClick", ".reasoning > summary")
    service.export(traces_of(*AGENT, OTHER))
    firefox.wait_for(".result .plain", ["Light snow"])
    firefox.wait_for(".reasoning .inside", ["Needs a look-up"])

    firefox.act("ElementClick", '[role="treeitem"]:last-of-type')
    firefox.wait_for(".prose strong", ["snows"])
    firefox.act("ElementSendKeys", "#span", text="r")
    firefox.wait_for(".source", ["It **snows**"])
    firefox.act("ElementSendKeys", "#search", text="oslo")
    firefox.wait_for("#traces .list .name", ["request"])
    firefox.act("ElementClick", ".summary")
    firefox.wait_for(".totals tbody th, .chart b", ["Cost per second", "gpt-5-mini"])
