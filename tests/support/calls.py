"""Files of model calls, and reports on them."""

import json
from pathlib import Path

from typer.testing import CliRunner

from spanform.cli import app
from spanform.otlp.json import to_json
from tests.support.spans import Sent, request_of

APP = Path(__file__).parents[1] / "corpus" / "app"
SUPPORT, TRACED_TWICE = APP / "support.jsonl", APP / "support-traced-twice.jsonl"


def chat(input=1000, output=100, model="gpt-4o", attributes=None, **span):
    """With the defaults it costs $0.0035."""
    facts = {"gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai", "gen_ai.request.model": model}
    counts = {"gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output} if input else {}
    return Sent(facts | counts | (attributes or {}), **span)


def saved(path, *spans):
    path.write_bytes(to_json(request_of(*spans)) + b"\n")
    return path


def run(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


def report_rows(*arguments):
    result = run("report", *arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def data_set(format, *arguments):
    result = run("normalize", *arguments, "--format", format)
    assert (result.exit_code, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]
