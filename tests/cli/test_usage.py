import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spanform.cli import app

EXAMPLE = Path(__file__).parents[2] / "examples" / "usage" / "responses.jsonl"
CHAT = {"model": "gpt-4o", "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}
PAIR = {"usage": {"input_tokens": 5, "output_tokens": 6}}
RECORD = {
    "provider": "openai",
    "model": "gpt-4o",
    "inputTokens": 1000,
    "outputTokens": 100,
    "operation": "chat",
    "source": "openai",
}


def usage(text, *options):
    return CliRunner().invoke(app, ["usage", "-", *map(str, options)], input=text)


@pytest.mark.parametrize(
    ("text", "records"),
    [
        (json.dumps(CHAT), 1),
        (json.dumps(CHAT, indent=2), 1),
        (json.dumps([CHAT, CHAT], indent=2), 2),
        (f"\ufeff{json.dumps(CHAT)}\r\n\r\n{json.dumps(CHAT)}\r\n", 2),
        (2 * (json.dumps(CHAT | {"text": "a\u2028b"}, ensure_ascii=False) + "\n"), 2),
        (" \n", 0),
    ],
)
def test_every_form_of_input_gives_an_indented_array(text, records):
    result = usage(text)
    assert (result.exit_code, result.stdout) == (0, json.dumps([RECORD] * records, indent=2) + "\n")


def test_counts_may_be_written_as_text():
    counts = {"prompt_tokens": "1000", "completion_tokens": " 100.0", "prompt_tokens_details": {"cached_tokens": "7"}}
    assert json.loads(usage(json.dumps(CHAT | {"usage": counts})).stdout) == [RECORD | {"cacheReadTokens": 7}]


@pytest.mark.parametrize("count", ["1,000", "1.500", "1.000", "-1", "", "many"])
def test_text_that_is_no_plain_count_is_refused(count):
    result = usage(json.dumps(CHAT | {"usage": {"prompt_tokens": count, "completion_tokens": 1}}))
    assert (result.exit_code, result.stderr) == (
        1,
        "record 0: usage.prompt_tokens must be a non-negative whole number\n",
    )


def test_bad_records_are_listed_and_the_good_ones_printed():
    result = usage(json.dumps([PAIR, CHAT, 7]))
    assert (result.exit_code, json.loads(result.stdout)) == (1, [RECORD])
    assert [line[:19] for line in result.stderr.splitlines()] == ["record 0: ambiguous", "record 2: the respo"]


def test_provider_model_and_out(tmp_path):
    result = usage(json.dumps(PAIR), "--provider", "Anthropic", "--model", "m", "--out", tmp_path / "out.json")
    [record] = json.loads((tmp_path / "out.json").read_text())
    assert (result.exit_code, result.stdout, record["provider"], record["model"]) == (0, "", "anthropic", "m")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f"{json.dumps(CHAT)}\n\n{{oops\n", [], "<stdin>: line 3 is not JSON"),
        ('[\n{"a": 1},\n{oops}\n]', [], "<stdin>: not JSON: Expecting property name enclosed in double quotes: line 3"),
        ("[" * 300 + "]" * 300, [], "<stdin>: nested too deeply"),
        ("", ["--config", "/no/such/config.yaml"], "cannot read /no/such/config.yaml"),
        (b'{}\n{"model": "\xfc"}', [], "line 2 is not UTF-8"),
        ("", ["--provider", "acme"], "'acme' is not one of"),
        ("", ["--out", "/no/such/folder/out.json"], "/no/such/folder/out.json: No such file"),
    ],
)
def test_what_cannot_be_read_or_written_is_exit_2(text, options, message):
    result = usage(text, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_summary_adds_up_by_model_and_says_what_it_cannot_price():
    result = usage(json.dumps([CHAT, None, CHAT, CHAT | {"model": "\x1b[2Jours"}]), "--summary")
    assert [line.split() for line in result.stdout.splitlines()[1:4]] == [
        ["openai", r"'\x1b[2Jours'", "1", "1,000", "0", "0", "100", "0", "unknown"],
        ["openai", "gpt-4o", "2", "2,000", "0", "0", "200", "0", "0.007000"],
        ["Total", "3", "3,000", "0", "0", "300", "0", "0.007000"],
    ]
    assert "leaves out 1 of 3 calls" in result.stdout


def test_the_summary_prices_a_response_at_its_own_date():
    def cost(created):  # o3 became 80% cheaper in June 2025
        return usage(json.dumps(CHAT | {"model": "o3", "created": created}), "--summary").stdout.split()[-1]

    assert cost("1746057600") == cost(1746057600)
    assert (cost(1746057600), cost(1751328000)) == ("0.014000", "0.002800")


def test_the_summary_uses_configured_prices(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("prices: [{model: 'gpt-*', input: 1, output: 2}]")
    assert usage(json.dumps(CHAT), "--summary", "--config", config).stdout.split()[-1] == "0.001200"


def test_the_example_is_read_and_priced_whole():
    result = CliRunner().invoke(app, ["usage", str(EXAMPLE), "--summary"])
    assert (result.exit_code, result.stdout.splitlines()[-1].split()[:3]) == (0, ["Total", "6", "16,890"])
    assert "unknown" not in result.stdout
