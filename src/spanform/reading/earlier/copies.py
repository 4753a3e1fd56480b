"""Which copy of a side counts on a span that we wrote."""

from spanform import names
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.places import Copy
from spanform.model import Side


def as_written(context: SpanContext, copies: list[Copy], side: Side) -> list[Copy]:
    """Ours, if there is one. The emitter's copies beside it lost to it, or were kept on request."""
    if names.SOURCE not in context.attributes:
        return copies
    standard = ([names.MESSAGES[side]], [names.TOOL_VALUES[side]], [names.RETRIEVAL_VALUES[side]])
    return [copy for copy in copies if copy.keys in standard] or copies
