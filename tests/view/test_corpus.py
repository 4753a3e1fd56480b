"""Every capture, through both views."""

import io
import json
from collections import defaultdict

import pytest
from rich.console import Console

from spanform.enrich.logs import content_records
from spanform.enrich.settings import EnrichSettings
from spanform.policy import Policy, Redaction
from spanform.view.page import saved_page
from spanform.view.reading import read_spans
from spanform.view.terminal import print_traces
from spanform.view.traces import group_traces
from tests.support.content import CAPTURES, CORPUS, ODD_SPANS, leaks, marked_requests
from tests.support.view import traces

REDACTING = Policy(redaction=Redaction(("email",)))
WEATHER = json.loads((CORPUS / "scenarios" / "weather.json").read_text())


def read(capture, policy):
    logs, spans = defaultdict(list), []
    for signal, request in marked_requests(capture):
        if signal == "logs":
            for found in content_records(request):
                logs[found.origin.key].append(found.record)
        elif signal == "traces":
            spans += read_spans(request.SerializeToString(), logs, EnrichSettings(), policy)
    return group_traces(spans)


def both_views(shown):
    console = Console(file=io.StringIO(), width=200)
    print_traces(console, shown, explain=True)
    return "".join(saved_page(shown, "test")) + console.file.getvalue()


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_neither_view_shows_what_redaction_hides(capture):
    shown = read(capture, REDACTING)
    assert shown
    assert not leaks(both_views(shown))


@pytest.mark.parametrize("name", ODD_SPANS)
def test_nor_does_it_on_odd_spans(name):
    assert not leaks(both_views(traces(ODD_SPANS[name], policy=REDACTING)))


def test_without_redaction_the_marker_is_on_show():
    assert leaks(both_views(read(CORPUS / "captures" / "otel-openai.weather.jsonl", Policy())))


@pytest.mark.parametrize(
    "name", ["anthropicsdk-anthropic", "strands-bedrock", "aisdk6-anthropic", "langgraph-openinference-openai"]
)
def test_totals_are_what_the_provider_billed(name):
    shown = read(CORPUS / "captures" / f"{name}.weather.jsonl", Policy())
    assert sum(trace.spend.input for trace in shown) == sum(step["usage"]["input"] for step in WEATHER["steps"])
    assert sum(trace.spend.calls for trace in shown) == len(WEATHER["steps"])
