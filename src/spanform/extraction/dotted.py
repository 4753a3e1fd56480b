"""Rebuilding nested values from dotted keys, such as `llm.input_messages.0.message.role`."""

from typing import Final

from spanform.jsontext import Json, JsonObject, decode
from spanform.normalizer.blocks import is_block_type, known_block

_MAX_SEGMENTS: Final = 32

# A key's last segment leads to the key itself, and any other to the next level.
_Tree = dict[str, "_Tree | str"]


def rebuild(attributes: JsonObject, keys: list[str], prefix: str) -> tuple[Json, list[str]]:
    """The value that the keys spell out after the prefix, and the keys that went into it.

    An index only orders its item, so memory follows the number of keys and never the size of an index.
    """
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
    used: list[str] = []
    return (_value(tree, attributes, used) if tree else None), used


def _value(tree: _Tree, attributes: JsonObject, used: list[str]) -> Json:
    indices = [name for name in tree if name.isdigit() and name.isascii()]
    fields: JsonObject = {}
    for name in sorted(indices, key=_numerically) if indices else tree:
        child = tree[name]
        if isinstance(child, dict):
            fields[name] = _value(child, attributes, used)
        else:
            used.append(child)
            fields[name] = _single_encoded(attributes[child]) if name == "arguments" else attributes[child]
    return list(fields.values()) if indices else fields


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
