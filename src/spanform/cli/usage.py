"""`spanform usage`"""

import json
import re
import sys
from pathlib import Path
from typing import Annotated, Final, Literal

import typer

from spanform import jsontext
from spanform.cli._streams import fail, file_errors, open_output
from spanform.files.text import decode_text
from spanform.jsontext import Json
from spanform.usage.responses import normalize_usage_many

_WHOLE_NUMBER: Final = re.compile(r"\s*([0-9]{1,18})(?:\.0)?\s*")


def usage(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A JSON array, one object or JSON Lines; - is standard input.")
    ],
    provider: Annotated[
        Literal["openai", "anthropic", "bedrock", "gemini"] | None,
        typer.Option(case_sensitive=False, help="Read every response as this provider's, without detection."),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model of responses that name none.")] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="OUT", help="Write the records to this file.")
    ] = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print a table of tokens and cost per model instead of the records.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option("--config", "-c", metavar="FILE", help="Use its prices in the summary.")
    ] = None,
) -> None:
    """Turn raw provider responses into uniform token counts."""
    from spanform.cli._settings import load_settings

    settings, _ = load_settings(config)
    with file_errors():
        responses = [_with_numbers(response) for response in _read_responses(file)]
        batch = normalize_usage_many(responses, provider=provider, model=model)
        for error in batch.errors:
            print(f"record {error.index}: {error.message}", file=sys.stderr)
        if summary:
            from spanform.cli._usage_summary import print_summary
            from spanform.ledger.prices.book import PriceBook

            failed = {error.index for error in batch.errors}
            good = (response for index, response in enumerate(responses) if index not in failed)
            print_summary(zip(batch.usage, good, strict=True), PriceBook(settings.prices))
        if out or not summary:
            text = json.dumps([record.to_dict() for record in batch.usage], indent=2, ensure_ascii=False)
            with open_output(out, file, config) as output:
                output.write(text.encode(errors="backslashreplace") + b"\n")  # a lone surrogate stays a JSON escape
    if batch.errors:
        raise typer.Exit(1)


def _with_numbers(value: Json) -> Json:
    """Counts and times that are written as text, as warehouses export 64-bit integers, become numbers."""
    if not isinstance(value, dict):
        return value
    for key, item in value.items():
        is_numeric = isinstance(item, str) and ("token" in key.lower() or key.startswith("created"))
        digits = _WHOLE_NUMBER.fullmatch(item) if is_numeric else None
        value[key] = int(digits[1]) if digits else _with_numbers(item)
    return value


def _read_responses(file: Path) -> list[Json]:
    name, data = ("<stdin>", sys.stdin.buffer.read()) if str(file) == "-" else (str(file), file.read_bytes())
    try:
        text = decode_text(data)
        value = jsontext.loads(text)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, data.find(error.object) + error.start) + 1
        fail(f"{name}: line {line} is not UTF-8 text")
    except jsontext.NestedTooDeeplyError:
        fail(f"{name}: nested too deeply")
    except ValueError as error:
        return _read_lines(text, name, error)
    return value if isinstance(value, list) else [value]


def _read_lines(text: str, name: str, whole_error: ValueError) -> list[Json]:
    responses = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                responses.append(jsontext.loads(line))
        except jsontext.NestedTooDeeplyError:
            fail(f"{name}: line {number} is nested too deeply")
        except ValueError as error:
            if not responses:  # so this is not JSON Lines, and the parser's own place is right
                fail(f"{name}: not JSON: {whole_error}")
            fail(f"{name}: line {number} is not JSON; {str(error).replace('line 1 ', '')}")
    return responses
