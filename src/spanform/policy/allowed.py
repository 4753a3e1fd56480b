"""What is known not to be conversation. A GenAI span without content keeps this, and nothing else."""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache
from typing import Final

from spanform.emitters.precedence import EMITTERS
from spanform.jsontext import Json, dumps
from spanform.policy.key_meanings import by_key, meaning_of
from spanform.policy.trees import parse


@lru_cache(maxsize=256)
def matcher(globs: tuple[str, ...]) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, globs)) or "(?!)").match


def _keys(*globs: str) -> Callable[[str], object]:
    return by_key(matcher(tuple(" ".join(globs).split())))


_INFRASTRUCTURE: Final = "host os cloud k8s container faas deployment telemetry process.runtime process.executable"

# Backends file everything under these, whatever they look like: Celery names a worker `celery@db.example.com`.
names_a_service: Final = _keys(
    "service.name service.namespace service.instance.id service.version peer.service celery.hostname"
)

# What ties spans together and is counted by. Users' patterns never touch these.
is_identifier: Final = _keys(
    "spanform.source spanform.warnings spanform.duplicate_of spanform.tool_calls spanform.content_draw",
    "gen_ai.operation.name gen_ai.provider.name gen_ai.system gen_ai.request.model gen_ai.response.model",
    "gen_ai.response.id gen_ai.response.finish_reasons gen_ai.tool.name gen_ai.tool.type gen_ai.tool.call.id",
    "spanform.conventions spanform.kind spanform.input.from spanform.output.from",
    "spanform.cost_source spanform.billing",
    "gen_ai.usage.* gen_ai.aggregated_usage.* gen_ai.cost.* event.name",
    *(glob for emitter in EMITTERS for glob in (*emitter.identifier_keys, *emitter.kind_keys)),
    "*.tool_call_id *.tool_call.id *.tool_calls.?.id *.tool_calls.??.id",
    "*trace_id *trace.id *traceId *span_id *span.id *spanId *traceparent server.address",
    *(f"{space}.*{end}" for space in _INFRASTRUCTURE.split() for end in ("name", "id", "version")),
)

# Named by the application's author, in any words.
_is_name: Final = _keys(
    "gen_ai.agent.name gen_ai.workflow.name gen_ai.prompt.name gen_ai.evaluation.name gen_ai.evaluation.score.label",
    *(glob for emitter in EMITTERS for glob in emitter.name_keys),
    "error.type exception.type",
    "code.function code.function.name code.namespace code.filepath code.file.path user_agent.original http.user_agent",
    "rpc.system rpc.system.name rpc.service rpc.method",
)

# The conventions' keys for where and how something ran.
_is_in_convention: Final = _keys(
    "server.address server.port client.address client.port thread.id thread.name process.pid code.lineno",
    "os.description process.runtime.description faas.document.* feature_flag.result.* cicd.*.result http.status_text",
    "db.system db.system.name db.name db.namespace db.collection.name db.operation db.operation.name db.query.summary",
    "db.response.status_code db.response.returned_rows",
    "messaging.system messaging.destination.name messaging.operation*",
    "http.method http.request.method http.route http.scheme http.flavor http.host url.scheme url.template url.port",
    "http.status_code http.response.status_code http.request.body.size http.response.body.size rpc.grpc.status_code",
)
# An application may write anything here, such as `cloud.ai.prompt`.
_is_under_convention: Final = _keys(*(f"{space}.*" for space in f"{_INFRASTRUCTURE} network net feature_flag".split()))
# The next two are wide, so they hold only for a value that is a single word. A sentence shows that they misfired.
_is_setting: Final = _keys(
    "gen_ai.request.* gen_ai.conversation.id gen_ai.agent.id gen_ai.output.type gen_ai.prompt.version",
    *(glob for emitter in EMITTERS for glob in emitter.setting_keys),
)
_sounds_operational: Final = _keys(
    "id *.id *_id *Id *.type *_type *Type *:type *:subtype *.kind *.version *.status *_status *.status_code",
    "*.level *finish_reason *finishReason *.stop_reason model *.model *model_name *.provider *.system *.service_tier",
    "*_time *.timestamp",
)
_is_url: Final = _keys("url.full http.url")
_is_prompt_setting: Final = _keys(
    "*stop_sequences *stopSequences *.stop gen_ai.prompt.variable.*",
    *(f"gen_ai.request.{name}" for name in ("prompt", "input", "suffix", "instructions")),
)
_is_error_type: Final = _keys("error.type exception.type")
holds_parameters: Final = _keys("*.invocation_parameters *.model.parameters")
_is_named_setting: Final = _keys("model reasoning_effort reasoning.level service_tier encoding_format")
_FIGURES_KEY: Final = re.compile(r"(?i)usage|tokens|token_?count|cost")

