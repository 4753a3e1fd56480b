import pytest

from tests.support.trace_files import as_json, read_back

RESOURCE = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
SPAN = {"traceId": "0" + "a" * 31, "spanId": "00" + "b" * 14, "kind": 3, "startTimeUnixNano": "1790000000000000001"}
STANDARD = {"resource": RESOURCE, "scopeSpans": [{"scope": {"name": "app"}, "spans": [SPAN]}]}
FROM_GRAFANA = {
    "traceId": "a" * 31,
    "spanId": "b" * 14,
    "kind": "SPAN_KIND_CLIENT",
    "startTimeUnixNano": 1790 * 10**15 + 1,
}
FROM_API = SPAN | {"traceId": "Cqqqqqqqqqqqqqqqqqqqqg==", "spanId": "ALu7u7u7u7s="}
DOWNLOADED = {
    "resource": RESOURCE,
    "instrumentationLibrarySpans": [{"spans": [FROM_GRAFANA], "instrumentationLibrary": {"name": "app"}}],
}
QUERIED = {"resource": RESOURCE, "scopeSpans": [{"scope": {"name": "app"}, "spans": [FROM_API]}]}


@pytest.mark.parametrize(
    "trace",
    [{"batches": [DOWNLOADED]}, {"batches": [QUERIED]}, {"trace": {"resourceSpans": [QUERIED]}, "metrics": {}}],
    ids=["grafana", "api", "api v2"],
)
def test_a_trace_is_the_request_that_was_stored(tmp_path, trace):
    assert as_json(read_back(tmp_path, trace)) == [{"resourceSpans": [STANDARD]}]
