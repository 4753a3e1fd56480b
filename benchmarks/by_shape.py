"""How well spans are read by shape alone: `python -m benchmarks.by_shape [-v]`.

Each family's captures get another scope name, and another prefix on its vendor's keys, so that its emitter is not
consulted. They are then scored as usual, and sent through `content: none`.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spanform.cli._batch import FileRun
from spanform.otlp.json import to_json
from spanform.otlp.signals import REQUEST_TYPES
from spanform.policy import Policy
from spanform.reading.registry import BUILT_IN
from spanform.settings import CoreSettings
from tests.corpus import score


class Family(NamedTuple):
    emitters: tuple[str, ...]  # those that must be off
    captures: str  # a pattern of their names
    prefix: str  # a pattern of what `acme.` replaces at the start of a key


# Those whose content is under names of their own. The conventions' names stay, since any library may use them.
FAMILIES = {
    "OpenInference": Family(
        ("openinference", "crewai"), "openinference|crewai", r"(llm|openinference)\.|(?=(input|output|tool|agent)\.)"
    ),
    "OpenLLMetry": Family(
        ("openllmetry",), "openllmetry040|-openllmetry", r"(llm|traceloop)\.|gen_ai\.(?=prompt|completion|task)"
    ),
    "Langfuse": Family(("langfuse",), "langfuse", r"langfuse\."),
    "LangSmith": Family(("langsmith",), "langsmith", r"langsmith\.|gen_ai\.(?=prompt|completion)"),
    "MLflow": Family(("mlflow",), "mlflow-", r"mlflow\."),
    "Vercel AI SDK": Family(("vercel_ai",), "aisdk[4-6]|aisdk7-legacy", r"ai\."),
    "Genkit": Family(("genkit",), "genkit", "genkit:"),
    "Google ADK 1": Family(("google_adk",), "adk1", r"gcp\.vertex\.agent\."),
    "Logfire 1": Family(("logfire",), "logfirev1", r"logfire\.|(?=(request|response)_data)|gen_ai\.(?=usage\.raw)"),
    "Laminar": Family(("laminar",), "laminar", r"lmnr\."),
    "Spring AI": Family(("spring_ai",), "springai", r"spring\.ai\."),
}


class Score(NamedTuple):
    spans: int
    right: int
    facts: int
    wrong: list[str]
    leaks: list[str]  # the scenario's texts that passed `content: none`


def disguised(capture: Path, family: Family) -> Iterator[dict[str, Any]]:
    prefix = re.compile(f"^(?:{family.prefix})")
    for request in map(json.loads, capture.read_text().splitlines()):
        for scoped in (scoped for resource in request.get("resourceSpans", []) for scoped in resource["scopeSpans"]):
            if not scoped["scope"]["name"].startswith("com.anthropic."):  # the provider's SDK is another library
                scoped["scope"]["name"] = "acme"
            for span in scoped["spans"]:
                for event in span.get("events", []):
                    event["name"] = prefix.sub("acme.", event["name"])
                for holder in (span, *span.get("events", [])):
                    for pair in holder.get("attributes", []):
                        pair["key"] = prefix.sub("acme.", pair["key"])
        yield request


def forward(path: Path, family: Family) -> tuple[str, str]:
    """The spans as they leave by default, and under `content: none`."""
    lines: tuple[list[bytes], list[bytes]] = ([], [])
    for result in FileRun([path], CoreSettings(), progress=False):
        if result.spans is None:
            continue
        for span in (entered.reading.span for entered in result.spans.spans):
            consulted = {emitter.name for emitter in BUILT_IN.profile(span, span.attributes).emitters}
            assert consulted.isdisjoint(family.emitters), (path.name, span.name, consulted)
        for written, policy in zip(lines, (Policy(), Policy(no_content=True)), strict=True):
            written.append(to_json(REQUEST_TYPES["traces"].FromString(result.spans.forwarded(policy).payload)))
    return b"\n".join(lines[0]).decode(), b"\n".join(lines[1]).decode()


def texts_of(capture: Path) -> list[str]:
    scenario = json.loads((score.PUBLIC / "scenarios" / f"{capture.suffixes[0][1:]}.json").read_text())
    calls = [call for step in scenario["steps"] for call in step["calls"]]
    texts = [scenario["system"], scenario["user"], *(turn["text"] for turn in scenario["history"])]
    texts += [step[field] for step in scenario["steps"] for field in ("text", "reasoning")]
    return [*filter(None, texts), *(text for call in calls for text in (call["result"], *call["arguments"].values()))]


def score_family(family: Family) -> Score:
    verdicts: list[bool] = []
    facts, wrong, leaks = 0, [], []
    with tempfile.TemporaryDirectory() as folder:
        for capture in sorted((score.PUBLIC / "captures").glob("*.jsonl")):
            if not re.search(family.captures, capture.name):
                continue
            path = Path(folder, capture.name)
            path.write_text("".join(json.dumps(request) + "\n" for request in disguised(capture, family)))
            path.with_suffix(".meta.json").write_text(capture.with_suffix(".meta.json").read_text())
            whole, without_content = forward(path, family)
            left = score.flat([json.loads(line) for line in without_content.splitlines()])
            leaks += [f"{capture.stem}: {text}" for text in texts_of(capture) if score.holds(left, text)]
            for label, judged in score.judge_capture(path, score.PUBLIC, score.read_spans(whole, False), True):
                results = list(judged)
                facts += len(results)
                wrong += [f"{label}: {name}: got {found}" for name, is_right, found in results if not is_right]
                verdicts.append(all(is_right for _, is_right, _ in results))
    return Score(len(verdicts), sum(verdicts), facts, wrong, leaks)


def table(scores: dict[str, Score]) -> str:
    def row(name: str, parts: list[Score]) -> str:
        spans, right, facts = (sum(part[column] for part in parts) for column in range(3))
        right_facts, leaks = facts - sum(len(part.wrong) for part in parts), sum(len(part.leaks) for part in parts)
        return f"| {name} | {right} of {spans} ({right / spans:.0%}) | {right_facts / facts:.1%} | {leaks} |\n"

    head = "| Family | Spans right | Facts right | Texts past `content: none` |\n|---|---|---|---|\n"
    return head + "".join(row(name, [each]) for name, each in scores.items()) + row("**All**", list(scores.values()))


def main() -> int:
    scores = {name: score_family(family) for name, family in FAMILIES.items()}
    for each in scores.values():
        for line in each.leaks + (each.wrong if "-v" in sys.argv else []):
            print(line[:400])
    print(table(scores), end="")
    return int(any(each.leaks for each in scores.values()))


if __name__ == "__main__":
    sys.exit(main())
