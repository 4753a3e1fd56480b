"""What the content policy costs: the core function under a policy, over the same work without one."""

import json
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context
from pathlib import Path

from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from benchmarks import report, texts
from benchmarks.report import Figure
from benchmarks.resources import peak_memory
from benchmarks.spans import STAMP, WORDS, Sent
from benchmarks.workloads import Workload, workload
from spanform.otlp.values import key_values
from spanform.pipeline import process
from spanform.policy import Limits, Policy, Redaction
from spanform.policy.detectors import DETECTORS
from spanform.settings import CoreSettings

_ROUNDS = 9
_TEXT_BYTES = 200_000
_RESULT_BYTES = 50_000_000

REDACTED = Policy(redaction=Redaction(tuple(DETECTORS)))
OWN_RULES = Policy(redaction=Redaction(tuple(DETECTORS), (("employee", r"EMP-\d{6}"),), ("password",)))
LIMITED = Policy(limits=Limits(attribute=65_536, digest_media=True))
WITHOUT_REDACTION = {
    "`limits`": LIMITED,
    "`spans: genai`": Policy(genai_only=True),
    "`content: none`": Policy(no_content=True),
}
WITH_REDACTION = {"all detectors": REDACTED, "all detectors, a pattern and a key": OWN_RULES}


def _sent(number: int, attributes: dict) -> Sent:
    span = Span(trace_id=number.to_bytes(12) + STAMP.encode(), span_id=number.to_bytes(8), name="step")
    span.attributes.extend(key_values(attributes))
    return Sent(Resource(), InstrumentationScope(), span)


def _personal_conversations() -> Iterator[Sent]:
    """Twenty at a time, of 25 turns. Each call repeats its history, in which every fifth message has an address."""
    chance, histories = random.Random(0), [[] for _ in range(20)]

    def message(role: str, number: int) -> dict:
        address = f" jane.{number}@example.com" * (chance.random() < 0.2)
        text = f"{' '.join(chance.choices(WORDS, k=40))} {STAMP}{number}{address}"
        return {"role": role, "parts": [{"type": "text", "content": text}]}

    for number in count(1):
        history = histories[number % len(histories)]
        history[:] = [*history * (len(history) < 50), message("user", number), message("assistant", number)]
        sides = {"gen_ai.input.messages": history[:-1], "gen_ai.output.messages": history[-1:]}
        call = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "gpt-5-mini",
            "gen_ai.usage.input_tokens": number,
        }
        yield _sent(number, call | {key: json.dumps(messages) for key, messages in sides.items()})


def _tool_result(text: str) -> bytes:
    return _request({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.result": text})


def _request(attributes: dict) -> bytes:
    return Workload(iter([_sent(1, attributes)]), batch=1, pool=1).request(0)


def _seconds(request: bytes, policy: Policy) -> float:
    start = time.thread_time()
    process("traces", request, CoreSettings(), [policy], {})
    return time.thread_time() - start


def _ratios(name: str, work: Workload, policies: dict[str, Policy], most: float) -> Iterator[Figure]:
    """The policies take turns, each time on a new request, and each one's best round counts."""
    requests = map(work.request, count(step=1024))
    rounds = [[_seconds(next(requests), policy) for policy in (Policy(), *policies.values())] for _ in range(_ROUNDS)]
    default, *others = (min(times) / work.batch * 1e6 for times in zip(*rounds, strict=True))
    for label, cost in zip(policies, others, strict=True):
        yield Figure(
            f"{name} under {label}", cost / default, most=most, detail=f"{cost:,.1f} and {default:,.1f} µs per span"
        )


def speed_figures() -> Iterator[Figure]:
    yield from _ratios("plain", workload("plain"), WITHOUT_REDACTION, most=1.5)
    yield from _ratios("plain", workload("plain"), WITH_REDACTION, most=5)
    yield from _ratios("genai", workload("genai"), WITH_REDACTION, most=1.5)
    yield from _ratios(
        "histories with addresses", Workload(_personal_conversations(), 512, 1), WITH_REDACTION, most=1.5
    )


def digit_figures() -> Iterator[Figure]:
    def cost(piece: texts.Piece, separator: str) -> float:
        part = {"type": "text", "content": texts.text_of(piece, separator, _TEXT_BYTES)}
        messages = json.dumps([{"role": "user", "parts": [part]}])
        request = _request({"gen_ai.operation.name": "chat", "gen_ai.input.messages": messages})
        return min(_seconds(request, REDACTED) for _ in range(_ROUNDS)) / _TEXT_BYTES * 1e9

    prose = cost(*texts.PROSE)
    for name, kind in texts.DIGITS.items():
        digits = cost(*kind)
        yield Figure(
            f"redacting {name}, over prose", digits / prose, most=20, detail=f"{digits:.0f} and {prose:.0f} ns per byte"
        )


def _large_prose() -> str:
    line = texts.text_of(*texts.PROSE, size=1000) + " jane@example.com\n"
    return line * (_RESULT_BYTES // len(line.encode()))


def _large_table() -> str:
    rows = [
        {"id": n, "note": texts.text_of(*texts.PROSE, size=60 + n), "mail": "jane@example.com" * (n == 0)}
        for n in range(99)
    ]
    text = json.dumps(rows)[1:-1]
    return f'{{"rows": [{", ".join([text] * (_RESULT_BYTES // len(text)))}]}}'


def _peak(request: bytes, policy: Policy) -> float:
    _seconds(_tool_result("jane@example.com"), policy)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = peak_memory("self")
    _seconds(request, policy)
    return 1 + (peak_memory("self") - before) / len(request)


def memory_figures() -> Iterator[Figure]:
    """Each is measured in a new process."""
    results: dict[str, Callable[[], str]] = {"text": _large_prose, "JSON": _large_table}
    for name, result in results.items():
        request = _tool_result(result())
        for label, policy in {"no policy": Policy(), "redaction": OWN_RULES, "`limits`": LIMITED}.items():
            with ProcessPoolExecutor(1, get_context("spawn")) as child:
                ratio = child.submit(_peak, request, policy).result()
            yield Figure(f"a 50 MB tool result as {name}, under {label}: memory over its size", ratio, most=10)


if __name__ == "__main__":
    print(report.machine(), report.targets([*speed_figures(), *digit_figures(), *memory_figures()]), sep="\n\n")
