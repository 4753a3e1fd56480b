"""From a span to a GenAiSpan. Emitters say where things lie, and dialects what their shapes mean."""

from spanform.reading.registry import BUILT_IN


def is_content_key(key: str) -> bool:
    """Whether some emitter, or spanform itself, may put prompts, answers, arguments or results under this key."""
    return BUILT_IN.content_keys.match(key) != 0


def is_content_event(name: str) -> bool:
    return BUILT_IN.events.match(name) != 0
