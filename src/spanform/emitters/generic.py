"""Bare names, as Pipecat and many in-house spans use them."""

from typing import Final

from spanform.emitters.core.emitter import Emitter, Link

EMITTER: Final[Emitter] = Emitter(
    "generic",
    keys=("model",),
    links=(Link(15, "input, output", "opaque", ("input",), ("output",)),),
    facts={"model": ("model",)},
)
