"""docs/output.md says what the code does."""

import re
from pathlib import Path

from spanform.config import load_config
from spanform.policy import WARNINGS
from spanform.reading.warnings import EXPLANATIONS
from tests.support.spans import forward

PAGE = (Path(__file__).parents[2] / "docs" / "output.md").read_text()


def test_every_warning_is_explained():
    rows = re.findall(r"^\| `(.+?)` \| (.+) \|$", PAGE.partition("## Warnings")[2], re.MULTILINE)
    assert dict(rows) == EXPLANATIONS | WARNINGS


def test_the_example_source_works(tmp_path):
    [example] = re.findall(r"```yaml\n(.+?)```", PAGE, re.DOTALL)
    (path := tmp_path / "config.yaml").write_text(
        example + "exporters: {otlp_http/x: {endpoint: 'http://localhost:1'}}"
    )
    span = forward({"acme.question": "Hi", "acme.step": "LLM"}, load_config(path).core_settings())
    assert (span["spanform.source"], span.said("input")) == ("acme", [("user", "Hi")])
