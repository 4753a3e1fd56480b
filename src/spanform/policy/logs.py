"""The policy for log records."""

from typing import Final

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from spanform.emitters.precedence import EMITTERS
from spanform.jsontext import JsonObject, dumps
from spanform.policy import trees
from spanform.policy.allowed import without_content
from spanform.policy.attributes import AttributeRules, get
from spanform.policy.markers import WITHHELD
from spanform.policy.settings import Policy
from spanform.reading import is_content_event
from spanform.reading.registry import Registry

# Their ordinary log lines quote prompts, requests and tool arguments, mostly at debug level.
_LLM_LIBRARIES: Final = tuple(prefix for emitter in EMITTERS for prefix in emitter.loggers)


def restrict_logs(request: ExportLogsServiceRequest, policy: Policy, registry: Registry) -> None:
    rules = AttributeRules(policy, registry)
    for resource in request.resource_logs:
        for scope in resource.scope_logs:
            from_llm_library = scope.scope.name.lower().startswith(_LLM_LIBRARIES)
            for record in scope.log_records:
                try:
                    _restrict(record, rules, from_llm_library)
                except Exception:  # whatever went wrong, the content has not been checked
                    del record.attributes[:]
                    record.ClearField("body")
                    rules.warnings = {WITHHELD}
                rules.write_warnings(record.attributes)


def _restrict(record: LogRecord, rules: AttributeRules, from_llm_library: bool) -> None:
    name = record.event_name or str(get(record.attributes, "event.name"))
    genai = (
        from_llm_library
        or name.startswith("gen_ai.")
        or is_content_event(name)
        or rules.has_genai_content(record.attributes)
        or any(pair.key in ("gen_ai.system", "gen_ai.provider.name") for pair in record.attributes)
    )
    if not genai:
        rules.restrict_ordinary(record.attributes)
        rules = rules.redaction_only  # any line may print a prompt, but only GenAI content has size limits
    else:
        rules.drop_listed(record.attributes)
        if rules.policy.no_content or (rules.redactor and name == "gen_ai.choice" and _is_stream_chunk(record)):
            rules.remove_content(record.attributes)
            _remove_body(record)
    rules.restrict_all(record.attributes)
    rules.restrict("", record.body, is_content=True)
    record.event_name = rules.redacted(record.event_name)


def _fields(record: LogRecord) -> JsonObject:
    body = trees.read(record.body)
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
        record.body.CopyFrom(trees.write(dumps(kept).decode() if record.body.HasField("string_value") else kept))
