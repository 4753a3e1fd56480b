"""The Anthropic SDKs' own spans, which appear beside those of any instrumentation."""

from typing import Final

from spanform.emitters.core.emitter import Emitter

EMITTER: Final[Emitter] = Emitter(
    "anthropic_sdk",
    scopes=("com.anthropic.sdk.*",),
    facts={"finish_reasons": ("anthropic.message.stop_reason",)},
    traces_the_client=True,
    loggers=("anthropic", "com.anthropic"),
)
