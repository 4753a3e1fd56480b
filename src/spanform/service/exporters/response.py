"""Reading the partial success in a backend's answer."""

from typing import Any, Final

from google.protobuf import json_format
from google.protobuf.message import DecodeError

from spanform.service.exporters.base import Batch, Rejection
from spanform.service.protocol import SERVICES

_MAX_MESSAGE: Final = 1024


def read_response(batch: Batch, body: bytes, *, is_json: bool = False) -> Rejection | None:
    """The status said success, so a body in a backend's own style is no error."""
    if not body:
        return None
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
