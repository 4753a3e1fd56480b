"""What a backend shows of the captures, against what their exports hold. It uses none of spanform's own reading."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from tests.corpus import score
from tests.support.conventions import CORPUS

CAPTURES = sorted((CORPUS / "captures").glob("*.jsonl"))


@dataclass
class Shown:
    """One span on a backend's page."""

    trace: str
    kind: str | None = None
    input: object = None  # anything, as it is shown
    output: object = None
    asked: list = field(default_factory=list)  # the text of the user's messages in its chat view
    answered: list = field(default_factory=list)  # and of the model's
    calls: list = field(default_factory=list)  # the model's tool calls there, each a name and arguments
    tools: object = None
    documents: int = 0
    model: str | None = None
    tokens: tuple | None = None  # input and output
    cached: int | None = None
    reasoning: int | None = None
    cost: float | None = None
    listed: tuple = (None, None)  # the input and output that the list of traces has, if this is the root


class ModelCall(NamedTuple):
    """What one call's export holds. A fact that it lacks is None or empty."""

    capture: str
    span: str
    question: str | None
    answer: str | None
    calls: list
    tokens: tuple | None
    usage: dict  # the true counts


@cache
def scenario_of(capture):
    meta = json.loads(capture.with_suffix(".meta.json").read_text())
    return meta, json.loads((CORPUS / "scenarios" / f"{meta['scenario']}.json").read_text())


@cache
def sent_spans(path):
    return score.read_spans(path.read_text(), with_logs=True)


@cache
def model_calls(capture):
    meta, scenario = scenario_of(capture)
    calls = []
    for call in meta["calls"]:
        step, raw = scenario["steps"][call["step"] - 1], score.content(sent_spans(capture)[call["spanId"]])
        question, answer = (text if score.holds(raw, text) else None for text in (scenario["user"], step["text"]))
        asked_for = [(each["name"], each["arguments"]) for each in step["calls"] if score.holds_call(raw, each)]
        tokens = _held_tokens(step["usage"], meta["api"], raw)
        calls.append(ModelCall(capture.stem, call["spanId"], question, answer, asked_for, tokens, step["usage"]))
    return calls


def _held_tokens(usage, api, raw):
    """The true counts, if the export has each of them, or all of its parts."""
    seen = set(map(int, re.findall(r"(?<![\w.:/-])\d+(?![\w:/-]|\.\d*[1-9])", raw)))
    caches = ["cache_read", "cache_write"] if api in ("anthropic", "bedrock") else ["cache_read"]
    for total, names in (("input", caches), ("output", ["reasoning"])):
        parts = [usage[name] for name in names]
        if usage[total] not in seen and not {usage[total] - sum(parts), *parts} <= seen:
            return None
    return usage["input"], usage["output"]


def shows_conversation(call, shown):
    return (
        (call.question is None or call.question in "".join(shown.asked))
        and (call.answer is None or call.answer in "".join(shown.answered))
        and all(each in [(name, score.decoded(arguments)) for name, arguments in shown.calls] for each in call.calls)
    )


def shows_tokens(call, capture_spans):
    """On one span. Where two instrumentations recorded the call, that may be the other one's."""
    return call.tokens is None or any(shown.tokens == call.tokens for shown in capture_spans)


def true_total(capture):
    """None if the export lacks some call's counts."""
    counts = [call.tokens for call in model_calls(capture)]
    return None if None in counts else tuple(map(sum, zip(*counts, strict=True)))


def facts(shown, texts):
    """The names of what is shown, and those of the `texts` that are. Tokens and cost may rightly go, from a repeat."""
    named = {name for name in ("kind", "input", "output", "tools", "documents") if getattr(shown, name)}
    seen = score.flat([shown.input, shown.output, shown.tools])
    return named | {text for text in texts if score.holds(seen, text)} | ({"model"} if shown.model else set())


def texts_of(capture):
    """All that was said in a capture's scenario."""
    scenario = scenario_of(capture)[1]
    said = [scenario["system"], scenario["user"], *(turn["text"] for turn in scenario["history"])]
    said += [tool["description"] for tool in scenario["tools"]]
    for step in scenario["steps"]:
        said += [step["text"], step["reasoning"]]
        said += [text for call in step["calls"] for text in (call["result"], *call["arguments"].values())]
    return {text for text in said if text}
