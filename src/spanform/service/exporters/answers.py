"""What a backend's answer means."""

import re
from typing import Any, Final

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from grpc import StatusCode

from spanform.service.exporters.base import Batch, Rejection
from spanform.service.failure import Failure, NoAnswer, Reason
from spanform.service.protocol import SERVICES

MAX_ANSWER_SIZE: Final = 4 * 1024 * 1024

_MAX_MESSAGE: Final = 1024
_MAX_RETRY_DELAY: Final = 3600.0

# OTLP lists the answers that are worth another try. Whatever is not named here is `rejected`.
_GRPC_REASONS: Final[dict[StatusCode, Reason]] = {
    StatusCode.INVALID_ARGUMENT: "invalid",
    StatusCode.UNAUTHENTICATED: "unauthenticated",
    StatusCode.PERMISSION_DENIED: "forbidden",
    StatusCode.UNIMPLEMENTED: "unsupported",
    StatusCode.CANCELLED: "unavailable",
    StatusCode.ABORTED: "unavailable",
    StatusCode.OUT_OF_RANGE: "unavailable",
    StatusCode.UNAVAILABLE: "unavailable",
    StatusCode.DATA_LOSS: "unavailable",
    StatusCode.RESOURCE_EXHAUSTED: "unavailable",  # a quota, unless it speaks of size
}
_HTTP_REASONS: Final[dict[int, Reason]] = {
    400: "invalid",
    422: "invalid",
    401: "unauthenticated",
    403: "forbidden",
    404: "unsupported",
    405: "unsupported",
    501: "unsupported",
    413: "too_large",
    429: "unavailable",
    502: "unavailable",
    503: "unavailable",
    504: "unavailable",
}

# gRPC has no code for size, so its servers say it in words. The first pattern leaves out our own limit on answers.
_GRPC_TOO_LARGE: Final = re.compile(
    r"(?i)^(?!.*CLIENT: Received).*(?:"
    r"message.{0,40} larger than"  # Go, C, Python and Node
    r"|message exceeds (?:the )?maximum"  # Java and .NET
    r"|(?:message|payload|request|entity|body)(?: length| size| is)? too (?:large|big)"  # Rust, and proxies
    r"|request is larger than"  # spanform
    r"|status: 413)"
)
_WEB_PAGE: Final = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<[!?a-z]")
# Details that begin so are written by our own gRPC library. Any other may quote the request.
_LOCAL_DETAILS: Final = ("failed to connect", "errors resolving", "DNS resolution failed")


def no_answer() -> Failure:
    return NoAnswer("unavailable", "the backend did not answer in time")


def grpc_failure(code: StatusCode, details: str, delay: float | None) -> Failure:
    if code == StatusCode.DEADLINE_EXCEEDED and delay is None:
        return no_answer()
    reason = "unavailable" if code == StatusCode.DEADLINE_EXCEEDED else _GRPC_REASONS.get(code, "rejected")
    if delay is None and _GRPC_TOO_LARGE.match(details[:_MAX_MESSAGE]):
        reason = "too_large"
    message = details if details.startswith(_LOCAL_DETAILS) else f"the export ended with {code.name}"
    return Failure(reason, message, min(delay or 0.0, _MAX_RETRY_DELAY))


def http_failure(status: int, body: bytes, delay: float) -> Failure:
    reason = _HTTP_REASONS.get(status, "rejected")
    if reason == "invalid" and b"request body too large" in body:  # the Collector's way to say 413
        reason = "too_large"
    elif reason == "invalid" and (_WEB_PAGE.match(body) or b"HTTP request to an HTTPS server" in body):
        reason = "rejected"  # a web server's verdict, which has not looked at the data
    return Failure(reason, f"the backend answered HTTP {status}", min(delay, _MAX_RETRY_DELAY))


def read_success(batch: Batch, body: bytes, *, is_json: bool = False) -> Rejection | None:
    """The partial success in an answer, if any. A backend may answer in a style of its own. Raises Failure."""
    if not body:
        return None
    if _WEB_PAGE.match(body):  # the content type proves nothing: web frameworks send a bare OK as text/html
        raise Failure("unavailable", "the answer is a web page; is there a sign-in in the way, or the path wrong?")
    service = SERVICES[batch.signal]
    response: Any = service.response()
    try:
        if is_json:
            json_format.Parse(body, response, ignore_unknown_fields=True)
        else:
            response.ParseFromString(body)
    except (DecodeError, json_format.ParseError, ValueError):
        return None
    rejected = min(max(getattr(response.partial_success, service.rejected_field), 0), batch.items)
    message = response.partial_success.error_message[:_MAX_MESSAGE]
    return Rejection(rejected, "partial_success", message) if rejected or message else None
