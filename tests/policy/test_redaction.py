import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.otlp.values import Binary
from spanform.policy import Redaction
from spanform.policy.detectors import DETECTORS
from spanform.policy.redaction import Redactor
from spanform.policy.trees import Unreadable
from tests.support.messages import assert_valid_messages

ADDRESS = "jürgen@example.com"
ALL = tuple(DETECTORS)


def redactor(detectors=ALL, **rules):
    return Redactor(Redaction(detectors, **rules))


def all_escaped(text):
    return "".join(f"\\u{ord(character):04x}" for character in text)


ENCODINGS = [
    lambda text: json.dumps({"a": text}),
    lambda text: json.dumps([text], ensure_ascii=False),
    lambda text: repr({"a": text}),
    lambda text: ascii([text]),
    lambda text: "Calling with " + json.dumps({"a": text}),
    lambda text: json.dumps({"a": text, "b": "cut off"})[:-5],
]


@given(st.lists(st.sampled_from(ENCODINGS), max_size=4))
def test_an_address_is_found_under_any_stack_of_encodings(encodings):
    text, expected = f'"Hi"\n{ADDRESS}\tbye', '"Hi"\n[EMAIL]\tbye'
    for encode in encodings:
        text, expected = encode(text), encode(expected)
    # Only the spaces differ, where JSON was written anew.
    assert redactor().text(text).replace(" ", "") == expected.replace(" ", "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f'{{"to": "{all_escaped(ADDRESS)}"}}', '{"to":"[EMAIL]"}'),
        (f'[{{"to": "{all_escaped(ADDRESS)}", "cc', '[{"to": "[EMAIL]", "cc'),
        ('{"cut": "\\ud83d\\ude00 jane\\u0040example.com \\ud83d', '{"cut": "\\ud83d\\ude00 [EMAIL] \\ud83d'),
        ('{"half": "\\ud83d jane@example.com"}', '{"half":"\\ud83d [EMAIL]"}'),
        (f"https://example.com/?to={quote(ADDRESS)}&a=%20", "https://example.com/?to=[EMAIL]&a=%20"),
        ('{"a@example.com": 1, "b@example.com": 2}', '{"[EMAIL]":1,"[EMAIL] (2)":2}'),
        ('{"to": "jane@example.com", "to": "nobody"}', '{"to":"[EMAIL]","to (2)":"nobody"}'),
        ('{"card": 4111111111111111, "n": 123456789012345678901234567890}',
         '{"card":"[PAYMENT_CARD]","n":123456789012345678901234567890}'),
        ('[4111111111111111.0, 1.5, true, null]', '["[PAYMENT_CARD]",1.5,true,null]'),
        ('{ "nothing" : "to see" }', '{ "nothing" : "to see" }'),
    ],
)  # fmt: skip
def test_hiding_places(text, expected):
    assert redactor().text(text) == expected


def test_keys_are_found_in_a_tools_xml_and_in_a_block_of_yaml():
    redact = Redactor(Redaction(keys=("password",))).text
    assert redact('<arg name="password">a b</arg> c') == '<arg name="password">[REDACTED]</arg> c'
    assert redact("password: |\n  a\n  b\nuser: c") == "password: [REDACTED]\nuser: c"


