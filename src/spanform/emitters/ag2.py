"""AG2, which follows the conventions, and repeats each call's counts on a span of their own."""

from typing import Final

from spanform.emitters.core.emitter import Emitter, kind_by

kind: Final = kind_by("ag2.span.type", {"usage": "span"})

EMITTER: Final[Emitter] = Emitter(
    "otel_genai", keys=("ag2.usage.*",), kinds=(kind,), is_wrapper=lambda context: kind(context) is not None
)
