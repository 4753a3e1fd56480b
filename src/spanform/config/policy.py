"""What each exporter may see: redaction, size limits, and which spans and attributes."""

import re
import unicodedata
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from spanform.config.base import Secret, Section, Size
from spanform.config.conventions import Conventions
from spanform.names import STANDARD_ONLY, Convention
from spanform.policy import Limits, Policy, Redaction, Sampling
from spanform.policy.settings import DetectorName


def _usable_pattern(pattern: str) -> str:
    from spanform.policy.detectors import check_pattern  # RE2 is loaded only by those who redact

    check_pattern(pattern)
    return pattern


def _usable_label(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", name):
        raise ValueError("a pattern's name becomes its label: up to 32 letters, digits and _, starting with a letter")
    return name


def _usable_key(name: str) -> str:
    if not name.strip("_- "):
        raise ValueError("a key name needs a letter or digit")
    return name


def _long_enough(key: Secret) -> Secret:
    # A phone number has so few possible values that only the key stands between its hash and the number.
    if len(key.get_secret_value()) < 16:
        raise ValueError("needs at least 16 characters; `openssl rand -hex 32` makes a good one")
    return key


def _composed(text: str) -> str:
    """Some editors save ü as u and a combining mark, which would match no ordinary text."""
    return unicodedata.normalize("NFC", text)


_Label = Annotated[str, AfterValidator(_usable_label)]
_Key = Annotated[str, Field(max_length=64), AfterValidator(_composed), AfterValidator(_usable_key)]
_Pattern = Annotated[str, AfterValidator(_composed), AfterValidator(_usable_pattern)]


class RedactionConfig(Section):
    detectors: tuple[DetectorName, ...] = ()
    """Built-in detectors."""
    patterns: dict[_Label, _Pattern] = Field(default_factory=dict)
    """RE2 expressions by name. The name is the label. With a group named `value`, only that group is replaced."""
    keys: tuple[_Key, ...] = Field(default=(), max_length=500)
    """Up to 500 JSON keys whose whole value is replaced. Letter case, `_` and `-` do not matter."""
    hash_key: Annotated[Secret, AfterValidator(_long_enough)] | None = None
    """With a key, each label carries a keyed hash of the value, so that equal values can be correlated."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not (self.detectors or self.patterns or self.keys):
            raise ValueError("nothing to redact with: list detectors, patterns or keys, such as `detectors: [email]`")
        from spanform.policy.scrubber import Scrubber

        Scrubber(self.rules())  # refused now, rather than with each request
        return self

    def rules(self) -> Redaction:
        hash_key = self.hash_key.get_secret_value().encode() if self.hash_key else None
        return Redaction(self.detectors, tuple(self.patterns.items()), self.keys, hash_key)


class AttributesConfig(Section):
    keep: tuple[str, ...] = ()
    """Globs of attributes that stay, although they are originals or match `drop`."""
    drop: tuple[str, ...] = ()
    """Globs of attributes that are removed from GenAI spans."""


class LimitsConfig(Section):
    max_part_size: Annotated[Size, Field(ge=128)] | None = None
    """Shortens each text, reasoning, tool argument and tool result to this size. At least 128 bytes."""
    max_attribute_size: Annotated[Size, Field(ge=512)] | None = None
    """Shortens each attribute of a GenAI span to this size, leaving valid JSON. At least 512 bytes."""
    inline_media: Literal["keep", "digest"] | None = None
    """`digest` replaces images, audio and files by their type, size and SHA-256. Unset means `keep`."""


class ContentSamplingConfig(Section):
    percentage: Annotated[float, Field(ge=0, le=100)]
    """The share of traces or sessions that keep their content, from 0 to 100. Failed calls always keep theirs."""
    by: Literal["trace", "session"] = "trace"
    """What is chosen as a whole. A trace that names no session is chosen by itself."""

    def sampling(self) -> Sampling | None:
        return Sampling(self.percentage / 100, self.by) if self.percentage < 100 else None


class PolicyConfig(Section):
    """Allowed on each exporter, and at the top level for all of them."""

    conventions: Conventions | None = None
    """Whose attributes to write. Unset means those of the backend that an exporter's settings name, else `genai`."""
    content: Literal["full", "redacted", "none"] | None = None
    """Unset means `redacted` if there is a `redaction` section, else `full`."""
    content_sampling: ContentSamplingConfig | None = None
    """Keeps the content of some traces. The other spans leave as with `content: none`. Unset keeps that of all."""
    spans: Literal["all", "genai", "genai_traces"] | None = None
    """`genai` leaves out all other spans, and `genai_traces` all but their ancestors. Unset means `all`."""
    originals: Literal["drop", "keep"] | None = None
    """Whether the emitter's own copies of what was normalized stay on the span. Unset means `drop`."""
    attributes: AttributesConfig = AttributesConfig()
    """An exporter's lists add to those of the top level."""
    limits: LimitsConfig = LimitsConfig()
    """Size limits. Each key that an exporter sets replaces that of the top level."""

    @field_validator("content", mode="before")
    @classmethod
    def _null_is_not_full(cls, value: object) -> object:
        """Whoever writes `content: null` may well mean `none`."""
        return "" if value is None else value

    def implied_conventions(self) -> tuple[Convention, ...]:
        return STANDARD_ONLY


class TopLevelPolicyConfig(PolicyConfig):
    redaction: RedactionConfig | None = None
    """What to find and replace in content. It applies to every exporter that does not say `content: full`."""

    @field_validator("redaction", mode="before")
    @classmethod
    def _bare_key_is_not_off(cls, value: object) -> object:
        return {} if value is None else value

    @model_validator(mode="after")
    def _can_be_followed(self) -> Self:
        self.policy()
        return self

    def dimension_keys(self) -> tuple[str, ...]:
        return ()

    def policy(self, exporter: PolicyConfig | None = None) -> Policy:
        """The exporter's policy, or that of the top level. Raises ValueError if it cannot be followed."""
        own = exporter or PolicyConfig()
        content = own.content or self.content
        if content == "redacted" and not self.redaction:
            raise ValueError("`content: redacted` needs a top-level section such as `redaction: {detectors: [email]}`")
        sampling = own.content_sampling or self.content_sampling
        spare = self.attributes.keep + own.attributes.keep
        limits = Limits(
            part=own.limits.max_part_size or self.limits.max_part_size,
            attribute=own.limits.max_attribute_size or self.limits.max_attribute_size,
            digest_media=(own.limits.inline_media or self.limits.inline_media) == "digest",
        )
        return Policy(
            conventions=own.conventions or self.conventions or own.implied_conventions(),
            names_conventions=bool(own.conventions or self.conventions),
            keep=("*",) if (own.originals or self.originals) == "keep" else spare,
            redaction=self.redaction.rules() if self.redaction and content != "full" else None,
            no_content=content == "none",
            genai_only=(own.spans or self.spans) in ("genai", "genai_traces"),
            with_ancestors=(own.spans or self.spans) == "genai_traces",
            drop=self.attributes.drop + own.attributes.drop,
            spare=spare,
            dimensions=self.dimension_keys() if content == "none" or sampling else (),
            limits=None if limits == Limits() else limits,
            sampling=sampling.sampling() if sampling and content != "none" else None,
        )
