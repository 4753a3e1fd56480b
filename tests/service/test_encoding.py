import gzip
import tracemalloc

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from spanform.otlp.signals import REQUEST_TYPES, count_items
from spanform.service.encoding import PROTOBUF, Encoding, decode, encode, parse, split
from spanform.service.failure import Failure
from tests.support.service import Backend, Service, request_of

SHAPES = st.lists(st.lists(st.lists(st.integers(0, 3), max_size=3), max_size=3), max_size=3)
ENCODINGS = st.sampled_from([PROTOBUF, Encoding("proto", "gzip"), Encoding("json", "gzip")])


def data_points(request):
    return [
        (resource.schema_url, scope.schema_url, metric.name, point.as_int)
        for resource in request.resource_metrics
        for scope in resource.scope_metrics
        for metric in scope.metrics
        for point in metric.sum.data_points
    ]


@given(SHAPES, ENCODINGS)
def test_splitting_ends_in_single_items_that_keep_their_order_and_context(shape, encoding):
    request = REQUEST_TYPES["metrics"]()
    for r, scopes in enumerate(shape):
        resource = request.resource_metrics.add(schema_url=f"r{r}")
        for s, metrics in enumerate(scopes):
            scope = resource.scope_metrics.add(schema_url=f"s{s}")
            for m, points in enumerate(metrics):
                scope.metrics.add(name=f"m{m}", sum={"data_points": [{"as_int": n} for n in range(points)]})
    assume(count_items(request))

    def singles(body, items):
        if items > 1:
            return [point for half in split("metrics", body, encoding) for point in singles(*half)]
        (point,) = data_points(parse("metrics", decode("metrics", body, encoding)))
        return [point]

    assert singles(encode("metrics", request.SerializeToString(), encoding), count_items(request)) == data_points(
        request
    )


@pytest.mark.parametrize("first_member", [b"", gzip.compress(b"x")], ids=["one member", "two members"])
def test_a_body_is_not_inflated_past_the_limit(first_member):
    bomb = first_member + gzip.compress(bytes(50_000_000), 1)
    tracemalloc.start()
    try:
        with pytest.raises(Failure, match="larger than the limit"):
            decode("traces", bomb, Encoding("proto", "gzip"), 1_000_000)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_string_cut_mid_character_does_not_cost_the_batch():
    logs = REQUEST_TYPES["logs"](
        resource_logs=[{"scope_logs": [{"log_records": [{"body": {"string_value": "shop"}}]}]}]
    )
    with Backend() as backend:
        exporter = {"endpoint": backend.http_url, "encoding": "json"}
        with Service(config={"exporters": {"otlp_http": exporter}}) as service:
            for signal, request in (("traces", request_of(2)), ("logs", logs)):
                service.export(request.SerializeToString().replace(b"shop", b"sho\xc3"), signal)
    assert backend.requests() == [request_of(2, service="sho\ufffd")]
    assert backend.requests("logs")[0].resource_logs[0].scope_logs[0].log_records[0].body.string_value == "sho\ufffd"
