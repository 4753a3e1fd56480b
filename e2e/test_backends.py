"""The corpus goes to the real Phoenix and the real MLflow, directly and through the recipes of deploy/exporters."""

import pytest
from playwright.sync_api import expect, sync_playwright

from e2e.backends import comparison
from e2e.backends.mlflow import Mlflow
from e2e.backends.phoenix import Phoenix
from e2e.programs import ROOT
from e2e.tools import on_path
from tests.support.shown import CAPTURES, facts, model_calls, scenario_of, sent_spans, texts_of

FOR_THE_PAGES = next(capture for capture in CAPTURES if capture.stem == "aisdk5-anthropic.weather")


@pytest.fixture(scope="module", params=[Phoenix, Mlflow])
def backend(request, tmp_path_factory):
    with request.param.server(tmp_path_factory.mktemp("backend")) as server:
        yield request.param(f"http://{server.address}")


@pytest.fixture(scope="module")
def direct(backend):
    return comparison.sent_directly(backend, mark=1)


@pytest.fixture(scope="module")
def through(backend):
    return comparison.sent_through(backend, mark=2)


def test_no_span_shows_less(direct, through):
    lost = {}
    for path in CAPTURES + comparison.RETRIEVALS:
        texts = texts_of(path) if path in CAPTURES else ()
        for span in sent_spans(path):
            if missing := facts(direct.spans[span], texts) - facts(through.spans[span], texts):
                lost[path.stem, span] = missing

    assert not lost


@pytest.mark.parametrize("row", comparison.ROWS)
def test_it_shows_all_that_the_exports_hold(through, row):
    cases = comparison.figures(through)[row]

    assert cases and [name for name, is_right in cases.items() if not is_right] == []


def test_the_documented_figures_are_reached(backend, direct, through):
    """The corpus grows, so the shares are compared. `python -m e2e.backends` prints the table anew."""
    page, column = (ROOT / "docs" / "backends.md").read_text(), 2 if isinstance(backend, Phoenix) else 4
    for row, label in comparison.ROWS.items():
        cells = next(line for line in page.splitlines() if line.startswith(f"| {label} |")).split("|")[2:]
        for stored, cell in ((direct, cells[column - 1]), (through, cells[column])):
            cases = comparison.figures(stored)[row]
            assert sum(cases.values()) / len(cases) == pytest.approx(int(cell) / int(cells[0]), abs=0.1), label


def test_its_pages_show_the_question_the_answer_and_the_calls(backend, through, start):
    scenario = scenario_of(FOR_THE_PAGES)[1]
    question, answer = scenario["user"], scenario["steps"][-1]["text"]
    call = model_calls(FOR_THE_PAGES)[-1].span
    browser = start(sync_playwright()).chromium.launch(executable_path=on_path("chromium"))
    page = browser.new_page(viewport={"width": 2400, "height": 1600})
    page.route(lambda url: not url.startswith(backend.url), lambda route: route.abort())

    page.goto(backend.list_url(through.project))
    rows = page.get_by_role("row", include_hidden=True)  # MLflow's tip for newcomers hides them from that query
    expect(rows.filter(has_text=question[:30]).filter(has_text=answer[:30]).first).to_be_visible(timeout=90_000)

    name = sent_spans(FOR_THE_PAGES)[call]["frame"][2]
    backend.open_span(page, through.project, through.spans[call].trace, comparison.marked_id(call, 2), name)
    for text in (scenario["system"], scenario["steps"][0]["calls"][0]["result"], "get_weather"):
        expect(page.get_by_text(text).locator("visible=true").first).to_be_visible(timeout=90_000)
