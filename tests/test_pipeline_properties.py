"""What holds for any span. Inputs are the emitters' own keys with wrong values, and damaged spans of the corpus."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

import spanform
from spanform.emitters.precedence import EMITTERS
from spanform.files.requests import read_requests
from spanform.otlp.values import attributes
from spanform.reading import is_content_key
from spanform.reading.warnings import EXPLANATIONS
from spanform.settings import CoreSettings
from tests.support.spans import CHAT, DETAILS, Sent, enrich, read, request_of, spans_of, text

CAPTURES = Path(__file__).parent / "corpus" / "captures"
NEEDLE = "quokka"
EVENTS = [name.replace("*", "0") for emitter in EMITTERS for name in emitter.events]
SCOPES = [name.replace("*", "x") for emitter in EMITTERS for name in emitter.scopes]
LINK_KEYS = [
    key.replace(".*", "*").replace("*", suffix)
    for emitter in EMITTERS
    for place in emitter.places
    for key in (*place.input, *place.output)
    for suffix in ((".0.content", ".0.message.content", ".1.role", ".content") if "*" in key else ("",))
]
ODDITIES = [
    None,
    "",
    0,
    -1,
    1.5,
    True,
    2**62,
    [],
    {},
    [[]],
    [None],
    [{}],
    "null",
    "{",
    "[1]",
    '"\\ud800"',
    "__REDACTED__",
]
NOT_CONTENT = re.compile(
    # Where two copies disagree on a label, an id or a tool's definition, the first stands.
    r"(\b|_)(type|object|role|status|name|id|model|system|reasons?)$|Reason$|Id$|tools|definitions|functions"
    # Within one value, these repeat a call or a text that stands beside them, or are padding.
    r"|tool_call(s|_chunks)|parts/content/input/|generations/text$|input_str$|obfuscation$"
)

seeds = st.integers(0, 2**32).map(Random)


@cache
def captured():
    return [
        Sent(
            attributes(span.attributes),
            scope.scope.name,
            scope.scope.version,
            span.name,
            [(event.name, attributes(event.attributes)) for event in span.events],
            kind=span.kind,
        )
        for path in sorted(CAPTURES.glob("*.weather.jsonl"))
        for found in read_requests(path)
        if found.signal == "traces"
        for resource in found.request.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]


def members(value):
    return list(value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ())


def opened(value):
    """An object or list, also from its JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value
    except ValueError:
        return value


@cache
def vocabulary():
    """The attribute keys of the corpus, and the field names and short values at any depth inside them."""
    keys, fields, pending = set(LINK_KEYS), set(), []
    for sent in captured():
        for holder in (sent.attributes, *(fields for _, fields in sent.events)):
            keys.update(holder)
            pending += holder.items()
    words = set()
    while pending:
        name, value = pending.pop()
        if isinstance(value := opened(value), str) and len(value) < 24:
            words.add(value)
        fields.add(name)
        pending += members(value)
    return sorted(keys), sorted(name for name in fields - keys if isinstance(name, str)), sorted(words)


def any_value(random, depth=3):
    _, fields, words = vocabulary()
    roll = random.random()
    if depth == 0 or roll < 0.4:
        return random.choice(random.choice([ODDITIES, words]))
    if roll < 0.6:
        return [any_value(random, depth - 1) for _ in range(random.randrange(3))]
    if roll < 0.7:
        return json.dumps(any_value(random, depth - 1))
    common = ["role", "content", "parts", "type", "messages", "message", "usage", "choices", "id", "index", "delta"]
    return {random.choice(random.choice([fields, common])): any_value(random, depth - 1) for _ in range(3)}


def any_attributes(random):
    pools = [LINK_KEYS, vocabulary()[0]]
    return {random.choice(random.choice(pools)): any_value(random) for _ in range(random.randrange(8))}


def any_span(random):
    base = random.choice(captured())
    events = [(random.choice(EVENTS), any_attributes(random) | any_fields(random)) for _ in range(random.randrange(4))]
    kinds = [{}, CHAT, base.attributes, {"gen_ai.tool.name": "clock"}, {"gen_ai.operation.name": "retrieval"}]
    return Sent(
        random.choice(kinds) | any_attributes(random),
        random.choice([base.scope, random.choice(SCOPES)]),
        events=events,
        parent=random.randrange(4),
    )


def any_fields(random):
    names = ["role", "content", "message", "message.role", "tool_calls.0.id", "id", "finish_reason", "index"]
    return {random.choice([*names, "mlflow.chunk.value"]): any_value(random) for _ in range(random.randrange(3))}


def changed(value, random, change, path="", stop=0.0):
    """The value with one place inside it changed, at any depth and through any JSON text."""
    inner = opened(value)
    if not members(inner) or (path and random.random() < stop):
        return change(path, value)
    place, item = random.choice(members(inner))
    copy = inner.copy()
    copy[place] = changed(item, random, change, f"{path}/{place}" if isinstance(place, str) else path, stop)
    return copy if inner is value else json.dumps(copy)


