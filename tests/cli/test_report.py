import csv
import gzip
import io

import pytest

from spanform.calls import entering, files
from spanform.otlp.json import to_json
from tests.support import batches
from tests.support.calls import SUPPORT, TRACED_TWICE, chat, report_rows, run, saved
from tests.support.service import Service
from tests.support.spans import Sent

COLUMNS = (
    "calls,errors,input_tokens,cache_read_tokens,cache_write_tokens,output_tokens,reasoning_tokens,cost_usd,"
    "unpriced_calls,calls_without_usage,latency_p50_ms,latency_p95_ms,latency_p99_ms"
)
HOUR = 3600  # the spans' time 0 is 2026-09-21T14:13:20Z


def without_latency(rows):
    return [{key: value for key, value in row.items() if not key.startswith("latency")} for row in rows]


def pairs(rows, name, column="calls"):
    return {row[name]: row[column] for row in rows}


@pytest.mark.parametrize(
    "by", ["model", "request_model,provider,operation", "customer.id,app.feature,team", "user,session"]
)
def test_an_application_that_is_traced_twice_gives_the_same_rows(by):
    rows = without_latency(report_rows(SUPPORT, "--by", by))
    assert without_latency(report_rows(TRACED_TWICE, "--by", by)) == rows
    assert all(row[name] for row in rows for name in by.split(","))
    sums = [sum(row[name] for row in rows) for name in ("calls", "errors", "calls_without_usage")]
    assert sums == [16, 1, 1]


def test_the_totals_are_those_of_a_service_that_got_one_span_a_request():
    rows = report_rows(SUPPORT, TRACED_TWICE, "--by", "operation")
    with Service() as service:
        for request in batches.one_by_one(batches.placed_spans(SUPPORT, TRACED_TWICE)):
            service.export(request)
        for row in rows:

            def metric(name, row=row, **labels):
                return service.metric(f"spanform_genai_{name}_total", operation=row["operation"], **labels)

            live = {
                name: metric(name) for name in ("calls", "errors", "cost_usd", "unpriced_calls", "calls_without_usage")
            }
            live |= {f"{kind}_tokens": metric("tokens", type=kind) for kind in ("input", "output")}
            live |= {f"{kind}_tokens": metric("token_details", type=kind) for kind in ("cache_read", "reasoning")}
            assert {name: row[name] for name in live} == pytest.approx(live)
    assert pairs(rows, "operation") == {"chat": 30, "embeddings": 2}


def test_every_capture_gives_what_is_forwarded_raw_and_normalized(tmp_path):
    run("normalize", *batches.CAPTURES, "-o", tmp_path / "normalized")
    forwarded = batches.downstream([span for _, _, span in batches.placed_spans(tmp_path / "normalized")])
    for inputs in (batches.CAPTURES, [tmp_path / "normalized"]):
        rows = report_rows(*inputs, "--workers", 1)
        sums = [sum(row[name] or 0 for row in rows) for name in ("input_tokens", "output_tokens", "cost_usd")]
        assert sums == pytest.approx([forwarded["input"], forwarded["output"], forwarded["cost"]])


def test_raw_normalized_and_repeated_files_give_the_same_rows(tmp_path):
    normalized, by = tmp_path / "normalized", ("--by", "customer.id,model")
    run("normalize", TRACED_TWICE, "-o", normalized)
    expected = report_rows(TRACED_TWICE, *by)
    for inputs in ([normalized], [normalized, TRACED_TWICE], [TRACED_TWICE, normalized, TRACED_TWICE]):
        assert report_rows(*inputs, *by) == expected
    piped = run("report", "-", *by, input=gzip.compress(TRACED_TWICE.read_bytes()))
    assert piped.stdout == run("report", TRACED_TWICE, *by).stdout


def test_neither_order_nor_batches_nor_processes_change_the_rows(tmp_path, monkeypatch):
    expected = report_rows(TRACED_TWICE, "--by", "session,model")
    requests = batches.one_by_one(batches.placed_spans(TRACED_TWICE))
    (tmp_path / "spans").write_bytes(b"\n".join(map(to_json, reversed(requests))))
    monkeypatch.setattr(files, "_JOB_SIZE", 1)
    assert report_rows(tmp_path, "--by", "session,model", "--workers", 2) == expected
    monkeypatch.setattr(entering, "_BATCH", 1)
    assert without_latency(report_rows(tmp_path, "--by", "session,model", "--workers", 1)) == without_latency(expected)


def test_a_copy_with_rounded_times_is_the_same_span(tmp_path):
    exact, rounded = saved(tmp_path / "a", chat(start=1.0000009)), saved(tmp_path / "b", chat(start=1.000001))
    assert pairs(report_rows(exact, rounded), "model") == {"gpt-4o": 1}


def test_a_value_is_the_spans_else_the_nearest_ancestors_else_the_resources(tmp_path, monkeypatch):
    resource = {"team": "resource"}
    calls = saved(
        tmp_path / "calls",
        chat(1, attributes={"team": "own"}, id=11, parent=2, resource=resource),
        chat(2, id=12, parent=3, resource=resource),
        chat(3, id=13, parent=1, resource=resource),
        chat(4, id=14, parent=99, resource=resource),
        chat(5, id=15),
    )
    ancestors = Sent({"team": "root"}, id=1, end=9 * HOUR), Sent({"team": 7}, id=2, parent=1), Sent({}, id=3, parent=2)
    monkeypatch.setattr(entering, "_BATCH", 2)
    rows = report_rows(calls, saved(tmp_path / "later", *ancestors), "--by", "team")
    assert pairs(rows, "team", "input_tokens") == {"own": 1, "7": 2, "root": 3, "resource": 4, None: 5}