def test_bytes_are_read_unless_they_are_media():
    image = Binary.of(b"\x89PNG\r\n\x1a\n\0" + b"\xff a@b.cc " * 9)
    value = {"note": Binary.of(b"\xff\x00 to jane@example.com"), "bytes": image}
    assert redactor().value(value) == {"note": Binary.of(b"\xff\x00 to [EMAIL]"), "bytes": image}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"API-KEY": "a b", "apiKey": {"x": [1]}, "api_key": 7, "rapid_key": 1}',
         '{"API-KEY":"[REDACTED]","apiKey":"[REDACTED]","api_key":"[REDACTED]","rapid_key":1}'),
        ('{"api_key": "a \\"b\\" c", "next": "x', '{"api_key": "[REDACTED]", "next": "x'),
        ('{"api_key": "cut of', '{"api_key": "[REDACTED]'),
        ('["{\\"api_key\\": \\"a \\\\\\"b\\", \\"n\\": 1', '["{\\"api_key\\": \\"[REDACTED]\\", \\"n\\": 1'),
        ("{'api_key': {'a': ['}', 1]}, 'n': 1}", "{'api_key': [REDACTED], 'n': 1}"),
        ("Client(api_key=Key(a='x)'), n=1)", "Client(api_key=[REDACTED], n=1)"),
        ("/v1?api_key=abc&n=1", "/v1?api_key=[REDACTED]&n=1"),
        ("API key: a b\nnext", "API key: [REDACTED]\nnext"),
        ("<a><API_key id='1'>a\n<b>c</b></api_key> d</a>", "<a><API_key id='1'>[REDACTED]</api_key> d</a>"),
        ("<x:apiKey>a</x:apiKey><api_key/>b<api_key>cut of",
         "<x:apiKey>[REDACTED]</x:apiKey><api_key/>b<api_key>[REDACTED]"),
        ('["&lt;api_key&gt;a&lt;/api_key&gt;"]', '["&lt;api_key&gt;[REDACTED]&lt;/api_key&gt;"]'),
        ("Run login <api_key> first",) * 2,
        ("- **API key:** a b\n- **API key**: c\n`api_key`: d",
         "- **API key:** [REDACTED]\n- **API key**: [REDACTED]\n`api_key`: [REDACTED]"),
        ("run --api-key abc --api-key=d -v", "run --api-key [REDACTED] --api-key=[REDACTED] -v"),
        ("['api_key' => 'a']", "['api_key' => '[REDACTED]']"),
        ("\x1b[1mapi_key\x1b[0m: a", "\x1b[1mapi_key\x1b[0m: [REDACTED]"),
        ("my_api_key=1 and the api_key is unset", "my_api_key=1 and the api_key is unset"),
        ('{"type": "object", "properties": {"api_key": {"type": "string"}}}',) * 2,
    ],
)  # fmt: skip
def test_named_keys(text, expected):
    assert redactor(keys=("api_key",)).text(text) == expected


@pytest.mark.parametrize(
    ("key", "redacted"),
    [("app.customer.address", True), ("address.0.street", True), ("user.id", True), ("server.address", False)],
)
def test_named_keys_in_dotted_attribute_names(key, redacted):
    assert redactor(keys=("address", "user.id")).attribute(key, "x") == ("[REDACTED]" if redacted else "x")


def test_patterns_label_by_name_and_may_pick_a_group():
    rules = redactor(patterns=(("staff", r"EMP-\d+"), ("pin", r"PIN (?P<value>\d{4})"), ("whole", r"^\d\d$")))
    assert rules.text('["EMP-12 has PIN 1234", "42", "a 42"]') == '["[STAFF] has PIN [PIN]","[WHOLE]","a 42"]'


def test_a_greedy_pattern_cannot_break_json():
    redacted = redactor(patterns=(("secret", "secret.*"),)).text('{"a": "a secret thing", "b": 1}')
    assert json.loads(redacted) == {"a": "a [SECRET]", "b": 1}


def test_equal_values_get_equal_hashes_under_one_key():
    one, other = redactor(hash_key=b"k" * 16), redactor(hash_key=b"x" * 16)
    assert one.text("Jane@Example.com") == one.text("jane\\u0040example.com") == "[EMAIL:ed97e6e673b6e8ed]"
    assert one.text("4111 1111 1111 1111") == one.text("4111111111111111") != one.text("5555555555554444")
    assert other.text("jane@example.com") != one.text("jane@example.com")


def test_rules_spare_structure_ids_counts_media_and_signatures():
    image = base64.b64encode(bytes(range(256))).decode()
    parts = [
        {"type": "tool_call", "id": "call_12", "name": "v2_lookup", "arguments": {"id": 7, "name": "Jane"}},
        {"type": "blob", "modality": "audio", "mime_type": "audio/mp3", "content": "AA12"},
        {"type": "reasoning", "content": "2 steps", "signature": "c2lnbmF0dXJl"},
        {"type": "reasoning", "content": "", "kind": "encrypted", "data": "gAAAAAB1-x_2"},
        {"type": "text", "content": f"![](data:image/png;base64,{image}) 1"},
    ]
    metadata = {"usage": {"input": 12}, "tool_call_id": "call_12", "data": image}
    rules = redactor(patterns=(("n", r"\d+"),), keys=("name", "id", "content", "role"))

    [message] = rules.attribute("gen_ai.input.messages", [{"role": "user", "name": "Jane", "parts": parts}])

    assert message["name"] == "[REDACTED]"
    assert message["parts"] == [
        parts[0] | {"arguments": {"id": "[REDACTED]", "name": "[REDACTED]"}},
        parts[1],
        parts[2] | {"content": "[N] steps"},
        parts[3],
        {"type": "text", "content": f"![](data:image/png;base64,{image}) [N]"},
    ]
    assert_valid_messages([message])
    assert rules.value(metadata) == metadata
    assert redactor(keys=("input",)).value(metadata) == metadata
    assert rules.attribute("gen_ai.usage.input_tokens", 1213) == 1213
    assert rules.attribute("mlflow.chat.tokenUsage", '{"input": 1213}') == '{"input": 1213}'
    assert rules.attribute("gen_ai.response.id", "4111111111111111") == "4111111111111111"


