"""One span, written for any number of exporters. What they have in common is done once."""

from collections.abc import Callable
from itertools import filterfalse
from typing import Final, NamedTuple

from spanform import names
from spanform.genai_span import SIDES, UNMASKED, GenAiSpan
from spanform.gists import Gist
from spanform.jsontext import JsonObject
from spanform.ledger.entries import Entry
from spanform.otlp.encoding import encode_attribute
from spanform.otlp.wire import Selected, SpanEdit
from spanform.reading.earlier.conventions import conventions_of
from spanform.settings import CoreSettings, matches, price_book_for
from spanform.write.conventions.datadog import write_datadog
from spanform.write.conventions.langfuse import write_langfuse
from spanform.write.conventions.material import Changes, Material
from spanform.write.conventions.mlflow import write_mlflow
from spanform.write.conventions.openinference import write_openinference
from spanform.write.forms import StandardForms
from spanform.write.genai import restore_genai, write_genai
from spanform.write.rewrite import as_attribute

_WRITERS: Final[dict[names.Convention, Callable[[Material], Changes]]] = {
    "openinference": write_openinference,
    "langfuse": write_langfuse,
    "mlflow": write_mlflow,
    "datadog": write_datadog,
}


class Style(NamedTuple):
    """How an exporter wants its spans written."""

    conventions: tuple[names.Convention, ...] = names.STANDARD_ONLY  # in the order of ALL_CONVENTIONS
    keep: tuple[str, ...] = ()  # globs of the attributes and events that stay although they were consumed
    drop: tuple[str, ...] = ()  # globs of those that the policy will remove
    spare: tuple[str, ...] = ()  # unless they match these
    fills_roots: bool = False  # also those that are no GenAI spans
    is_named: bool = False  # the conventions were asked for

    def drops(self, key: str) -> bool:
        return matches(key, self.drop) and not matches(key, self.spare)


class SpanWriter:
    def __init__(self, selected: Selected, reading: GenAiSpan, entry: Entry, settings: CoreSettings) -> None:
        self.selected = selected
        self._reading = reading
        self._entry = entry
        self._settings = settings
        self._forms = StandardForms(reading)
        self._standard = (
            restore_genai(reading, self._forms)
            if reading.is_normalized
            else write_genai(reading, entry, settings, self._forms)
        )
        self.warnings = self._standard.warnings
        self._material: Material | None = None
        self._encoded: dict[str, bytes] = {}  # the standard attributes

    def edit(self, style: Style, gist: Gist | None = None) -> SpanEdit | None:
        """`gist` is what the spans below it said. None if the span is right as it stands."""
        conventions = style.conventions
        if self._reading.is_normalized:
            earlier = conventions_of(self._reading.span.attributes) or names.STANDARD_ONLY
            if conventions == names.STANDARD_ONLY and not style.is_named:  # what was asked for upstream stays
                conventions = tuple(name for name in names.ALL_CONVENTIONS if name in earlier or name == "genai")
            if conventions == earlier:
                return None
        written, removed, events = self._standard_changes(style.keep)
        if conventions == names.STANDARD_ONLY:
            return self._encode(written, removed, events)
        draft = self._converted(written, removed, conventions, style, gist)
        edit = self._encode(draft.written, removed, events)
        edit.added += draft.encoded
        return edit

    def standard_edit(self, keep: tuple[str, ...]) -> SpanEdit:
        return self._encode(*self._standard_changes(keep))

    def _standard_changes(self, keep: tuple[str, ...]) -> tuple[JsonObject, set[str], list[int]]:
        standard, reading = self._standard, self._reading
        if reading.is_normalized:
            return standard.written, set(standard.removed), []
        keys, events = reading.consumed
        if not keep:
            return standard.written, standard.removed.union(keys), list(events)
        named = reading.span.events
        removed = standard.removed.union(
            key for key, rule in keys.items() if rule == UNMASKED or not matches(key, keep)
        )
        gone = [at for at, rule in events.items() if rule == UNMASKED or not matches(named[at].name, keep)]
        return standard.written, removed, gone

    def _converted(
        self,
        written: JsonObject,
        removed: set[str],
        conventions: tuple[names.Convention, ...],
        style: Style,
        gist: Gist | None,
    ) -> "_Draft":
        original = self._reading.span.attributes
        draft = _Draft(original, dict(written), removed, style)
        if self._material is None:
            self._material = Material(self._reading, self._entry, self._forms, price_book_for(self._settings.prices))
        material = self._material.with_gist(gist) if gist else self._material
        if style.drop:
            material = material.without(style.drops, original | written)
        backends = [_WRITERS[name](material) for name in conventions if name != "genai"]
        if "genai" not in conventions:
            for key in set.intersection(*[{*changes.sides.values(), *changes.taken} for changes in backends]):
                if not (key in original and matches(key, style.keep)):
                    draft.remove(key)
        for changes in backends:
            draft.apply(changes)
        for changes in backends:
            for key in changes.misread:
                draft.set_aside(key)
        draft.written[names.CONVENTIONS] = list(conventions)
        draft.written[names.KIND] = material.kind
        return draft

    def _encode(self, written: JsonObject, removed: set[str], events: list[int]) -> SpanEdit:
        """An attribute that is right as it stands keeps its bytes."""
        original, standard, encoded = self._reading.span.attributes, self._standard.written, self._encoded
        added: list[bytes] = []
        for key, value in written.items():
            if key in original:
                known = original[key]
                if type(known) is type(value) and known == value:
                    removed.discard(key)
                    continue
                removed.add(key)
            if standard.get(key) is not value:
                added.append(encode_attribute(key, value))
            elif (pair := encoded.get(key)) is not None:
                added.append(pair)
            else:
                added.append(encoded.setdefault(key, encode_attribute(key, value)))
        return SpanEdit(self.selected, removed, added, events)


