"""With SPANFORM_COMPILE=1, the wheel has the core compiled by mypyc. That needs a C compiler and a few minutes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COMPILE = os.environ.get("SPANFORM_COMPILE") == "1"
# Compiled code can behave differently, so this is the release that e2e/test_compiled.py has passed with.
COMPILER = ("mypy==2.5.0", "setuptools>=77", "types-protobuf", "types-PyYAML")
# What runs for every GenAI span.
HOT_MODULES = (
    "jsontext.py",
    "otlp/encoding.py",
    "otlp/span.py",
    "otlp/wire.py",
    "dialects/**/[a-z]*.py",
    "usage/counts.py",
    "usage/providers/[a-z]*.py",
    "emitters/**/[a-z]*.py",
    "reading/[a-z]*.py",
    "reading/earlier/[a-z]*.py",
    "write/[a-z]*.py",
    "write/conventions/[a-z]*.py",
)
INTERPRETED = (
    # Their objects are pickled or copied, which those of compiled classes cannot be as they are.
    *("emitters/configured.py", "reading/logs.py", "reading/awaited.py", "write/conventions/material.py"),
    # mypyc takes the package for one import cycle, in which it cannot infer the types of these lists.
    "emitters/precedence.py",
)


class CompileHook(BuildHookInterface[Any]):
    def dependencies(self) -> list[str]:
        return [*COMPILER, *self.metadata.core.dependencies] if COMPILE else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not COMPILE or version == "editable":
            return
        # Outside the checkout: an extension beside its source would hide every later edit.
        self._scratch = tempfile.TemporaryDirectory()
        subprocess.run([sys.executable, __file__, self._scratch.name], cwd=Path(self.root, "src"), check=True)
        built = Path(self._scratch.name, "lib")
        build_data["force_include"] |= {str(p): str(p.relative_to(built)) for p in built.rglob("*") if p.is_file()}
        build_data |= {"pure_python": False, "infer_tag": True}


def compile_into(scratch: str) -> None:
    from mypyc.build import mypycify
    from setuptools import setup

    package = Path("spanform")
    hot = {path for pattern in HOT_MODULES for path in package.glob(pattern)} - {package / p for p in INTERPRETED}
    options = ["--config-file=../pyproject.toml", "--disable-error-code=has-type", f"--cache-dir={scratch}/cache"]
    options += map(str, sorted(hot))
    modules = mypycify(options, opt_level="2", debug_level="0", target_dir=f"{scratch}/c", group_name="spanform_core")
    setup(ext_modules=modules, packages=[], script_args=["-q", "build_ext", "-b", f"{scratch}/lib", "-t", scratch])


if __name__ == "__main__":
    compile_into(sys.argv[1])
