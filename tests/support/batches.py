"""The corpus's files cut into requests in other ways, and what forwarded spans add up to."""

from collections import Counter
from functools import cache
from pathlib import Path

from spanform.files.requests import read_requests
from spanform.otlp.signals import REQUEST_TYPES
from spanform.otlp.values import attributes
from spanform.reading.logs import content_records
from tests.support.spans import COUNTS

CORPUS = Path(__file__).parents[1] / "corpus"
CAPTURES = sorted((CORPUS / "captures").glob("*.jsonl"))
APP = sorted((CORPUS / "app").glob("*.jsonl"))


@cache
def requests_in(path, signal="traces"):
    return [item.request for item in read_requests(path) if item.signal == signal]


def logs_in(path):
    logs = {}
    for request in requests_in(path, "logs"):
        for found in content_records(request):
            logs.setdefault(found.origin.key, []).append(found.record)
    return logs


def placed_spans(*paths):
    """Each span with its resource and scope, in the order in which they ended."""
    placed = [
        (resource.resource, scope.scope, span)
        for path in paths
        for request in requests_in(path)
        for resource in request.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]
    return sorted(placed, key=lambda each: each[2].end_time_unix_nano)


def request_with(placed):
    request = REQUEST_TYPES["traces"]()
    for resource, scope, span in placed:
        request.resource_spans.add(resource=resource).scope_spans.add(scope=scope, spans=[span])
    return request


def one_by_one(placed):
    return [request_with([each]) for each in placed]


def random_batches(placed, random, most=6):
    left, batches = random.sample(placed, len(placed)), []
    while left:
        size = random.randint(1, most)
        batches.append(request_with(left[:size]))
        del left[:size]
    return batches


def downstream(spans):
    """Tokens and cost, as a backend adds them up that keeps one copy of each span."""
    totals = Counter()
    for span in {(span.trace_id, span.span_id): span for span in spans}.values():
        values = attributes(span.attributes)
        for name, key in (COUNTS | {"cost": "cost"}).items():
            totals[name] += values.get(f"gen_ai.usage.{key}", 0)
    return dict(totals)
