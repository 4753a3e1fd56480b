"""Rebuilding nested values from dotted keys, such as `llm.input_messages.0.message.role`."""

from typing import Final

from spanform.dialects.core.blocks import is_block_type, known_block
from spanform.emitters.core.keys import Keys
from spanform.jsontext import Json, JsonObject, decode

_MAX_SEGMENTS: Final = 32

# A key's last segment leads to the key itself, and any other to the next level.
_Tree = dict[str, "_Tree | str"]


class Outline:
    """The shape that some keys spell out after a prefix.

    An index only orders its item, so memory follows the number of keys and never the size of an index.
    """

    def __init__(self, keys: list[str], prefix: str) -> None:
        tree: _Tree = {}
        for key in keys:
            path = key[len(prefix) :].split(".", _MAX_SEGMENTS)
            if len(path) > _MAX_SEGMENTS:
                continue
            last = path.pop()
            level = tree
            for segment in path:
                child = level.get(segment)
                if not isinstance(child, dict):  # a key that is also the parent of others gives way to them
                    child = level[segment] = {}
                level = child
            level.setdefault(last, key)
        self.keys: list[str] = []  # those that have a place in it
        self._shape = self._shape_of(tree)

    def _shape_of(self, tree: "_Tree | str") -> Json:
        if isinstance(tree, str):
            self.keys.append(tree)
            return tree
        if indices := [name for name in tree if name.isdigit() and name.isascii()]:
            return [self._shape_of(tree[name]) for name in sorted(indices, key=_numerically)]
        return {name: self._shape_of(child) for name, child in tree.items()}

    def fill(self, attributes: JsonObject) -> Json:
        return _fill(self._shape, attributes) if self.keys else None


def outline_under(keys: Keys, prefix: str) -> Outline:
    return Outline(keys.under(prefix), prefix)


def rebuild(attributes: JsonObject, keys: list[str], prefix: str) -> tuple[Json, list[str]]:
    """The value that the keys spell out after the prefix, and the keys that went into it."""
    outline = Outline(keys, prefix)
    return outline.fill(attributes), outline.keys


def _fill(shape: Json, attributes: JsonObject) -> Json:
    if isinstance(shape, list):
        return [attributes[item] if isinstance(item, str) else _fill(item, attributes) for item in shape]
    fields: JsonObject = {}
    for name, item in shape.items():
        if not isinstance(item, str):
            fields[name] = _fill(item, attributes)
        else:
            fields[name] = _single_encoded(attributes[item]) if name == "arguments" else attributes[item]
    return fields


def _numerically(digits: str) -> tuple[int, str]:
    digits = digits.lstrip("0")
    return len(digits), digits


def _single_encoded(arguments: Json) -> Json:
    return decode(arguments) if isinstance(arguments, str) and arguments.startswith('"') else arguments


def block_list(value: Json) -> Json:
    """Attributes are flat, so emitters write a list of content blocks as JSON text. Any other text stays text."""
    if not isinstance(value, str) or not value.startswith("["):
        return value
    blocks = decode(value)
    return blocks if isinstance(blocks, list) and blocks and all(map(_is_block, blocks)) else value


def _is_block(item: Json) -> bool:
    return isinstance(item, dict) and (is_block_type(item.get("type")) or known_block(item) is not None)
