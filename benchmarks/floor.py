"""The least that any Python program which rewrites content must do.

`python -m benchmarks.floor LISTEN DOWNSTREAM` relays gRPC trace requests through it.
"""

import sys

import grpc
import orjson
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.transport import connect, method, serve
from spanform.reading import is_content_key


class _ContentKeys(dict[str, bool]):
    def __missing__(self, key: str) -> bool:
        return self.setdefault(key, is_content_key(key))


_IS_CONTENT = _ContentKeys()


def floor(payload: bytes) -> bytes:
    """Decode, parse and dump each content attribute that is JSON, and encode."""
    request = ExportTraceServiceRequest.FromString(payload)
    for resource in request.resource_spans:
        for scope in resource.scope_spans:
            for span in scope.spans:
                for pair in span.attributes:
                    if _IS_CONTENT[pair.key] and (text := pair.value.string_value).startswith(("{", "[")):
                        try:  # noqa: SIM105  suppress() costs more than the floor should
                            pair.value.string_value = orjson.dumps(orjson.loads(text))
                        except orjson.JSONDecodeError:
                            pass
    return request.SerializeToString()


def relay(listen: str, downstream: str) -> grpc.Server:
    channel = connect(downstream)
    traces, logs = channel.unary_unary(method("traces")), channel.unary_unary(method("logs"))
    return serve(listen, {"traces": lambda payload: traces(floor(payload)), "logs": logs})


if __name__ == "__main__":
    relay(*sys.argv[1:]).wait_for_termination()
