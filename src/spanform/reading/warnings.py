"""The codes of `spanform.warnings`: whatever was corrected, or could not be read."""

from typing import Final

_PER_SIDE: Final = {
    "truncated_json": "The {}'s JSON is cut short, probably by a length limit. It stays where it was.",
    "unreadable": "Some of the {} could not be read as messages. It stays where it was.",
    "logs_missing": "The {} was expected in log records, which did not come in time. Are logs and content capture on?",
    "unmasked_copy_removed": "The emitter masked the {}, so a copy that it had not masked was removed.",
    "copy_differs": "Another copy of the {} says something different. It stays where it was.",
}

EXPLANATIONS: Final[dict[str, str]] = {
    **{f"{side}.{code}": text.format(side) for side in ("input", "output") for code, text in _PER_SIDE.items()},
    "output.incomplete": "The answer came in several log records, and its end or some other part did not come in time.",
    "tools.unreadable": "Some tool definitions could not be read. They stay where they were.",
    "provider.corrected": "The emitter named a framework or the model's maker as the provider.",
    "attribute.moved": "A standard attribute held something else, which is now under `spanform.original.*`.",
    "usage.cache_added": "The emitter's input count left out cached tokens, so they were added.",
    "usage.reasoning_added": "The emitter's output count left out reasoning tokens, so they were added.",
    "usage.input_corrected": "The emitter's input count left out tokens that the provider's own usage shows.",
    "usage.unreadable": "A token count is not a whole number, so it was not used.",
    "usage.missing": "The call succeeded, but no token counts were recorded. Totals that hold it are lower bounds.",
    "usage.unbilled": "The operation runs no model and is free. Its counts are under `gen_ai.aggregated_usage.*`.",
    "usage.rollup": "The tokens repeat those of the calls inside this span, and are under `gen_ai.aggregated_usage.*`.",
    "usage.duplicate": "Another span has the tokens of this same call. `spanform.duplicate_of` names it, if known.",
    "usage.discounted": "The configuration discounts this scope's tokens. They are under `gen_ai.aggregated_usage.*`.",
}