def test_configured_prices_apply_to_spans_that_were_normalized(tmp_path):
    raw = saved(tmp_path / "raw", chat(model="ours"), chat(), chat(model="gpt-4o-mini"))
    run("normalize", raw, "-o", tmp_path / "normalized")
    before = pairs(report_rows(tmp_path / "normalized"), "model", "cost_usd")
    assert before == {"gpt-4o": 0.0035, "gpt-4o-mini": 0.00021, "ours": None}
    (tmp_path / "c.yaml").write_text(
        "prices: [{model: ours, input: 1, output: 2}, {model: gpt-4o, input: 2, output: 0}]"
    )
    after = pairs(report_rows(tmp_path / "normalized", "-c", tmp_path / "c.yaml"), "model", "cost_usd")
    assert after == before | {"ours": 0.0012, "gpt-4o": 0.002}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", {"2026-09-21": 2, "2026-09-22": 1}),
        ("--timezone europe/oslo", {"2026-09-21": 1, "2026-09-22": 2}),
        ("--timezone=-05:00", {"2026-09-21": 3}),
        ("--until 2026-09-22", {"2026-09-21": 2}),
        ("--since 2026-09-22 --timezone +02:00", {"2026-09-22": 2}),
        ("--since 2026-09-21T14:13:20Z --until 2026-09-21T23:13:20", {"2026-09-21": 1}),
        ("--since 2026-10", {}),
    ],
)
def test_days_and_periods(tmp_path, options, expected):
    path = saved(tmp_path / "f", *(chat(start=hours * HOUR, end=hours * HOUR + 1) for hours in (0, 9, 10)))
    rows = report_rows(path, "--by", "Day", "--by", "month", *options.split())
    assert pairs(rows, "day") == expected
    assert all(row["month"] == "2026-09" for row in rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--since 01/02/2026", "--since: expected 2026-03"),
        ("--timezone Mars", "--timezone: expected a name"),
        ("--since 2026-03-01 --until 2026-03-01", "for one day, name the next"),
        ("--by calls", "the name of a column"),
    ],
)
def test_a_bad_option_is_named(options, message):
    result = run("report", SUPPORT, *options.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_csv_has_exact_figures_and_empty_cells(tmp_path):
    timed = [chat(attributes={"customer": "a,b"}, end=seconds) for seconds in range(1, 21)]
    path = saved(tmp_path / "f", chat(model="ours"), *timed)
    assert run("report", path, "--by", "customer", "--format", "csv").stdout.splitlines() == [
        f"customer,{COLUMNS}",
        '"a,b",20,0,20000,0,0,2000,0,0.07,0,0,10000,19000,20000',
        ",1,0,1000,0,0,100,0,,1,0,2000,2000,2000",
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", " =1", "\t1"])
def test_a_formula_stays_text(tmp_path, name):
    path = saved(tmp_path / "f", chat(attributes={"customer": name}))
    [row] = csv.DictReader(io.StringIO(run("report", path, "--by", "customer", "--format", "csv").stdout))
    assert (row["customer"], report_rows(path, "--by", "customer")[0]["customer"]) == ("'" + name, name)


def test_the_table_is_sorted_by_cost_and_marks_lower_bounds(tmp_path):
    answer = {"gen_ai.response.finish_reasons": ["stop"]}
    spans = chat(model="\x1b[2J\n"), chat(1000, 0), chat(0, attributes=answer), chat(50_000, 0, "gpt-4o-mini")
    lines = [" ".join(line.split()) for line in run("report", saved(tmp_path / "f", *spans)).stdout.splitlines()]
    latencies = " ".join(["2.00 s"] * 3)
    assert lines[1:5] == [
        f"gpt-4o-mini 1 0 50,000 0 0 0 0 $0.0075 0 0 {latencies} ███████▌ 75%",
        f"gpt-4o 2 0 ≥ 1,000 0 0 ≥ 0 0 ≥ $0.0025 0 1 {latencies} ██▌ 25%",
        rf"\u001b[2J\n 1 0 1,000 0 0 100 0 1 0 {latencies}",
        f"Total 4 0 ≥ 52,000 0 0 ≥ 100 0 ≥ $0.0100 1 1 {latencies}",
    ]
    assert "leaves out 1 call whose model" in lines[-2]


def test_values_are_redacted_like_labels(tmp_path):
    path = saved(tmp_path / "f", *(chat(attributes={"user.id": f"{name}@example.com"}) for name in ("ann", "bo")))
    (tmp_path / "c.yaml").write_text("redaction: {detectors: [email]}")
    assert pairs(report_rows(path, "--by", "user", "-c", tmp_path / "c.yaml"), "user") == {"[EMAIL]": 2}


def test_a_price_rule_that_matches_nothing_is_pointed_out(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "prices: [{model: acme-*, input: 1, output: 1}, {model: acne, input: 1, output: 1}]"
    )
    assert run("report", SUPPORT, "-c", tmp_path / "c.yaml").stderr.endswith("by the rule for acne\n")


def test_a_mistyped_attribute_is_pointed_out():
    assert run("report", SUPPORT, "--by", "custmer.id").stderr == "spanform: no call has a value for 'custmer.id'\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [("a,b\n1,2\n", "a CSV table"), ('{"resourceLogs":[{"scopeLogs":[{"logRecords":[{}]}]}]}', "only log records")],
)
@pytest.mark.parametrize("command", [["report"], ["normalize", "--format", "io"]])
def test_input_without_spans_is_an_error(tmp_path, content, message, command):
    (tmp_path / "f").write_text(content)
    result = run(*command, tmp_path / "f")
    assert (result.exit_code, len(result.stderr.splitlines()), message in result.stderr) == (1, 1, True)
