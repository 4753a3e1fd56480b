"""Libraries whose spans need no rule of their own, so that only their names are known."""

from typing import Final

from spanform.emitters.core.emitter import Emitter

EMITTER: Final[Emitter] = Emitter(
    "otel_genai",
    framework_names=("langgraph", "langchain", "microsoft.agent_framework", "autogen", "crewai", "haystack", "litellm"),
    loggers=(
        *("openai", "google_genai", "google.genai", "cohere", "mistralai", "groq", "ollama", "mcp."),
        *("semantic_kernel", "microsoft.semantickernel", "agent_framework", "microsoft.extensions.ai", "autogen"),
        *("langchain", "langgraph", "haystack", "dspy", "agno", "pipecat"),
        *("dev.langchain4j", "ai.koog"),
    ),
    logging_scopes=("semantic_kernel", "agent_framework"),
    agent_scopes=("agent_framework",),
)
