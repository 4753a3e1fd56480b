"""spanform as users install it: from a wheel, and from a Git URL."""

import sys

import pytest

from e2e import tools
from e2e.corpus import CORPUS
from e2e.programs import ROOT, run

CAPTURE = CORPUS / "captures" / "openinference-openai.weather.jsonl"


def built_wheel(directory):
    run(sys.executable, "-m", "build", "--outdir", directory, ROOT)  # by way of the source archive
    return next(directory.glob("*.whl"))


def git_url(_):
    tools.on_path("git")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_installed_spanform_works_outside_the_checkout(source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", source(tmp_path))
    spanform, alone = tmp_path / "venv/bin/spanform", {"cwd": tmp_path, "env": {}}

    assert '"gen_ai.input.messages"' in run(spanform, "normalize", CAPTURE, **alone)

    run(spanform, "view", CAPTURE, "--html", "page.html", **alone)
    page = (tmp_path / "page.html").read_text()
    assert "Light snow, minus three degrees" in page
    installed = next(tmp_path.glob("venv/lib/*/site-packages/spanform"))
    tracked = run("git", "ls-tree", "-r", "--name-only", "HEAD", cwd=ROOT / "src" / "spanform").split()
    assert "py.typed" in tracked
    assert [name for name in tracked if not (installed / name).exists()] == []
