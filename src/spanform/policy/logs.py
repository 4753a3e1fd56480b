"""The policy for log records."""

import re
from typing import Final

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.logs.v1.logs_pb2 import SEVERITY_NUMBER_ERROR, LogRecord

from spanform.emitters.precedence import EMITTERS
from spanform.jsontext import JsonObject, dumps, to_text
from spanform.otlp.values import any_value, plain
from spanform.policy import trees
from spanform.policy.allowed import without_content
from spanform.policy.attributes import AttributeRules
from spanform.policy.envelopes import restrict_envelope
from spanform.policy.markers import SAMPLED_OUT, WITHHELD
from spanform.policy.pairs import get
from spanform.policy.sampling import Sampler
from spanform.reading import is_content_event

# Their ordinary log lines quote prompts, requests and tool arguments, mostly at debug level.
_LLM_LIBRARIES: Final = tuple(prefix for emitter in EMITTERS for prefix in emitter.loggers)
# An application's line that prints a request or a history, as JSON or as a repr.
_CONVERSATION: Final = re.compile(
    r"""\brole\\*["']?\s*[:=]\s*\\*["']?(?:user|assistant|system|developer|tool|model)\b|\b(?:Human|AI)Message\("""
)


def restrict_logs(request: ExportLogsServiceRequest, rules: AttributeRules) -> None:
    sampler = Sampler(rules.policy.sampling) if rules.policy.sampling else None
    for resource in request.resource_logs:
        restrict_envelope(resource.resource, rules)
        for scope in resource.scope_logs:
            from_llm_library = scope.scope.name.lower().startswith(_LLM_LIBRARIES)
            restrict_envelope(scope.scope, rules)
            for record in scope.log_records:
                try:
                    _restrict(record, rules, sampler, from_llm_library)
                except Exception:  # whatever went wrong, the content has not been checked
                    del record.attributes[:]
                    record.ClearField("body")
                    rules.warnings = {WITHHELD}
                rules.write_warnings(record.attributes)


def _restrict(record: LogRecord, rules: AttributeRules, sampler: Sampler | None, from_llm_library: bool) -> None:
    name = record.event_name or str(get(record.attributes, "event.name"))
    has_failed = record.severity_number >= SEVERITY_NUMBER_ERROR
    is_sampled_out = (
        sampler is not None and not has_failed and not sampler.keeps_record(record.trace_id, record.attributes)
    )
    remove_content = rules.policy.no_content or is_sampled_out
    genai = (
        from_llm_library
        or name.startswith("gen_ai.")
        or is_content_event(name)
        or rules.has_genai_content(record.attributes)
        or any(pair.key in ("gen_ai.system", "gen_ai.provider.name") for pair in record.attributes)
    )
    if genai:
        rules.drop_listed(record.attributes)
        rules.restrict_all(record.attributes)
        if remove_content or (rules.redactor and name == "gen_ai.choice" and _is_stream_chunk(record)):
            rules.remove_content(record.attributes)
            _remove_body(record)
            rules.warnings.clear()  # what was shortened has gone
        if is_sampled_out:
            rules.warnings.add(SAMPLED_OUT)
    else:
        if remove_content:
            _remove_printed_content(record, rules)
        rules.restrict_ordinary(record.attributes)
    # Any line may print a prompt, but only GenAI content has size limits.
    (rules if genai else rules.redaction_only).restrict("", record.body, is_content=True)
    record.event_name = rules.redacted(record.event_name)


def _remove_printed_content(record: LogRecord, rules: AttributeRules) -> None:
    """Prose is what a log is for, so the body of the application's own line goes only if it is plainly content."""
    rules.remove_ordinary_content(record.attributes)
    if _CONVERSATION.search(to_text(plain(record.body))):
        record.ClearField("body")


def _fields(record: LogRecord) -> JsonObject:
    body = plain(record.body)
    fields = trees.parse(body) or body
    return fields if isinstance(fields, dict) else {}


def _is_stream_chunk(record: LogRecord) -> bool:
    """Gemini's instrumentation logs each chunk as a choice. An address can be spread over several requests."""
    choice = _fields(record)
    return "content" in choice and bool(choice.get("index") or not choice.get("finish_reason"))


def _remove_body(record: LogRecord) -> None:
    fields = _fields(record)
    kept = {
        key: fields[key] for key in ("index", "finish_reason") if without_content(key, fields.get(key), ()) is not None
    }
    if not kept:
        record.ClearField("body")
    else:
        record.body.CopyFrom(any_value(dumps(kept).decode() if record.body.HasField("string_value") else kept))
