import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.model import ToolCall
from spanform.write.records.compact import arguments_json, compact_json


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"b": [1.0, 2.5, None, True], "a": "Malmö"}, '{"b":[1,2.5,null,true],"a":"Malmö"}'),
        ("cut \ud83d", '"cut \\ud83d"'),
        ('a "line"\n', '"a \\"line\\"\\n"'),
        (2**70, "1180591620717411303424"),
        ([-0.0, 100.0, 1e20, 1e21, 1.5e22], "[0,100,100000000000000000000,1e+21,1.5e+22]"),
        ([1e-5, 1e-6, 1e-7, -2.5e-9], "[0.00001,0.000001,1e-7,-2.5e-9]"),
        (float("nan"), "null"),
    ],
)
def test_text_is_what_javascript_writes(value, text):
    assert compact_json(value) == text


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_no_float_loses_precision(number):
    assert float(json.loads(compact_json(number))) == number


@pytest.mark.parametrize(("arguments", "text"), [(None, "{}"), ("ls -l", '"ls -l"'), ({"n": 1.0}, '{"n":1}'), (0, "0")])
def test_arguments_always_parse(arguments, text):
    assert arguments_json(ToolCall("c1", "run", arguments)) == text
