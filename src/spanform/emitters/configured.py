"""In-house instrumentation, described in the configuration."""

from dataclasses import dataclass

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.emitter import Emitter, Supplied
from spanform.emitters.core.places import Place
from spanform.jsontext import JsonObject, to_text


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
            supply=self._rename,
            places=(Place(self.name, "value", input, output),),
            kinds=(self._default_kind,),
            mark_exclusive=self._mark_exclusive,
        )

    def _rename(self, context: SpanContext) -> Supplied:
        renamed: JsonObject = {}
        old_keys: list[str] = []
        for old, new in self.renames:
            value = renamed.get(old, context.get(old))
            if value is not None and (self.overwrite or renamed.get(new, context.get(new)) is None):
                mapped = (to for key, given, to in self.value_maps if key == new and given == to_text(value))
                renamed[new] = next(mapped, value)
                old_keys.append(old)
        return Supplied(renamed, old_keys)

    def _default_kind(self, context: SpanContext) -> str | None:
        has_content = any(key and context.get(key) is not None for key in (self.input, self.output))
        return "generation" if has_content else None

    def _mark_exclusive(self, context: SpanContext, counts: Counts) -> None:
        counts.lacks_cache |= self.input_excludes_cache
        counts.lacks_reasoning |= self.output_excludes_reasoning
