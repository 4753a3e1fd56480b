"""The settings with which each library records more or less, as the doctor recommends them."""

from functools import lru_cache
from typing import Final, NamedTuple


class Switches(NamedTuple):
    """Each text is an instruction to the application's author."""

    scopes: tuple[str, ...]  # how they begin
    capture: str  # turns content on
    logs: str | None = None  # for a library whose content is only in log records: what to do besides exporting them
    tracing_off: str | None = None
    may_hide_cache: bool = False  # a span without a cache count may still have had a hit
    loses_stream_usage: bool = False
    versions: str = ""  # how they begin


_CAPTURE: Final = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_ON_SPANS: Final = f"Set {_CAPTURE}=span_only."
_IN_LOGS: Final = f"Set {_CAPTURE}=true."
_OPT_IN: Final = f"OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and {_CAPTURE}=span_only"
_OR_ON_SPANS: Final = f"Or put the content on the spans, with {_OPT_IN}."
_ALSO_CAPTURE: Final = f"The records hold content only with {_CAPTURE}=true."
_KERNEL: Final = "SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE=true"
_OPENLLMETRY: Final = "Unset TRACELOOP_TRACE_CONTENT, or set it to true."
_OPENLLMETRY_SCOPES: Final = tuple(
    f"opentelemetry.instrumentation.{name}"
    for name in ("openai.v", "anthropic", "bedrock", "google_generativeai", "langchain", "llamaindex", "groq", "ollama")
)

# The first that fits applies.
_LIBRARIES: Final = (
    Switches(("opentelemetry.instrumentation.openai_v2",), _IN_LOGS, _OR_ON_SPANS, may_hide_cache=True),
    Switches(
        ("opentelemetry.instrumentation.google_genai",), _IN_LOGS, _OR_ON_SPANS, may_hide_cache=True, versions="0."
    ),
    Switches(("opentelemetry.instrumentation.botocore",), _IN_LOGS, _ALSO_CAPTURE),
    Switches(("@opentelemetry/instrumentation-openai",), _IN_LOGS, _ALSO_CAPTURE, may_hide_cache=True),
    Switches(("opentelemetry.util.genai",), f"Set {_OPT_IN}.", may_hide_cache=True, versions="0."),
    Switches(
        (
            "opentelemetry.util.genai",
            "opentelemetry.instrumentation.genai.",
            "opentelemetry.instrumentation.google_genai",
        ),
        _ON_SPANS,
    ),
    Switches(_OPENLLMETRY_SCOPES, _OPENLLMETRY, may_hide_cache=True, loses_stream_usage=True, versions="0.40."),
    Switches(_OPENLLMETRY_SCOPES, _OPENLLMETRY),
    Switches(
        ("openinference.instrumentation.", "@arizeai/openinference-"),
        "Unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_* variables, "
        "and take the same options out of the TraceConfig.",
    ),
    Switches(
        ("com.anthropic.sdk.",),
        "Set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content.",
        tracing_off="Set ANTHROPIC_OPEN_TELEMETRY=false, which turns off the Anthropic SDK's own spans.",
    ),
    Switches(
        ("semantic_kernel",),
        f"Set {_KERNEL}.",
        f"They are written only with {_KERNEL}, to Python's logging at level INFO.",
        may_hide_cache=True,
    ),
    Switches(("agent_framework",), "Set ENABLE_SENSITIVE_DATA=true."),
    Switches(
        ("Experimental.Microsoft.Extensions.AI",), "Set EnableSensitiveData = true in the client's UseOpenTelemetry."
    ),
    Switches(("gcp.vertex.agent",), f"Set {_CAPTURE}=true and ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true."),
    Switches(
        ("openlit.",),
        f"Unset {_CAPTURE}, and pass capture_message_content=True to openlit.init().",
        may_hide_cache=True,
    ),
    Switches(("litellm",), f"Set {_CAPTURE}=span_only, and leave turn_off_message_logging off."),
    Switches(("lmnr.",), "Unset LMNR_TRACE_CONTENT, or set it to true."),
    Switches(("langsmith",), "Unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS."),
    Switches(("pydantic-ai",), "Pass include_content=True to InstrumentationSettings."),
    Switches(("strands.",), "Take gen_ai_unredacted_attributes out of OTEL_SEMCONV_STABILITY_OPT_IN."),
    Switches(
        ("mlflow.",),
        "MLflow needs no switch for content, but loses that of some streamed calls, such as Anthropic's. Trace those "
        "with another library. For other calls, look for a span processor that masks it.",
        may_hide_cache=True,
    ),
    Switches(
        ("org.springframework.",),
        "Spring AI writes prompts only to its log. Register an ObservationFilter that adds them to the span, as "
        "gen_ai.prompt and gen_ai.completion.",
        may_hide_cache=True,
    ),
)
_AI_SDK: Final = Switches(
    ("ai", "gen_ai"), "Leave recordInputs and recordOutputs on in the call's telemetry settings.", may_hide_cache=True
)

# What libraries write in place of content that they were told to hide.
MASKS: Final = frozenset({"__REDACTED__", "[REDACTED]", "<elided>", "redacted-by-litellm"})
# A library's own mark on a span whose content it has cut, and what raises its limit.
CUT_MARKS: Final = {"anthropic.content.truncated": "Raise ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES."}


def switches_of(scope: str, version: str) -> Switches | None:
    return _switches_of(scope[:100], version[:20])


@lru_cache(256)
def _switches_of(scope: str, version: str) -> Switches | None:
    if scope in _AI_SDK.scopes:
        return _AI_SDK
    return next(
        (each for each in _LIBRARIES if scope.startswith(each.scopes) and version.startswith(each.versions)), None
    )