_WORD: Final = re.compile(r"""(?!\{|\[[\[{"']|.*://)[!-~]{0,256}""")  # compact JSON has no spaces either
_FIGURE_NAME: Final = re.compile(r"[\w.-]{1,64}", re.ASCII)
_ADDRESS: Final = re.compile(r"(?:@|%40)[^\s@.]{1,255}\.(?:[^\s@.]{1,63}\.){0,8}[^\W\d_]{2}|\A\+\d{8,15}\Z")
_URL: Final = re.compile(r"([a-zA-Z][\w+.-]{0,20}://)(?:[^/?#]*@)?([\w.-]*|\[[0-9a-fA-F:]+\])(:\d{1,5})?(?:[/?#]|\Z)")
_MAX_NAME: Final = 256


@by_key
def is_operational(key: str) -> bool:
    """Whether the conventions have this key for something that nobody said."""
    if _is_under_convention(key) and meaning_of(key) == "other":
        return not key.endswith(("command", "command_line"))
    return bool(_is_in_convention(key) or _is_name(key) or names_a_service(key))


def is_standard(key: str) -> bool:
    return bool(is_operational(key) or _is_setting(key))


@by_key
def holds_figures(key: str) -> bool:
    return _FIGURES_KEY.search(key) is not None


def origin_of(url: str) -> str | None:
    """The scheme, host and port: a password, a path and a query may each hold what the user asked for."""
    found = _URL.match(url)
    return "".join(found.groups("")) if found else None


def without_content(key: str, value: Json, spare: tuple[str, ...], is_name: bool = False) -> Json:
    """What stays of an attribute that is not known to hold content. None if nothing does."""
    if _is_prompt_setting(key):
        return None
    if key in spare or isinstance(value, bool):
        return value
    is_known = is_name or is_identifier(key) or _is_name(key) or names_a_service(key)
    is_allowed = is_known or is_standard(key) or matcher(spare)(key)
    if not is_allowed and meaning_of(key) == "content":
        return None
    if isinstance(value, int | float) or (holds_figures(key) and _is_figures(value)):
        return value
    if _is_error_type(key) and str(value).count(" ") > 2:
        return "_OTHER"  # some libraries write the message here
    if _is_url(key):
        return origin_of(value) if type(value) is str else None
    texts = value if isinstance(value, list) else [value]
    if not all(type(text) is str and len(text) <= _MAX_NAME for text in texts):
        return None
    if not names_a_service(key) and any(map(_ADDRESS.search, texts)):
        return None
    return (
        value if is_known or ((is_allowed or _sounds_operational(key)) and all(map(_WORD.fullmatch, texts))) else None
    )


def without_prompt_settings(value: Json) -> Json:
    """Backends take a request's parameters as one JSON object, which may also hold tools, a user or a prediction."""
    fields = parse(value)
    if not isinstance(fields, dict):
        return None
    kept = {
        name: setting
        for name, setting in fields.items()
        if _FIGURE_NAME.fullmatch(name)
        and (isinstance(setting, int | float) or (_is_named_setting(name) and _FIGURE_NAME.fullmatch(str(setting))))
    }
    return value if kept == fields else dumps(kept).decode() if kept else None


def _is_figures(value: Json) -> bool:
    """Backends take their counts and cost as one JSON object."""
    fields = parse(value) if type(value) is str else value
    return isinstance(fields, dict) and all(
        _FIGURE_NAME.fullmatch(name) and (isinstance(figure, int | float | None) or _is_figures(figure))
        for name, figure in fields.items()
    )