def changed_span(sent, random, change, stop=0.0):
    if sent.events and random.random() < 0.5:
        events = list(sent.events)
        name, fields = events[place := random.randrange(len(events))]
        events[place] = name, changed(fields, random, change, stop=stop) if fields else fields
        return replace(sent, events=events)
    content = [key for key in sent.attributes if is_content_key(key)]
    keys = content if content and random.random() < 0.7 else list(sent.attributes)
    key = random.choice(keys or ["input"])
    return replace(
        sent, attributes=sent.attributes | changed({key: sent.attributes.get(key)}, random, change, stop=stop)
    )


def damaged_span(random):
    def damage(_, value):
        return value[: len(value) // 2] if isinstance(value, str) and random.random() < 0.3 else any_value(random, 2)

    sent = random.choice(captured())
    for _ in range(random.randint(1, 3)):
        sent = changed_span(sent, random, damage, stop=0.2)
    return sent


def check_normalizes_once(spans):
    once, tally = enrich(request_of(*spans).SerializeToString(), CoreSettings(write_io=True))
    assert not tally.failed
    assert tally.warnings.keys() <= EXPLANATIONS.keys()
    assert enrich(once)[0] == once
    for sent, forwarded in zip(spans_of(request_of(*spans)), read(once), strict=True):
        assert len(forwarded) == len(forwarded.span.attributes), "a key is repeated"
        if "spanform.source" in forwarded:
            for span in (sent, forwarded.span):
                del span.attributes[:], span.events[:]
        assert forwarded.span.SerializeToString() == sent.SerializeToString()


def check_keeps_the_needle(sent):
    payload = request_of(sent).SerializeToString()
    forwarded = enrich(payload)[0]
    if b"unmasked_copy_removed" not in forwarded:  # what an emitter masked goes on purpose
        assert (NEEDLE.encode() in forwarded) == (NEEDLE.encode() in payload)


def with_needle(random):
    """A captured span in which one copy of one text says a little more than the others."""

    def mark(path, value):
        return f"{value} {NEEDLE}" if isinstance(value, str) and not NOT_CONTENT.search(path) else value

    return changed_span(random.choice(captured()), random, mark)


def with_rival_content(random):
    """Any span, with the needle in one more place where content may lie."""
    sent = random.choice([any_span, lambda random: random.choice(captured())])(random)
    messages = [text(random.choice(["system", "user", "assistant"]), NEEDLE)]
    value = random.choice([NEEDLE, messages, json.dumps(messages), json.dumps(messages)[:-3], {"note": NEEDLE}])
    if random.random() < 0.7:
        key = random.choice([key for key in LINK_KEYS if not key.endswith(".role")])
        return replace(sent, attributes=sent.attributes | {key: value})
    key = random.choice(["content", "message", "gen_ai.tool.definitions", *LINK_KEYS[:9]])
    return replace(sent, events=[*sent.events, (random.choice([DETAILS, *EVENTS]), {key: value})])


@settings(max_examples=60)
@given(seeds)
def test_any_attributes_normalize_without_failing_and_only_once(random):
    check_normalizes_once([any_span(random) for _ in range(10)])


@settings(max_examples=60)
@given(seeds)
def test_damaged_captures_normalize_without_failing_and_only_once(random):
    check_normalizes_once([damaged_span(random) for _ in range(10)])


@settings(max_examples=300)
@given(seeds)
def test_the_library_reads_any_span_and_leaves_it_as_it_was(random):
    sent = random.choice([any_span, damaged_span])(random)
    events = [{"name": name, "attributes": fields} for name, fields in sent.events]
    span = {"name": sent.name, "attributes": sent.attributes, "events": events}
    source = {"kind": "otel", "span": span, "context": {"scope": {"name": sent.scope}}}
    before = json.dumps(source)
    json.dumps(spanform.normalize_io(source).to_dict())
    assert json.dumps(source) == before


@settings(max_examples=600)
@given(seeds)
def test_no_text_of_a_capture_is_lost(random):
    check_keeps_the_needle(with_needle(random))


@settings(max_examples=600)
@given(seeds)
def test_no_rival_content_is_lost(random):
    check_keeps_the_needle(with_rival_content(random))


_scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats() | st.text()
_values = st.recursive(
    _scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3)
)
_other_keys = st.sampled_from(["http.route", "db.statement", "input", "output", "prompt", "events", "user.id"])


@given(st.dictionaries(_other_keys | st.text("abc._"), _values, max_size=5))
def test_other_spans_stay_byte_for_byte(others):
    alone = request_of(Sent(others)).SerializeToString()
    assert enrich(alone)[0] is alone
    other, chat = read(enrich(request_of(Sent(others), Sent(CHAT)).SerializeToString())[0])
    assert other.span.SerializeToString() == read(alone)[0].span.SerializeToString()
    assert "spanform.source" in chat
