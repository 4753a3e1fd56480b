import pytest
from grpc import StatusCode

from spanform.service.encoding import PROTOBUF
from spanform.service.exporters.answers import grpc_failure, read_success
from spanform.service.exporters.base import Batch
from spanform.service.failure import Failure
from spanform.service.protocol import partial_success

BATCH = Batch("traces", b"", PROTOBUF, 5, {})


@pytest.mark.parametrize(
    ("details", "reason"),
    [
        ("grpc: received message larger than max (5000000 vs. 4194304)", "too_large"),
        ("grpc: received message after decompression larger than max 4194304", "too_large"),
        ("SERVER: Received message larger than max (5000000 vs. 4194304)", "too_large"),
        ("gRPC message exceeds maximum size 4194304: 5000000", "too_large"),
        ("the request is larger than the limit of 100 bytes", "too_large"),
        ("Payload Too Large", "too_large"),
        ("CLIENT: Received message larger than max (5000000 vs. 4194304)", "unavailable"),
        ("", "unavailable"),
        ("Quota exceeded for spans per minute", "unavailable"),
        ("ingestion rate limit (15000000 bytes) exceeded while adding 1024 bytes", "unavailable"),
    ],
)
def test_only_words_about_size_mean_too_large(details, reason):
    assert grpc_failure(StatusCode.RESOURCE_EXHAUSTED, details, None).reason == reason


@pytest.mark.parametrize("page", [b"<!DOCTYPE html>", b"\xef\xbb\xbf\r\n <HTML>", b"<?xml version", b"<form action="])
def test_a_web_page_is_no_success(page):
    with pytest.raises(Failure, match="web page"):
        read_success(BATCH, page)


def test_a_partial_success_that_starts_like_a_tag_is_read():
    body = partial_success("traces", 2, "x" * 56).SerializeToString()
    assert body.startswith(b"\n<")
    assert read_success(BATCH, body).items == 2
