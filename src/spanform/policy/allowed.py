"""What is known not to be conversation. A GenAI span without content keeps this, and nothing else."""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache
from typing import Final

from spanform.emitters.precedence import EMITTERS
from spanform.jsontext import Json


@lru_cache(maxsize=256)
def matcher(globs: tuple[str, ...]) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, globs)) or "(?!)").match


def _keys(*globs: str) -> Callable[[str], object]:
    return matcher(tuple(" ".join(globs).split()))


# What ties spans together and is counted by. Users' patterns never touch these.
is_identifier: Final = _keys(
    "spanform.source spanform.warnings spanform.duplicate_of spanform.tool_calls",
    "gen_ai.operation.name gen_ai.provider.name gen_ai.system gen_ai.request.model gen_ai.response.model",
    "gen_ai.response.id gen_ai.response.finish_reasons gen_ai.tool.name gen_ai.tool.type gen_ai.tool.call.id",
    "gen_ai.usage.* gen_ai.aggregated_usage.* event.name",
    *(glob for emitter in EMITTERS for glob in emitter.identifier_keys),
    "*.tool_call_id *.tool_call.id *.tool_calls.?.id *.tool_calls.??.id",
)

# Named by the application's author, in any words.
_is_name: Final = _keys(
    "gen_ai.agent.name gen_ai.workflow.name gen_ai.prompt.name gen_ai.evaluation.name gen_ai.evaluation.score.label",
    *(glob for emitter in EMITTERS for glob in emitter.name_keys),
    "service.name error.type exception.type",
    "code.function code.function.name code.namespace code.filepath code.file.path rpc.* user_agent.original",
)

# The next two are wide, so they hold only for a value that is a single word. A sentence shows that they misfired.
_is_in_convention: Final = _keys(
    "gen_ai.request.* gen_ai.conversation.id gen_ai.agent.id",
    *(glob for emitter in EMITTERS for glob in emitter.setting_keys),
    "server.* client.* network.* net.* peer.service host.* cloud.* k8s.* container.* faas.* deployment.* service.*",
    "telemetry.* thread.* feature_flag.* db.system.name db.namespace db.collection.name db.operation.name",
    "messaging.destination.name http.method http.request.method http.route http.scheme url.scheme url.path",
)
_sounds_operational: Final = _keys(
    "id *.id *_id *Id *.type *_type *Type *:type *:subtype *.kind *.version *.status *_status *.status_code",
    "*.level *finish_reason *finishReason *.stop_reason model *.model *model_name *.provider *.system *.service_tier",
    "*_time *.timestamp",
)
_is_url: Final = _keys("url.full http.url http.target")
_is_prompt_setting: Final = _keys("*stop_sequences *stopSequences *.stop gen_ai.prompt.variable.*")

_WORD: Final = re.compile(r"""(?!\{|\[[\[{"'])[!-~]{0,256}""")  # compact JSON has no spaces either
_MAX_NAME: Final = 256
# A few words of code, such as `chat gpt-5` or `POST /v1/chat`, or a message template that was not filled in.
_CODE_NAME: Final = re.compile(
    r"(?:[\w.:/()<>{}\[\]#$+=*-]{1,128}(?: |\Z)){0,3}|[ -~]{0,64}\{[\w.]+[\[!:}][ -~]{0,64}", re.ASCII
)


def is_standard(key: str) -> bool:
    return bool(_is_name(key) or _is_in_convention(key))


def is_code_name(name: str) -> bool:
    """Some frameworks name a span after its task or log line."""
    return _CODE_NAME.fullmatch(name) is not None


def without_content(key: str, value: Json, spare: tuple[str, ...]) -> Json:
    """What stays of an attribute that is not known to hold content. None if nothing does."""
    if _is_prompt_setting(key):
        return None
    if isinstance(value, int | float) or key in spare:
        return value
    if _is_url(key) and isinstance(value, str):
        value = re.split("[?#]", value, maxsplit=1)[0]
    texts = value if isinstance(value, list) else [value]
    if not all(type(text) is str for text in texts):
        return None
    if is_identifier(key) or _is_name(key):
        return value if all(len(text) <= _MAX_NAME for text in texts) else None
    if _is_in_convention(key) or _sounds_operational(key) or _is_url(key) or matcher(spare)(key):
        return value if all(_WORD.fullmatch(text) for text in texts) else None
    return None
