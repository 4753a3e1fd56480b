import re
from pathlib import Path

import pytest
import typer

from spanform.cli import app

PAGE = (Path(__file__).parents[2] / "docs" / "cli.md").read_text()


@pytest.mark.parametrize(("name", "command"), typer.main.get_command(app).commands.items())
def test_the_manual_lists_exactly_each_commands_flags(name, command):
    section = PAGE.split(f"## spanform {name}\n")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`-.*?) \|", section, re.MULTILINE))
    flags = {flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")}
    assert set(re.findall(r"`(-[\w-]+)", first_cells)) == flags
