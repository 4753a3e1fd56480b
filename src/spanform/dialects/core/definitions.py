"""Tool definitions, gathered from every carrier and merged by name."""

from typing import Final

from spanform.dialects import DIALECTS
from spanform.dialects.core.fields import Fields, is_empty, string
from spanform.dialects.core.loose import revived
from spanform.jsontext import Json, JsonObject, decode, exact_text
from spanform.memo import Memo, footprint, is_remembering
from spanform.model import ToolDefinition

_UNWRAPPERS: Final = [entry for dialect in DIALECTS for entry in dialect.definition_unwrappers.items()]
_ATTRIBUTE_TOOLS: Final = [dialect.attribute_tools for dialect in DIALECTS if dialect.attribute_tools]
TOOL_ATTRIBUTES: Final = tuple(prefix for dialect in DIALECTS for prefix in dialect.tool_attributes)
_SCHEMA_FIELDS: Final = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parameters_json_schema",
    "parametersJsonSchema",
    "format",
)
# An application offers the same tools with every call.
_CARRIERS: Final[Memo[tuple[bool, list[ToolDefinition]]]] = Memo(16 * 1024 * 1024)


class Toolbox:
    """The first definition of a name keeps its position, and for each field the first value wins."""

    def __init__(self) -> None:
        self._by_name: dict[str, ToolDefinition] = {}

    def definitions(self) -> list[ToolDefinition]:
        return list(self._by_name.values())

    def add(self, carrier: Json) -> bool:
        """Read a list of definitions, one definition, or a map by name. True if all of it was understood."""
        if not carrier or not is_remembering() or (text := exact_text(carrier)) is None:
            return self._read(carrier)
        if (known := _CARRIERS.get(text)) is None:
            alone = Toolbox()
            known = alone._read(carrier), alone.definitions()
            _CARRIERS.put(text, known, footprint(text.decode()))
        for definition in known[1]:
            self.merge(definition)
        return known[0]

    def _read(self, carrier: Json) -> bool:
        carrier = revived(carrier)
        if isinstance(carrier, dict):
            carrier = _map_entries(carrier) or [carrier]
        if not isinstance(carrier, list):
            return False
        understood = True
        pending = carrier[::-1]
        while pending:
            item = revived(pending.pop())
            if isinstance(item, list) and item:
                pending += reversed(item)
            elif not isinstance(item, dict):
                understood = False
            elif (plainer := _unwrap(item)) is not None:
                pending += reversed(plainer)
            elif (definition := _flat(item)) is not None:
                self.merge(definition)
            else:
                understood = False
        return understood

    def add_attributes(self, attributes: JsonObject) -> list[str]:
        """Read the span attributes that carry definitions, and return the keys that said nothing else."""
        used: list[str] = []
        for attribute_tools in _ATTRIBUTE_TOOLS:
            for carrier, keys in attribute_tools(attributes):
                if self.add(carrier):
                    used += keys
        return used

    def merge(self, later: ToolDefinition) -> None:
        known = self._by_name.get(later.name)
        if known is None:
            metadata = dict(later.metadata) if later.metadata else None  # a copy, since later ones are merged into it
            self._by_name[later.name] = ToolDefinition(
                later.name, later.description, later.input_schema, later.type, metadata
            )
            return
        known.description = known.description or later.description
        known.input_schema = later.input_schema if known.input_schema is None else known.input_schema
        known.type = known.type or later.type
        for name, value in (later.metadata or {}).items():
            known.metadata = known.metadata or {}
            known.metadata.setdefault(name, value)


def _map_entries(carrier: JsonObject) -> list[Json] | None:
    if any(key in carrier for key, _ in _UNWRAPPERS) or not all(isinstance(item, dict) for item in carrier.values()):
        return None
    return [definition | {"name": definition.get("name") or name} for name, definition in carrier.items()]


def _unwrap(item: JsonObject) -> list[Json] | None:
    for key, unwrap in _UNWRAPPERS:
        if key in item and (plainer := unwrap(item)) is not None:
            return plainer
    return None


def _flat(item: JsonObject) -> ToolDefinition | None:
    fields = Fields(item)
    kind = string(item.get("type"))
    name = fields.take_string("name", "id") or (kind if kind != "function" else None)
    if name is None:  # a built-in that is known by its only key, such as `googleSearch`
        keys = [key for key, value in item.items() if value is not None]
        if len(keys) != 1 or not keys[0] or not isinstance(item[keys[0]], dict):
            return None
        return ToolDefinition(keys[0], metadata=Fields(item).remainder())
    description = fields.take_string("description", "desc")
    schema = decode(fields.take(*_SCHEMA_FIELDS))
    return ToolDefinition(name, description, None if is_empty(schema) else schema, kind, fields.remainder())
