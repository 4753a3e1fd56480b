"""Why a model stopped, in one vocabulary."""

from typing import Final

from spanform.dialects import DIALECTS
from spanform.jsontext import Json
from spanform.model import FinishReason, FinishType


def _fold(word: str) -> str:
    return word.rpartition(".")[2].lower().replace("_", "").replace("-", "")


_TYPES: Final[dict[str, FinishType]] = {
    spelling: kind
    for dialect in DIALECTS
    for kind, words in dialect.finish_reasons.items()
    for word in words
    for spelling in (word, _fold(word))
}


def finish_reason(raw: Json) -> FinishReason | None:
    if raw is None or raw == "":
        return None
    if not isinstance(raw, str):
        return FinishReason("unknown", raw)
    return FinishReason(_TYPES.get(raw) or _TYPES.get(_fold(raw), "unknown"), raw)
