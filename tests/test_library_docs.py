"""The examples of the pages for programmers run, and do what the pages say."""

import re
from pathlib import Path

import spanform
from spanform.emitters.precedence import EMITTERS
from spanform.otlp.span import Scope, Span
from spanform.reading.registry import Registry
from spanform.reading.span import read_span
from tests.support.normalized import call, sent

DOCS = Path(__file__).parents[1] / "docs"


def run_examples(page):
    examples = re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)
    names = {}
    exec(compile("\n".join(examples), page, "exec"), names)
    return names


def test_the_librarys_examples_hold(monkeypatch):
    monkeypatch.chdir(DOCS.parent)
    assert isinstance(run_examples("library.md")["io"], spanform.NormalizedIO)


def test_the_whole_public_api_is_documented():
    assert set(spanform.__all__) <= set(re.findall(r"`(\w+)", (DOCS / "library.md").read_text()))


def test_the_example_dialect_reads_its_block():
    read = run_examples("extending.md")["DIALECT"].typed_blocks["acme_call"]
    [part] = read({"type": "acme_call", "ref": "c1", "tool": "tide", "with": '{"a": 1}', "try": 2})
    assert part.to_dict() == call("c1", "tide", {"a": 1}, "acme_call", meta={"try": 2})


def test_the_example_emitter_reads_its_span():
    registry = Registry((*EMITTERS, run_examples("extending.md")["EMITTER"]))
    attributes = {"acme.step": "llm", "acme.engine": "m1", "acme.asked": '[{"role": "user", "content": "Hi"}]'}
    reading = read_span(Span("step", attributes, Scope("acme", "1", {}, {}), []), registry)
    assert (reading.source, reading.kind, reading.facts.request_model) == ("acme", "generation", "m1")
    assert [message.to_dict() for message in reading.messages("input")] == [sent("user", "Hi")]
