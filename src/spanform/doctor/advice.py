"""What each finding means, and its fix, in words."""

import glob
from collections.abc import Callable
from typing import Final, NamedTuple

from spanform.doctor.sources import as_yaml, sources_entry
from spanform.doctor.symptoms import Code, Topic
from spanform.emitters.switches import CUT_MARKS, switches_of


class Advice(NamedTuple):
    problem: str
    fix: str
    config: str | None = None  # YAML for the configuration file


def advise(topic: Topic, largest: int) -> Advice:
    if topic.cause == "others":
        return Advice("More of the same, under too many names to list.", "Fix the listed ones first.")
    return _ADVISERS[topic.code](topic, largest)


def _span_unrecognized(topic: Topic, _: int) -> Advice:
    problem = "These spans look like model calls, but their keys are not known, so they are forwarded as they came."
    if topic.cause == "partly":
        problem = "These model calls have their content or token counts under keys that are not known."
    fix = "Check that the keys below are the right ones, and add this to the configuration."
    return Advice(problem, fix, sources_entry(topic.fields))


def _content_off(topic: Topic, _: int) -> Advice:
    switches = switches_of(topic.scope, topic.version)
    fix = "Turn on the library's content capture, or write gen_ai.input.messages and gen_ai.output.messages."
    fix = switches.capture if switches else fix
    if topic.cause == "stored":
        fix += " These spans have been through spanform, so `content: none` may have removed it instead."
    return Advice("Model calls have neither their prompt nor their answer.", fix)


def _logs_missing(topic: Topic, _: int) -> Advice:
    if topic.cause == "some":
        return Advice(
            "Some log records that hold these calls' content did not come with their spans.",
            "Send all logs where the traces go, unfiltered. If they come late, raise log_join.wait.",
        )
    switches = switches_of(topic.scope, topic.version)
    return Advice(
        "This library puts prompts and answers in log records, and none came for these calls.",
        "Give the application a LoggerProvider with an OTLP exporter (OTEL_LOGS_EXPORTER=otlp, where the SDK sets "
        f"itself up), and send its logs where its traces go. {switches.logs if switches else ''}".strip(),
    )


def _content_cut(topic: Topic, largest: int) -> Advice:
    if topic.cause == "count":
        return Advice(
            f"The SDK dropped attributes, up to {largest:,} of one span, so messages or counts may be missing.",
            "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT, which is 128 by default, to 10000 or so.",
        )
    if topic.cause in CUT_MARKS:
        return Advice("The library cut the content to fit a limit of its own.", CUT_MARKS[topic.cause])
    return Advice(
        f"Content is cut short{f', at {largest:,} characters' if largest else ''}.",
        "Unset or raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT. If neither is "
        "set, look for a limit in the library, or for truncate_all in a Collector on the way.",
    )


_USAGE_FIXES: Final = {
    "openai stream": (
        'Pass stream_options={"include_usage": True} with each streamed request. If you do already, the '
        "library misses the stream's last chunk: try a newer version."
    ),
    "abandoned": (
        "These streams have no end, so they were probably closed early. The counts come last: read each stream to its "
        "end. OpenAI's Chat Completions also needs include_usage in stream_options."
    ),
    "stream": "The library misses the counts at the end of these streams. Try a newer version, or another library.",
    "no chat": "Try a newer version of the library, or write gen_ai.usage.input_tokens. A local model may report none.",
    "": (
        "Try a newer version of the library, or write gen_ai.usage.input_tokens and gen_ai.usage.output_tokens. A "
        "stream of OpenAI's Chat Completions has counts only with include_usage in stream_options."
    ),
}


def _usage_missing(topic: Topic, _: int) -> Advice:
    problem = "Calls succeeded without token counts, so the totals of tokens and cost are too low."
    return Advice(problem, _USAGE_FIXES[topic.cause])


def _model_unpriced(topic: Topic, _: int) -> Advice:
    if not topic.subject:
        return Advice("Calls have tokens but name no model, so they have no cost.", "Write gen_ai.request.model.")
    return Advice(
        f"No price is known for {topic.subject}, so the total cost leaves it out.",
        "If the model is new, upgrade genai-prices. Otherwise add this to the configuration, with its prices in US "
        "dollars per million tokens.",
        as_yaml("prices", {"model": glob.escape(topic.subject).replace("$", "$$"), "input": 0, "output": 0}),
    )


def _traced_twice(topic: Topic, _: int) -> Advice:
    known = (switches_of(scope, "") for scope in (topic.scope, topic.subject))
    return Advice(
        f"Both {topic.scope} and {topic.subject} write a span for each call. Its tokens count once, but the backend "
        "stores and shows two spans.",
        next((each.tracing_off for each in known if each and each.tracing_off), "Remove one of the two."),
    )


def _tool_loop(topic: Topic, largest: int) -> Advice:
    return Advice(
        f"{topic.subject or 'A tool'} was called with the same arguments up to {largest:,} times in one run.",
        "Make the tool's result say plainly whether it worked and what to do next, and limit the agent's steps.",
    )


def _answer_cut(topic: Topic, largest: int) -> Advice:
    limit = f"the limit of {largest:,} tokens" if largest else "the token limit"
    return Advice(
        f"Answers of {topic.subject or 'a model'} stopped at {limit}.",
        "Raise max_tokens, which a model's reasoning uses up too, or ask for a shorter answer.",
    )


def _cache_unused(topic: Topic, largest: int) -> Advice:
    model = topic.subject.lower()
    fix = "Send the same prompt_cache_key with all requests that share it, and keep the tools unchanged between them."
    if "claude" in model:
        fix = "Mark the end of the shared part with cache_control, or with a cachePoint in Bedrock's Converse API."
    elif "gemini" in model:
        fix = "Put the shared part in an explicit context cache, and name that as cachedContent."
    elif not model.startswith(("gpt", "o1", "o3", "o4", "ft:gpt")):
        fix = "Turn on the provider's prompt caching, and keep the tools unchanged between requests."
    return Advice(
        f"Calls to {topic.subject or 'a model'} begin with the same {largest:,} tokens or so, minutes apart at most, "
        "and record no cache reads.",
        fix,
    )


_ADVISERS: Final[dict[Code, Callable[[Topic, int], Advice]]] = {
    "span_unrecognized": _span_unrecognized,
    "content_off": _content_off,
    "logs_missing": _logs_missing,
    "content_cut": _content_cut,
    "usage_missing": _usage_missing,
    "model_unpriced": _model_unpriced,
    "traced_twice": _traced_twice,
    "tool_loop": _tool_loop,
    "answer_cut": _answer_cut,
    "cache_unused": _cache_unused,
}
