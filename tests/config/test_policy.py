import pickle

import pytest

from spanform.config import ConfigError, load_config
from spanform.policy import Limits, Policy, Redaction

EMAIL = Redaction(("email",))


@pytest.fixture
def policies(tmp_path):
    """The policies of the top level and of one exporter."""

    def load(top, exporter=""):
        path = tmp_path / "config.yaml"
        path.write_text(f"{top}\nexporters:\n  file/a: {{path: out.jsonl, {exporter}}}\n")
        config = load_config(path)
        return config.policy(), config.policy(config.exporters["file/a"])

    return load


def test_nothing_is_restricted_by_default(policies):
    assert policies("") == (Policy(), Policy())
    assert not policies("originals: keep")[1].restricts_content


@pytest.mark.parametrize(
    ("top", "exporter", "expected"),
    [
        ("", "", Policy(redaction=EMAIL)),
        ("", "content: full", Policy()),
        ("", "content: none", Policy(redaction=EMAIL, no_content=True)),
        ("content: full", "", Policy()),
        ("content: none", "content: redacted, spans: genai", Policy(redaction=EMAIL, genai_only=True)),
    ],
)
def test_a_redaction_section_applies_unless_something_says_otherwise(policies, top, exporter, expected):
    assert policies(f"redaction: {{detectors: [email]}}\n{top}", exporter)[1] == expected


def test_an_exporter_adds_to_lists_and_replaces_limits_one_by_one(policies):
    _, policy = policies(
        "attributes: {drop: [a], keep: [b]}\nlimits: {max_part_size: 1KiB, inline_media: digest}",
        "attributes: {drop: [c]}, limits: {max_attribute_size: 2048, inline_media: keep}, originals: keep",
    )
    assert policy == Policy(keep=("*",), drop=("a", "c"), spare=("b",), limits=Limits(1024, 2048))


def test_the_hash_key_reaches_workers_but_no_printout(policies):
    policy, _ = policies("redaction: {keys: [ssn], patterns: {staff: 'E\\d+'}, hash_key: 0123456789abcdef}")
    assert policy.redaction == Redaction((), (("staff", r"E\d+"),), ("ssn",), b"0123456789abcdef")
    assert {pickle.loads(pickle.dumps(policy))} == {policy}
    assert "0123456789" not in repr(policy)


def test_letters_that_an_editor_decomposed_match_ordinary_text(policies):
    policy, _ = policies("redaction: {keys: [Gru\u0308n], patterns: {city: Zu\u0308rich}}")
    assert policy.redaction == Redaction((), (("city", "Z\xfcrich"),), ("Gr\xfcn",))


@pytest.mark.parametrize(
    ("top", "exporter", "words"),
    [
        ("content: redacted", "", "needs a top-level section"),
        ("", "content: redacted", "exporters.file/a"),
        ("redaction:", "", "nothing to redact with"),
        ("redaction: {detectors: []}", "", "nothing to redact with"),
        ("redaction: {detectors: [names]}", "", "redaction.detectors"),
        ("redaction: {patterns: {a: '(?<=x)y'}}", "", "redaction.patterns.a: not an RE2 expression"),
        ("redaction: {patterns: {a: 'x*'}}", "", "matches empty text"),
        ("redaction: {patterns: {a b: x}}", "", "becomes its label"),
        (r"redaction: {patterns: {a: 'a\pL{300}', b: 'b\pL{300}', c: 'c\pL{300}'}}", "", "too large for RE2"),
        ("redaction: {keys: [_]}", "", "needs a letter or digit"),
        ("redaction: {keys: [a], hash_key: hunter2}", "", "at least 16 characters"),
        ("redaction:\n  keys: [a]\n  hash_key: ${env:SPANFORM_TEST_UNSET}", "", "at least 16 characters"),
        ("", "limits: {max_attribute_size: 100}", "max_attribute_size"),
    ],
)
def test_a_policy_that_cannot_be_followed_is_refused(policies, top, exporter, words):
    with pytest.raises(ConfigError, match=words) as refusal:
        policies(top, exporter)
    assert "hunter2" not in str(refusal.value)
