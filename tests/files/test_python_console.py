import io

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import ConsoleLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from spanform.otlp.values import attributes, plain
from tests.support.trace_files import outline, read_back, spans_of

NOON = 1_790_000_000_250_000_000


def tracer_printing_to(out):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
    return provider.get_tracer("app")


def test_printed_spans_are_those_that_otlp_would_have_sent(tmp_path):
    tracer = tracer_printing_to(out := io.StringIO())
    remote = trace.SpanContext(7, 8, True, trace.TraceFlags(1), trace.TraceState([("vendor", "a"), ("b", "c")]))
    values = {"text": 'Zürich "}\n{"', "count": 5, "share": 1.0, "flag": True, "list": ["a", "b"]}
    root = tracer.start_span("root", start_time=NOON)
    under_remote = trace.set_span_in_context(trace.NonRecordingSpan(remote))
    links = [trace.Link(root.get_span_context(), {"why": "retry"})]
    call = tracer.start_span("chat", under_remote, trace.SpanKind.CLIENT, values, links, NOON)
    call.add_event("first chunk", {"index": 0}, NOON)
    call.set_status(trace.StatusCode.ERROR, "429")
    for span in (call, root):
        span.end(NOON + 10**9)

    [sent] = encode_spans([call, root]).resource_spans
    for holder in (*sent.scope_spans[0].spans, *sent.scope_spans[0].spans[0].links):
        holder.ClearField("flags")  # not printed
    found = read_back(tmp_path, out.getvalue())
    assert spans_of(found) == list(sent.scope_spans[0].spans)
    assert found[0].request.resource_spans[0].resource == sent.resource


def test_what_the_program_prints_in_between_costs_no_span(tmp_path):
    tracer = tracer_printing_to(out := io.StringIO())
    for chatter in ("[INFO] starting {", '{"level": "info"}', "{'answer': '{'"):
        print(chatter, file=out)
        tracer.start_span("step").end()
    assert [name for _, name in outline(read_back(tmp_path, out.getvalue()))] == [None, "step"] * 3


def test_printed_log_records_name_their_span(tmp_path):
    tracer = tracer_printing_to(out := io.StringIO())
    logs = LoggerProvider(shutdown_on_exit=False)
    logs.add_log_record_processor(SimpleLogRecordProcessor(ConsoleLogRecordExporter(out=out)))
    with tracer.start_as_current_span("chat"):
        logs.get_logger("client").emit(event_name="gen_ai.user.message", body={"content": "Hi"}, attributes={"a": 1})
    logged, traced = read_back(tmp_path, out.getvalue())
    [scope], [span] = logged.request.resource_logs[0].scope_logs, spans_of([traced])
    [record] = scope.log_records
    assert (scope.scope.name, record.trace_id, record.span_id) == ("client", span.trace_id, span.span_id)
    assert (record.event_name, plain(record.body)) == ("gen_ai.user.message", {"content": "Hi"})
    assert attributes(record.attributes) == {"a": 1}
