"""The benchmark measures what it says. Nothing here depends on a time."""

import itertools
import sys

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.agents import AT_ONCE, agents
from benchmarks.contenders import CONTENDERS
from benchmarks.core import enrich
from benchmarks.measure import measure
from benchmarks.spans import Capture, captures, histories
from benchmarks.workloads import Workload
from e2e import corpus
from e2e.programs import ROOT, run
from spanform.otlp.values import attributes


def spans_of(payload):
    resources = ExportTraceServiceRequest.FromString(payload).resource_spans
    return [span for resource in resources for scope in resource.scope_spans for span in scope.spans]


@pytest.mark.parametrize("stream", [lambda: captures("^openinference-(openai|gemini)"), lambda: histories(100)])
def test_no_two_spans_share_ids_or_text_and_counts_differ_within_the_pool(stream):
    requests = Workload(stream(), batch=40, pool=2)

    spans = [span for number in range(4) for span in spans_of(enrich(requests.request(number)).outputs[0].payload)]

    assert len({span.span_id for span in spans}) == 160
    for key, different in (("input.messages", 160), ("output.messages", 160), ("usage.input_tokens", 80)):
        assert len({attributes(span.attributes)[f"gen_ai.{key}"] for span in spans}) == different


def test_an_agent_repeats_its_history_and_says_something_new_each_time():
    requests = Workload(agents(), batch=AT_ONCE, pool=4)

    calls = [attributes(spans_of(enrich(requests.request(n)).outputs[0].payload)[0].attributes) for n in range(4)]

    asked = [call["gen_ai.input.messages"] for call in calls]
    assert all(later.startswith(earlier[:-1] + ",") for earlier, later in itertools.pairwise(asked))
    assert len({call["gen_ai.output.messages"] for call in calls}) == 4


@pytest.mark.parametrize("path", sorted(corpus.CORPUS.glob("captures/*.jsonl")), ids=lambda path: path.stem)
def test_a_copy_is_read_like_its_capture(path):
    def tally(request):
        found = enrich(request).tally
        return found.normalized, found.warnings, found.failed, len(found.costs)

    original = b"".join(request.SerializeToString() for request in corpus.captures(path.stem).traces)
    copy = Workload(Capture(path).copy(1234), batch=512, pool=1).request(0)

    assert tally(copy) == tally(original)


def test_a_contender_that_does_not_do_its_work_is_caught():
    relay_posing_as_spanform = CONTENDERS["collector"]._replace(expected=CONTENDERS["spanform"].expected)

    with pytest.raises(SystemExit, match="attributes"):
        measure(relay_posing_as_spanform, Workload(histories(2), batch=2, pool=1), seconds=0.01, latency=False)


def test_a_short_run_reports_every_contender():
    options = ["--parts", "latency", "core", "--workloads", "mixed", "--rounds", "1", "--seconds", "0.5"]

    report = run(sys.executable, "-m", "benchmarks", *options, cwd=ROOT)

    assert all(f"| mixed    | {name} " in report for name in CONTENDERS)
    assert "CPU per span over the Collector's" in report
