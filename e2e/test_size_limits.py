"""The real Collector's words for a request that is too large are understood, over both transports."""

import base64
import random

import pytest

from e2e.collector import Collector
from e2e.programs import free_address
from spanform.otlp.values import attributes
from tests.support.delivery import arrived, chat_of
from tests.support.service import Backend, Service, request_of


@pytest.mark.parametrize("compression", ["none", "gzip"])
@pytest.mark.parametrize("transport", ["grpc", "http"])
def test_a_large_request_is_split_and_a_large_span_is_shortened(transport, compression, start, tmp_path):
    backend, addresses = start(Backend()), {"grpc": free_address(), "http": free_address()}
    protocols = {
        "grpc": {"endpoint": addresses["grpc"]},  # 4 MiB by default
        "http": {"endpoint": addresses["http"], "max_request_body_size": 4 * 2**20},
    }
    config = {
        "receivers": {"otlp": {"protocols": protocols}},
        "exporters": {"otlp_http": {"endpoint": backend.http_url, "sending_queue": {"enabled": False}}},
        "service": {"pipelines": {"traces": {"receivers": ["otlp"], "exporters": ["otlp_http"]}}},
    }
    start(Collector(config, tmp_path))
    exporter = {"endpoint": f"http://{addresses[transport]}", "compression": compression}
    service = start(Service(config={"exporters": {f"otlp_{transport}": exporter}}))
    image = base64.b64encode(random.Random(1).randbytes(4_000_000)).decode()
    request = chat_of(
        "What is this?", {"type": "blob", "modality": "image", "mime_type": "image/png", "content": image}
    )
    request.MergeFrom(request_of(6, first=2, padding=1_000_000))

    assert not service.export(request).HasField("partial_success")

    assert arrived(backend) == [1, 2, 3, 4, 5, 6, 7]
    call = attributes(backend.spans()[0].attributes)
    assert (call["gen_ai.usage.input_tokens"], call["spanform.warnings"]) == (1200, ["content.media_replaced"])
