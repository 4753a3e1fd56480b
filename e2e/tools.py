"""The real programs that the end-to-end tests and the benchmark run.

Each is built once, outside the checkout, in a directory named after what it is built from.
`python -m e2e.tools [NAME...]` builds them ahead of time.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spanform"

BUILDER = "go.opentelemetry.io/collector/cmd/builder@v0.159.0"
COMPOSE = "github.com/docker/compose/v5/cmd@v5.6.0"
KUSTOMIZE = "sigs.k8s.io/kustomize/kustomize/v5@v5.8.2"

# What has to be on PATH already, and where it comes from.
SYSTEM_PROGRAMS = {
    "git": "Debian's package git",
    "go": "Go 1.26 or later",
    "node": "Node.js 20 or later",
    "npm": "Node.js 20 or later",
    "prometheus": "Debian's package prometheus",
    "promtool": "Debian's package prometheus",
    "chromium": "Debian's package chromium",
    "firefox-esr": "Debian's package firefox-esr",
}


class MissingToolError(Exception):
    pass


def on_path(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise MissingToolError(f"{program} is not on PATH: install {SYSTEM_PROGRAMS[program]}")


def collector() -> Path:
    manifest = HERE / "collector-manifest.yaml"

    def build(directory: Path) -> None:
        _run(directory, on_path("go"), "run", BUILDER, f"--config={manifest}")

    return _cached("collector", BUILDER + manifest.read_text(), build) / "build" / "otelcol"


def kustomize() -> Path:
    return _go_program("kustomize", KUSTOMIZE)


def compose() -> Path:
    return _go_program("compose", COMPOSE)


def phoenix() -> Path:
    return _python_with("phoenix")


def mlflow() -> Path:
    return _python_with("mlflow")


def application() -> Path:
    """The interpreter for the README's application."""
    return _python_with("application")


def javascript() -> Path:
    """A directory in which a script can import the JavaScript SDK."""
    package = HERE / "javascript" / "package.json"

    def build(directory: Path) -> None:
        shutil.copy(package, directory)
        _run(directory, on_path("npm"), "install", "--ignore-scripts", "--no-audit", "--no-fund")

    return _cached("javascript", package.read_text(), build)


def _python_with(name: str) -> Path:
    """The interpreter of an environment of the package's own."""
    requirements = HERE / "requirements" / f"{name}.txt"

    def build(directory: Path) -> None:
        _run(directory, sys.executable, "-m", "venv", ".")
        _run(directory, "bin/pip", "install", "--quiet", "--no-deps", "--no-compile", f"--requirement={requirements}")

    return _cached(name, requirements.read_text() + sys.version, build) / "bin" / "python"


def _go_program(name: str, package: str) -> Path:
    def build(directory: Path) -> None:  # `go install` refuses Compose, whose go.mod excludes some versions
        _run(directory, on_path("go"), "mod", "init", "tool")
        _run(directory, "go", "get", package)
        _run(directory, "go", "build", "-ldflags=-s", "-o", name, package.partition("@")[0])

    return _cached(name, package, build) / name


def _cached(name: str, recipe: str, build: Callable[[Path], None]) -> Path:
    directory = CACHE / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    complete = directory / ".complete"
    if not complete.exists():
        print(f"Building {name} in {directory}", file=sys.stderr)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        build(directory)
        complete.touch()
    return directory


def _run(directory: Path, *command: str) -> None:
    # Go modules come from the module proxy or not at all, so that a build never needs a repository's host.
    go = {"GOVCS": "*:off", "CGO_ENABLED": "0"}
    if subprocess.run(command, cwd=directory, env=os.environ | go).returncode:
        raise MissingToolError(f"`{' '.join(command)}` failed in {directory}")


if __name__ == "__main__":
    tools = {tool.__name__: tool for tool in (application, javascript, phoenix, mlflow, kustomize, compose, collector)}
    try:
        if not sys.argv[1:]:
            for program in SYSTEM_PROGRAMS:
                on_path(program)
        for name in sys.argv[1:] or tools:
            tools[name]()
    except MissingToolError as error:
        sys.exit(str(error))
