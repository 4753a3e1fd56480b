import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.dialects.core.python_text import python_dict, python_value

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=4),
    max_leaves=8,
)


@given(VALUES)
def test_a_plain_value_reads_back(value):
    assert python_dict(repr({"v": value})) == {"v": value}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a.Turn(role=<Role.USER: 'user'>, parts=(Part(n=-1),))", {"role": "user", "parts": [{"n": -1}]}),
        ("role='user' tags={'a'} kind=Kind.A", {"role": "user", "tags": ["a"], "kind": "Kind.A"}),
        ("Run(at=datetime.date(2026, 1, 2), n=1)", {"at": "datetime.date(2026, 1, 2)", "n": 1}),
        (
            "Run(on=<function f.<locals>.g at 0x7f>, raw=b'\\x00')",
            {"on": "<function f.<locals>.g at 0x7f>", "raw": "b'\\x00'"},
        ),
    ],
)
def test_an_object_is_its_fields(text, value):
    assert python_value(text) == value


@pytest.mark.parametrize(
    "text", ["Turn(text='cut", "Turn(a=1) and more", "word", "[" * 5000, "{'a': 1 + 1}", "<" * 5000]
)
def test_anything_else_is_not_read(text):
    assert python_value(text) is None


def test_nothing_is_evaluated(tmp_path):
    call = f"open({str(tmp_path / 'made')!r}, 'w')"
    assert python_value(f"Run(file={call})") == {"file": call}
    assert not list(tmp_path.iterdir())
