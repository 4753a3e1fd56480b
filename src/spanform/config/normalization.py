"""The settings of normalization: which spans, in-house instrumentation, usage and prices."""

from typing import Annotated, Final, Literal, Self

from pydantic import Field, field_validator, model_validator

from spanform.config.base import Section
from spanform.emitters.configured import UserSource
from spanform.ledger.dimensions import label_name
from spanform.ledger.prices.book import Price
from spanform.settings import CoreSettings

_Name = Annotated[str, Field(min_length=1)]
_Dollars = Annotated[float, Field(ge=0)]

# The fields of a source that are short for a rename.
_STANDARD_KEYS: Final = {
    "model": "gen_ai.request.model",
    "provider": "gen_ai.provider.name",
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cache_read_tokens": "gen_ai.usage.cache_read.input_tokens",
    "cache_write_tokens": "gen_ai.usage.cache_creation.input_tokens",
    "reasoning_tokens": "gen_ai.usage.reasoning.output_tokens",
}

_FIXED_LABELS = ("service", "provider", "model", "request_model", "operation", "type", "job", "instance")


class Services(Section):
    services: list[_Name] = []
    """Globs over `service.name`."""


class SourceConfig(Section):
    name: _Name
    """Written as `spanform.source`."""
    input: _Name | None = None
    """The attribute that holds the input: text, or a request or messages in any known shape."""
    output: _Name | None = None
    """The attribute that holds the output."""
    model: _Name | None = None
    """The attribute that holds the model."""
    provider: _Name | None = None
    """The attribute that holds the provider."""
    input_tokens: _Name | None = None
    """The attribute that holds the input count."""
    output_tokens: _Name | None = None
    """The attribute that holds the output count."""
    cache_read_tokens: _Name | None = None
    """The attribute that holds the tokens read from a cache."""
    cache_write_tokens: _Name | None = None
    """The attribute that holds the tokens written to a cache."""
    reasoning_tokens: _Name | None = None
    """The attribute that holds the reasoning tokens."""
    input_excludes_cache: bool = False
    """The input count leaves out the cache counts, as Anthropic's and Bedrock's do."""
    output_excludes_reasoning: bool = False
    """The output count leaves out reasoning, as Gemini's does."""
    mappings: dict[_Name, _Name] = {}
    """Attributes to rename, old name to new, before anything else is read."""
    value_mappings: dict[_Name, dict[str, str]] = {}
    """For a new name, the values to replace."""
    overwrite: bool = False
    """Whether a rename replaces an attribute that already has the new name."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        targets = {new for _, new in self._renames()}
        if not (targets or self.input or self.output):
            raise ValueError("a source must name at least one attribute, in input, output or mappings")
        if unknown := self.value_mappings.keys() - targets:
            raise ValueError(f"value_mappings has {min(unknown)}, which nothing is renamed to")
        return self

    def _renames(self) -> list[tuple[str, str]]:
        short = [(old, new) for field, new in _STANDARD_KEYS.items() if (old := getattr(self, field))]
        return short + list(self.mappings.items())

    def source(self) -> UserSource:
        return UserSource(
            self.name,
            self.input,
            self.output,
            tuple(self._renames()),
            tuple((key, old, new) for key, values in self.value_mappings.items() for old, new in values.items()),
            self.overwrite,
            self.input_excludes_cache,
            self.output_excludes_reasoning,
        )


class PriceConfig(Section):
    model: _Name
    """A glob over the model that answered or was asked for, in any letter case. The first matching price counts."""
    provider: _Name | None = None
    """A glob over `gen_ai.provider.name` or the seller at the call's address. Without it, any provider matches."""
    input: _Dollars
    """US dollars per million input tokens."""
    output: _Dollars
    """US dollars per million output tokens."""
    cache_read: _Dollars | None = None
    """US dollars per million tokens read from a cache. Without it, the input price."""
    cache_write: _Dollars | None = None
    """US dollars per million tokens written to a cache. Without it, the input price."""


class UsageConfig(Section):
    cache_write_name: Literal["cache_creation", "cache_write"] = "cache_creation"
    """Cache writes go in `gen_ai.usage.NAME.input_tokens`. The default is the name that most backends read."""
    discount_scopes: list[_Name] = []
    """Globs over instrumentation scopes whose tokens never count, because another span always has them too."""


class NormalizationConfig(Section):
    mode: Literal["normalize", "observe"] = "normalize"
    """`observe` counts everything and forwards spans unchanged. A content policy still applies."""
    include: Services = Services()
    """The services to normalize. Without it, all."""
    exclude: Services = Services()
    """The services to leave as they are."""
    sources: list[SourceConfig] = []
    """In-house instrumentation."""
    prices: list[PriceConfig] = []
    """Prices that come before the bundled ones."""
    dimensions: list[Annotated[str, Field(min_length=1)]] = Field(default=[], max_length=16)
    """Attributes by which the metrics split calls, tokens and cost, such as `team`, `customer.id` or `user`."""
    usage: UsageConfig = UsageConfig()
    """How tokens are written."""
    write_io: bool = False
    """Also write the normalized result, as JSON text in `spanform.io`."""

    @model_validator(mode="after")
    def _source_names_are_unique(self) -> Self:
        names = [source.name for source in self.sources]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two sources are named {repeated}")
        return self

    @field_validator("dimensions")
    @classmethod
    def _labels_are_free(cls, dimensions: list[str]) -> list[str]:
        taken = set(_FIXED_LABELS)
        for name in dimensions:
            if (label := label_name(name)) in taken:
                raise ValueError(f"{name} would be the label {label}, which the metrics already have")
            taken.add(label)
        return dimensions

    def core_settings(self) -> CoreSettings:
        return CoreSettings(
            include=tuple(self.include.services),
            exclude=tuple(self.exclude.services),
            observe=self.mode == "observe",
            sources=tuple(source.source() for source in self.sources),
            prices=tuple(Price(**price.model_dump()) for price in self.prices),
            cache_write_name=self.usage.cache_write_name,
            discounted_scopes=tuple(self.usage.discount_scopes),
            write_io=self.write_io,
            dimensions=tuple(self.dimensions),
        )
