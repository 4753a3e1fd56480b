"""The OpenTelemetry protocol: attribute values, the wire format, OTLP/JSON and files of requests."""
