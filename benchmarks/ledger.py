"""The ledger's time and memory over a million spans of a busy service that two libraries trace."""

import argparse
import gc
import random
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks import report
from benchmarks.resources import peak_memory
from spanform.genai_span import CallSigns, Facts
from spanform.ledger.calls import CallSummary
from spanform.ledger.digests import ContentDigests, digest_text
from spanform.ledger.ledger import Ledger
from spanform.model import Usage

CALLS_PER_REQUEST = 250
STRETCHES = 5
_MILLISECOND = 1_000_000


def _spans_of_call(number: int, shares_id: bool, chance: random.Random) -> list[CallSummary]:
    """A thousand calls a second, with few distinct counts."""
    start, counts = 10**18 + number * _MILLISECOND, (chance.randrange(10, 30), chance.randrange(1, 5))
    response_id = "chatcmpl-0" if shares_id else f"chatcmpl-{number}"
    digests = ContentDigests(digest_text(f"question {number}"), digest_text(f"answer {number}"), None)
    return [
        CallSummary(
            *(number.to_bytes(16), (2 * number + place).to_bytes(8), b"", {}, None),
            *(start + place, start + 800 * _MILLISECOND - place, False, 1, "shop", scope, "generation", False),
            Facts("chat", "openai", "gpt-5", "gpt-5", response_id),
            *(CallSigns(), Usage(*counts), None, ["stop"], 0, digests, 2, True),
        )
        for place, scope in enumerate(("framework", "client"))
    ]


def run(spans: int, shares_id: bool) -> list[tuple[float, int]]:
    """For each stretch: seconds per span, and the peak bytes so far beyond those of the empty process."""
    ledger, chance, stretches = Ledger(), random.Random(0), []
    gc.freeze()
    before, calls = peak_memory("self"), spans // 2 // STRETCHES
    for stretch in range(STRETCHES):
        seconds, counted = 0.0, 0
        for first in range(stretch * calls, (stretch + 1) * calls, CALLS_PER_REQUEST):
            numbers = range(first, min(first + CALLS_PER_REQUEST, (stretch + 1) * calls))
            for request in zip(*(_spans_of_call(number, shares_id, chance) for number in numbers), strict=True):
                started = time.process_time()
                entries = ledger.enter(list(request))
                seconds += time.process_time() - started
                counted += sum(entry.verdict == "counted" for entry in entries)
        if counted != calls:
            raise SystemExit(f"{calls} calls were made, and {counted} counted")
        stretches.append((seconds / (2 * calls), peak_memory("self") - before))
    return stretches


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ledger", description=__doc__)
    parser.add_argument("--spans", type=int, default=1_000_000)
    spans, rows = parser.parse_args().spans, []
    for name, shares_id in (("one for each call", False), ("the same for all", True)):
        with ProcessPoolExecutor(1, get_context("spawn")) as child:
            stretches = child.submit(run, spans, shares_id).result()
        rows.append([name, *(f"{seconds * 1e6:.0f} µs, {memory / 1e6:.0f} MB" for seconds, memory in stretches)])
    ends = (f"to {spans * number // STRETCHES:,}" for number in range(1, STRETCHES + 1))
    print(report.machine(), report.table(["Response ids", *ends], rows), sep="\n\n")


if __name__ == "__main__":
    main()
