"""A span's keys, sorted by what their names suggest."""

from typing import Final

from spanform import names
from spanform.emitters.by_shape.names import AI_WORDS, KeyName, name_of
from spanform.emitters.core.dotted import Outline
from spanform.emitters.core.keys import Keys
from spanform.emitters.openinference import TOKEN_COUNT

# Other emitters read these, but they say nothing of the span's kind until their values are looked at.
_SHARED: Final = ("input", "output", "prompt", "input.value", "output.value")
_ANCHORS: Final = ("count", "usage", "type", "tool_name")
_MAX_NAMES: Final = 16  # with one meaning


class Survey:
    def __init__(self, keys: Keys, _: str) -> None:
        found = [name for key in (*keys.unknown, *filter(keys.has, _SHARED)) if (name := name_of(key)) is not None]
        self.is_genai = keys.has("gen_ai.*")
        self.has_counts = keys.has(f"{names.USAGE}*") or keys.has(f"{TOKEN_COUNT}*")
        # Any program has an `app.input` or a `car.model`. Each counts only if its family has something else too.
        self.anchored = AI_WORDS | {name.family for name in found if name.meaning in _ANCHORS}
        families = self.anchored | {name.family for name in found if name.meaning in ("input", "output")} | {""}
        has_model = keys.has(names.REQUEST_MODEL) or keys.has(names.RESPONSE_MODEL)
        self._named: dict[str, list[KeyName]] = {}
        lists: dict[str, list[str]] = {}
        for name in found:
            is_standard = name.meaning == "parameter" and name.key.startswith(names.REQUEST)
            if name.family not in families or is_standard or (name.meaning == "model" and has_model):
                continue
            if name.list_prefix not in lists and len(same := self._named.setdefault(name.meaning, [])) < _MAX_NAMES:
                same.append(name)
            if name.list_prefix:
                lists.setdefault(name.list_prefix, []).append(name.key)
        self.anchored |= {name.family for name in self.named("model")}
        self.outlines = {prefix: Outline(members, prefix) for prefix, members in lists.items()}

    def named(self, meaning: str) -> list[KeyName]:
        """A list has one name, that of its first key."""
        return self._named.get(meaning, [])

    def unread(self, meaning: str) -> list[str]:
        return [name.key for name in self.named(meaning) if not is_shared(name)]


def survey_of(keys: Keys) -> Survey:
    return keys.derive(Survey)


def is_shared(name: KeyName) -> bool:
    return name.key in _SHARED
