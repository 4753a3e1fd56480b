"""In-house instrumentation, described in the configuration."""

from dataclasses import dataclass
from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.emitter import Emitter, Link
from spanform.jsontext import to_text

_FIRST_RANK: Final = -1
_LAST_RANK: Final = 99


@dataclass(frozen=True, slots=True)
class UserSource:
    name: str
    input: str | None = None
    output: str | None = None
    renames: tuple[tuple[str, str], ...] = ()
    value_maps: tuple[tuple[str, str, str], ...] = ()  # the new key, a value, and what to write for it
    overwrite: bool = False
    input_excludes_cache: bool = False
    output_excludes_reasoning: bool = False

    def emitter(self) -> Emitter:
        input, output = ((key,) if key else () for key in (self.input, self.output))
        return Emitter(
            self.name,
            keys=tuple(old for old, _ in self.renames),
            prepare=self._rename,
            links=(Link(_FIRST_RANK, self.name, "value", input, output),),
            kinds=((_LAST_RANK, self._default_kind),),
            mark_exclusive=self._mark_exclusive,
        )

    def _rename(self, context: SpanContext) -> None:
        for old, new in self.renames:
            value = context.get(old)
            if value is not None and (self.overwrite or context.get(new) is None):
                mapped = (to for key, given, to in self.value_maps if key == new and given == to_text(value))
                context.supply({new: next(mapped, value)})
                context.copies.append(old)
                context.mapped_by = self.name

    def _default_kind(self, context: SpanContext) -> str | None:
        has_content = any(key and context.get(key) is not None for key in (self.input, self.output))
        return "generation" if has_content else None

    def _mark_exclusive(self, context: SpanContext, counts: Counts) -> None:
        counts.lacks_cache |= self.input_excludes_cache
        counts.lacks_reasoning |= self.output_excludes_reasoning
