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

from spanform.doctor.findings import Finding
from spanform.jsontext import JsonObject
from spanform.view import exact, markup, parts, prose, text
from spanform.view.branches import Row
from spanform.view.changes import attribute_changes, event_changes, joined_records
from spanform.view.totals import spend_by, spend_entries
from spanform.view.traces import Trace
from spanform.view.words import matches

_STYLES: Final = ("theme.css", "layout.css", "lists.css", "span.css", "chat.css", "totals.css")
_SCRIPTS: Final = ("source.js", "pane.js", "lists.js", "span.js", "totals.js", "finder.js", "app.js", "keys.js")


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


def list_fragment(traces: Sequence[Trace], *, query: str | None = None, live: JsonObject | None = None) -> str:
    """Newest first. Without a query, the list carries the text that the page then searches by itself.

    `live` is what only the live page has to say about its list.
    """
    newest_first = sorted(traces, key=lambda trace: trace.start)[::-1]
    shown = [trace for trace in newest_first if not query or matches(query, trace.search_text)]
    overview = {
        "count": len(traces),
        "models": sorted({model for trace in traces for model in trace.models}),
        "services": sorted({service for trace in traces for service in trace.services}),
    }
    return _render("traces.html", traces=shown, overview=overview | (live or {}), searchable=query is None)


def trace_fragment(trace: Trace) -> str:
    return _render("trace.html", trace=trace, models=spend_by([trace], "model"))


def span_fragment(trace: Trace, row: Row) -> str:
    return _render(
        "span.html",
        trace=trace,
        span=row.span,
        transcript=trace.transcripts[row.span],
        error=trace.failures.get(row.span),
        attributes=attribute_changes(row.span),
        events=event_changes(row.span),
        records=joined_records(row.span),
    )


def findings_fragment(findings: Sequence[Finding]) -> str:
    return _render("findings.html", findings=findings)


def _all_fragments(traces: Sequence[Trace]) -> Iterator[tuple[str, Markup]]:
    yield "traces", Markup(list_fragment(traces))
    for trace in traces:
        yield f"traces/{trace.id}", Markup(trace_fragment(trace))
        for row in trace.rows:
            yield f"traces/{trace.id}/{row.address}", Markup(span_fragment(trace, row))


def _facts(trace: Trace) -> JsonObject:
    """What the page filters, sorts and adds up."""
    names = ("errors", "models", "services", "session", "duration")
    return {name: getattr(trace, name) for name in names} | {"spend": spend_entries(trace)}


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
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    for function in (
        *(text.count, text.dollars, text.duration, text.excerpt, text.moment, text.printable),
        *(text.cost_text, text.token_text, text.left_out),
        *(exact.as_text, exact.parse, exact.readable, parts.pieces, prose.markdown),
        *(markup.any_value, markup.code_text, markup.json_text, markup.plain_text),
    ):
        environment.filters[function.__name__] = function
    environment.filters |= {"number": "{:,}".format, "facts": _facts, "part_kind": lambda part: type(part).__name__}
    environment.tests |= {"link": markup.is_link, "billed": text.is_billed}
    return environment
