import pytest

from tests.support.normalized import (
    asked,
    sent,
)


@pytest.mark.parametrize(
    "content",
    ["Hi", "It's high", 'Say "it\'s high"', "a\nb\tc\\n", "Malmö \x07 \u200b \U000e0001", "x=1 y=2", "'a' b=2 \""],
)
def test_a_repr_gives_its_role_and_content(content):
    message = f"role='system' content={content!r} name=None tool_call_id=None metrics=Metrics(time=None)"
    assert asked([message]) == [sent("system", content)]


def test_calls_and_their_ids_are_kept():
    call = {"id": "c1", "type": "function", "function": {"name": "tide", "arguments": "{}"}}
    printed = [f"role='assistant' content=None tool_calls={[call]!r}", "role='tool' content='noon' tool_call_id='c1'"]
    plain = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "noon", "tool_call_id": "c1"}]
    assert asked(printed) == asked(plain)


def test_the_content_may_be_the_last_field():
    assert asked("role='assistant' content='Hi'") == [sent("assistant", "Hi")]


@pytest.mark.parametrize(
    "line", ["role='user' content=None", "role='user' content='cut of", "role='user' content=open('x')"]
)
def test_text_that_does_not_fit_stays_text(line):
    assert asked([line]) == [sent("user", line)]
