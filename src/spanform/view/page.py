"""The web page: a shell with the styles and scripts, and the fragments of HTML that they show.

A saved page carries every fragment in a `<template>`. The live page asks the service for them by the same names.
"""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Final

import jinja2
from markupsafe import Markup

from spanform.jsontext import decode, to_text
from spanform.ledger.spend import total
from spanform.view import markup, text
from spanform.view.changes import attribute_changes, event_changes
from spanform.view.traces import Row, Trace, spend_by_model
from spanform.view.transcript import Media, Structured

_STYLES: Final = ("theme.css", "layout.css", "lists.css", "span.css", "chat.css")
_SCRIPTS: Final = ("source.js", "lists.js", "span.js", "app.js", "keys.js")


def saved_page(traces: Sequence[Trace], title: str) -> Iterator[str]:
    """One self-contained document, in pieces."""
    shell = _environment().get_template("page.html")
    return shell.generate(_shell(live=False), title=text.printable(title), fragments=_all_fragments(traces))


def live_page(send_examples: str, sdk_setup: str) -> str:
    """While it is empty, it shows these two shell lines."""
    return _render("page.html", **_shell(live=True), title="live", send_examples=send_examples, sdk_setup=sdk_setup)


def content_security_policy(*, live: bool) -> str:
    """Allows our own script and styles, and inline media. The live page may also ask its own service."""
    return (
        f"default-src 'none'; script-src {_digest(_bundle(_SCRIPTS))}; style-src {_digest(_bundle(_STYLES))}; "
        "img-src data:; media-src data:; base-uri 'none'; form-action 'none'"
    ) + ("; connect-src 'self'" if live else "")


def list_fragment(traces: Sequence[Trace], *, query: str | None = None) -> str:
    """Newest first. Without a query, the list carries the text that the page then searches by itself."""
    words = (query or "").lower().split()
    shown = [trace for trace in reversed(traces) if all(word in trace.search_text for word in words)]
    spend = total(trace.spend for trace in traces)
    return _render("traces.html", traces=shown, all=len(traces), spend=spend, searchable=query is None)


def totals_fragment(traces: Sequence[Trace]) -> str:
    spend = total(trace.spend for trace in traces)
    return _render("totals.html", traces=traces, spend=spend, models=spend_by_model(traces))


def trace_fragment(trace: Trace) -> str:
    return _render("trace.html", trace=trace, models=spend_by_model([trace]))


def span_fragment(trace: Trace, row: Row) -> str:
    return _render(
        "span.html",
        trace=trace,
        span=row.span,
        turns=trace.turns[row.span],
        attributes=attribute_changes(row.span),
        events=event_changes(row.span),
    )


def _all_fragments(traces: Sequence[Trace]) -> Iterator[tuple[str, Markup]]:
    yield "traces", Markup(list_fragment(traces))
    yield "totals", Markup(totals_fragment(traces))
    for trace in traces:
        yield f"traces/{trace.id}", Markup(trace_fragment(trace))
        for row in trace.rows:
            yield f"traces/{trace.id}/{row.address}", Markup(span_fragment(trace, row))


def _shell(*, live: bool) -> dict[str, object]:
    policy = content_security_policy(live=live)
    return {"live": live, "policy": policy, "styles": _bundle(_STYLES), "script": _bundle(_SCRIPTS)}


@cache
def _bundle(names: tuple[str, ...]) -> Markup:
    return Markup("\n".join((files("spanform.view") / "assets" / name).read_text("utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _render(template: str, **context: object) -> str:
    return text.printable(_environment().get_template(template).render(context))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("spanform.view"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    for function in (text.count, text.dollars, text.duration, text.excerpt, text.moment, decode, to_text):
        environment.filters[function.__name__] = function
    environment.filters |= {
        "number": "{:,}".format,
        "markdown": markup.markdown,
        "plain_text": markup.plain_text,
        "json_text": markup.json_text,
    }
    environment.tests |= {
        "link": markup.is_link,
        "media": lambda piece: isinstance(piece, Media),
        "structured": lambda piece: isinstance(piece, Structured),
    }
    return environment
