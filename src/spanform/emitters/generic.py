"""Bare names, as Pipecat and many in-house spans use them. By themselves they do not make a span a model call."""

from typing import Final

from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Place

VALUES: Final = Place("input, output", "opaque", ("input",), ("output",))

EMITTER: Final[Emitter] = Emitter("generic", places=(VALUES,))