@pytest.mark.parametrize("key", ["signature", "data", "tool_call_id", "usage", "gen_ai.response.id", "user.id"])
def test_no_key_is_a_safe_place_for_an_address(key):
    assert redactor().attribute(key, ADDRESS) == "[EMAIL]"
    assert redactor().value({key: ADDRESS, "mime_type": "image/png"})[key] == "[EMAIL]"


def test_an_address_split_over_text_blocks_is_found():
    blocks = [{"type": "text", "text": text} for text in ("Mail jane@", "exam", "ple.com now")]
    assert [block["text"] for block in redactor().value(blocks)] == ["Mail [EMAIL] now", "", ""]
    apart = [{"text": "jane@example.com"}, {"text": "Next"}]
    assert redactor().value(apart) == [{"text": "[EMAIL]"}, {"text": "Next"}]


@pytest.mark.parametrize("key", ["gen_ai.input.messages", "langfuse.observation.input"])
def test_a_history_is_redacted_the_same_whether_or_not_it_is_cut_into_messages(key):
    listed = [{"role": "user", "id": "+14155552671"}] * 3
    result = {"type": "tool_call_response", "response": {"users": listed, "ssn": listed}}
    said = [{"role": "user", "content": text, "parts": []} for text in (ADDRESS, "Hi", '},{"role":', ADDRESS)]
    rules = redactor(keys=("ssn",))
    for messages in (said, said * 2, [*said, {"role": "tool", "parts": [result]}, *said]):
        compact = rules.attribute(key, json.dumps(messages, separators=(",", ":")))
        assert json.loads(compact) == json.loads(rules.attribute(key, json.dumps(messages, indent=1)))
        assert "example" not in compact
        assert "415" not in compact


def test_numbers_keep_their_digits_beside_a_match():
    assert redactor().text('["a@example.com",1.000000000000000001]') == '["[EMAIL]",1.000000000000000001]'


def test_log_probabilities_go_whole():
    choice = {"logprobs": {"content": [{"token": "jane"}, {"token": "@"}]}, "other": {"logprobs": True}}
    assert redactor().value(choice) == {"logprobs": "[REDACTED]", "other": {"logprobs": True}}


def test_endless_layers_of_escapes_are_refused():
    with pytest.raises(Unreadable):
        redactor().text("%" + "25" * 100)


PIECES = [ADDRESS, "4111111111111111", "+14155552671", "ssn", "EMAIL", "Bearer ", *"\\\"'[]{}:=,%@-. \n7é😀", "\\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3) | inner.map(json.dumps),
    max_leaves=8,
)


@given(VALUES, st.sampled_from([None, b"k" * 16]))
def test_redacting_twice_equals_once_and_json_stays_valid(value, hash_key):
    rules = {"patterns": (("caps", "[A-Z]{5}"), ("n", r"\d\d")), "keys": ("ssn",), "hash_key": hash_key}
    once = redactor(**rules).text(json.dumps([value]))
    assert isinstance(json.loads(once), list)
    assert "rgen@example.com" not in once
    assert redactor(**rules).text(once) == once


@given(VALUES, st.booleans(), st.sampled_from([(), (("n", r"^7\b"), ("quoted", '"é'))]))
def test_the_quick_look_at_the_bytes_misses_nothing_that_a_walk_finds(value, ascii_only, patterns):
    quick, thorough = (redactor(patterns=patterns, keys=("ssn",)) for _ in range(2))
    thorough.may_change = lambda text: True
    text = json.dumps([value], ensure_ascii=ascii_only)
    assert quick.text(text) == thorough.text(text)
