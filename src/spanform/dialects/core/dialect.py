"""What one dialect tells the generic pipeline. Every reader returns None to decline, and the next one is asked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from spanform.jsontext import Json, JsonObject
from spanform.model import FinishType, Part, Role

Path = tuple[str, ...]
# How the messages of an output relate: rival answers, the items of one answer, or not known.
Layout = Literal["choices", "items", "unknown"]


@dataclass(slots=True)
class Claim:
    """The conversation that a dialect found in a request or response."""

    key: str  # the top-level key that held it
    items: list[Json]
    layout: Layout = "unknown"
    system_prompt: Path | None = None  # a place for it that only this container has
    finish_reason: Json = None  # of the response as a whole
    unread: Json = None  # what else `key` held, such as a choice's log probabilities


ClaimReader = Callable[[JsonObject], Claim | None]
BlockReader = Callable[[JsonObject], list[Part] | None]
Unwrapper = Callable[[JsonObject], list[JsonObject] | None]
# Gives plainer definitions. An entry that is no object stands for something that was not understood.
DefinitionUnwrapper = Callable[[JsonObject], list[Json] | None]
# Yields carriers of tool definitions, each with the keys that held nothing else.
AttributeTools = Callable[[JsonObject], Iterable[tuple[Json, list[str]]]]


@dataclass(frozen=True, slots=True)
class Dialect:
    name: str
    # Containers
    claim_input: ClaimReader | None = None
    claim_output: ClaimReader | None = None
    system_prompts: tuple[Path, ...] = ()
    # Messages. An unwrapper is asked when an item has its key, and rewrites the item as plainer ones.
    unwrappers: dict[str, Unwrapper] = field(default_factory=dict)
    parse_text: Callable[[str], JsonObject | None] | None = None
    roles: dict[str, Role] = field(default_factory=dict)  # in lower case
    message_types: dict[str, Role] = field(default_factory=dict)  # consulted when no role is declared
    finish_reasons: dict[FinishType, tuple[str, ...]] = field(default_factory=dict)
    # Blocks, by their `type`, by its ending, or by a key when they have no type
    typed_blocks: dict[str, BlockReader] = field(default_factory=dict)
    type_suffixes: dict[str, BlockReader] = field(default_factory=dict)
    keyed_blocks: dict[str, BlockReader] = field(default_factory=dict)
    # Tool definitions
    tool_carriers: tuple[Path, ...] = ()
    definition_unwrappers: dict[str, DefinitionUnwrapper] = field(default_factory=dict)
    tool_containers: tuple[str, ...] = ()  # top-level keys whose items may have `tools`, claimed or not
    # Of an item that is a declaration and not a message: its tools, and its fields that were not read.
    declared_tools: Callable[[JsonObject], tuple[Json, JsonObject] | None] | None = None
    attribute_tools: AttributeTools | None = None
    tool_attributes: tuple[str, ...] = ()  # how the keys that it reads begin