class _Draft:
    """A span's attributes while the conventions' changes are made."""

    def __init__(self, original: JsonObject, written: JsonObject, removed: set[str], style: Style) -> None:
        self.written = written
        self.encoded: list[bytes] = []
        self._removed = removed
        self._style = style
        # What was there before any backend's attributes.
        self._before = {key: original[key] for key in filterfalse(removed.__contains__, original)} | written

    def remove(self, key: str) -> None:
        self.written.pop(key, None)
        self._before.pop(key, None)
        self._removed.add(key)

    def set_aside(self, key: str) -> None:
        if key in self._before and not self._style.drops(key):
            self.written[names.ORIGINAL + key] = as_attribute(self._before[key])
        if key in self._before or key in self.written:
            self.remove(key)

    def apply(self, changes: Changes) -> None:
        before, written = self._before, self.written
        for old, new in changes.renamed.items():
            if old in before and not self._style.drops(old):
                written[new] = before[old]
                self.remove(old)
        if changes.lists:
            prefixes = tuple(changes.lists)
            standing = [key for key in before if key.startswith(prefixes)]
            for prefix, pairs in changes.encoded.items():
                if any(key.startswith(prefix) for key in standing):  # those that say the same need not make way
                    changes.written |= changes.decoded(prefix)
                else:
                    self.encoded += pairs
            for key in standing:
                if key not in changes.written:
                    self.set_aside(key)
        for key in sorted(before.keys() & changes.written.keys()):
            if not _is_same(before[key], changes.written[key]):
                self.set_aside(key)
        written |= changes.written
        for key, value in changes.defaults.items():
            if key not in before:
                written[key] = value
        for side in SIDES:
            if side in changes.sides:
                written[names.MOVED_FROM[side]] = changes.sides[side]


def _is_same(known: object, value: object) -> bool:
    return known == value or (isinstance(value, bytes) and isinstance(known, str) and known == value.decode())
