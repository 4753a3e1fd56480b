"""The policy for resources and scopes. A command line or a user's address can stand there."""

from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from spanform.policy.allowed import names_a_service
from spanform.policy.attributes import AttributeRules
from spanform.policy.pairs import retain


def restrict_envelope(envelope: Resource | InstrumentationScope, rules: AttributeRules) -> None:
    try:
        rules.redaction_only.restrict_all(envelope.attributes)
        if rules.policy.no_content:
            rules.remove_ordinary_content(envelope.attributes)
    except Exception:  # whatever went wrong, the values have not been checked
        retain(envelope.attributes, lambda pair: names_a_service(pair.key))
    if isinstance(envelope, InstrumentationScope):
        for field in ("name", "version"):
            if text := getattr(envelope, field):  # assigning would give a request without a scope an empty one
                setattr(envelope, field, rules.redacted_identifier(text))
