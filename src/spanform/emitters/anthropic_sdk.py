"""The Anthropic SDKs' own spans, which appear beside those of any instrumentation."""

from typing import Final

from spanform.emitters.core.emitter import Emitter

EMITTER: Final[Emitter] = Emitter(
    "anthropic_sdk",
    scopes=("com.anthropic.sdk.*",),
    facts={
        "finish_reasons": ("anthropic.message.stop_reason",),
        "service_tier": ("anthropic.response.service_tier",),
    },
    unit_keys={"anthropic.usage.cache_creation.ephemeral_1h_input_tokens": "cache_write_1h_tokens"},
    traces_the_client=True,
    loggers=("anthropic", "com.anthropic"),
)
