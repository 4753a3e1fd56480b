"""Redaction of relayed metrics. Coding agents put their user's address on every data point."""

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from spanform.policy.attributes import AttributeRules
from spanform.policy.envelopes import restrict_envelope
from spanform.policy.pairs import Attributes


def redact_metrics(request: ExportMetricsServiceRequest, rules: AttributeRules) -> None:
    for resource in request.resource_metrics:
        restrict_envelope(resource.resource, rules)
        for scope in resource.scope_metrics:
            restrict_envelope(scope.scope, rules)
            for metric in scope.metrics:
                kind = metric.WhichOneof("data")
                for point in getattr(metric, kind).data_points if kind else ():
                    _redact(point.attributes, rules)
                    for exemplar in getattr(point, "exemplars", ()):
                        _redact(exemplar.filtered_attributes, rules)


def _redact(attributes: Attributes, rules: AttributeRules) -> None:
    try:
        rules.restrict_all(attributes)
    except Exception:  # whatever went wrong, the values have not been checked
        del attributes[:]
