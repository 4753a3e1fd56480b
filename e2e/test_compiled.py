"""The wheel with a compiled core. mypyc enforces annotations at run time, so a wrong one changes what comes out."""

import os
import sys
import zipfile

import pytest

from e2e.corpus import CORPUS
from e2e.programs import ROOT, run
from spanform.names import ALL_CONVENTIONS
from tests.support.service import SPANFORM

CORE_TESTS = ("corpus", "dialects", "emitters", "ledger", "otlp", "policy", "reading", "usage", "view", "write")
SERVICE_TESTS = (
    "service/accounting",
    "service/log_join",
    "service/test_doctor.py",
    "cli/test_report.py",
)  # they pickle


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """An environment in which `import spanform` finds the compiled wheel first."""
    directory = tmp_path_factory.mktemp("compiled")
    build = (sys.executable, "-m", "build", "--wheel", "--outdir", directory, ROOT)
    run(*build, env=os.environ | {"SPANFORM_COMPILE": "1"})
    zipfile.ZipFile(next(directory.glob("*.whl"))).extractall(directory)
    environment = os.environ | {"PYTHONPATH": str(directory)}
    loaded = run(sys.executable, "-c", "import spanform.reading.span as m; print(m.__file__)", env=environment)
    assert loaded.strip().endswith(".so")
    return environment


@pytest.mark.parametrize("form", ["otlp", "io", "eval", "tool-columns", "chatml"])
def test_it_writes_the_same_bytes(compiled, form):
    command = (SPANFORM, "normalize", "--format", form, *sorted(CORPUS.rglob("*.jsonl")))
    assert run(*command, env=compiled).splitlines() == run(*command).splitlines()


def test_it_writes_the_same_conventions(compiled):
    command = (SPANFORM, "normalize", "--conventions", ",".join(ALL_CONVENTIONS), *sorted(CORPUS.rglob("*.jsonl")))
    assert run(*command, env=compiled).splitlines() == run(*command).splitlines()


def test_it_passes_the_tests_of_the_core(compiled):
    directories = [f"tests/{name}" for name in (*CORE_TESTS, *SERVICE_TESTS)]
    report = run(
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-n",
        "auto",
        "-m",
        "not interpreted",
        *directories,
        cwd=ROOT,
        env=compiled,
    )
    assert " passed" in report
