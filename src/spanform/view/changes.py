"""What happened to each attribute and event of a span."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from spanform.jsontext import Json, dumps
from spanform.view.spans import SpanView

Fate = Literal["removed", "written", "kept", "joined"]


class Change(NamedTuple):
    key: str
    value: Json
    fate: Fate
    rewritten: bool  # the key is there before and after, with different values


def attribute_changes(span: SpanView) -> list[Change]:
    before, after = span.before.attributes, span.after.attributes
    return sorted(_compare(list(before.items()), list(after.items())), key=lambda change: change.fate == "kept")


def event_changes(span: SpanView) -> list[Change]:
    return list(_compare(span.before.events, span.after.events))


def joined_records(span: SpanView) -> list[Change]:
    return [Change(name, fields, "joined", False) for name, fields in span.joined_logs]


def _compare(before: Sequence[tuple[str, Json]], after: Sequence[tuple[str, Json]]) -> Iterator[Change]:
    # Compared as JSON text, in which 1, 1.0 and true differ. Events can repeat, hence the counting.
    unmatched = Counter((key, dumps(value)) for key, value in after)
    kept: Counter[tuple[str, bytes]] = Counter()
    removed = []
    for key, value in before:
        entry = key, dumps(value)
        if kept[entry] < unmatched[entry]:
            kept[entry] += 1
        else:
            removed.append((key, value))
    rewritten = {key for key, _ in removed} & {key for key, _ in unmatched - kept}

    for key, value in removed:
        yield Change(key, value, "removed", key in rewritten)
    for key, value in after:
        entry = key, dumps(value)
        stayed = kept[entry] > 0
        kept[entry] -= 1
        yield Change(key, value, "kept" if stayed else "written", not stayed and key in rewritten)
