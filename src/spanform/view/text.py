"""Untrusted text and numbers, made fit to show."""

import re
from datetime import UTC, datetime
from typing import Final

from spanform.ledger.spend import Spend

# Control characters but tab and newline, the marks that reorder text, and lone surrogates, which UTF-8 cannot hold.
_UNPRINTABLE: Final = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with whatever a terminal or browser would act on written as an escape, such as `\\u001b`."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def excerpt(text: str, length: int = 160) -> str:
    """The start of the text, on one line."""
    start = " ".join(text[:length].split())
    return f"{start}…" if len(text) > length else start


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(nanos: int) -> str:
    millis = nanos / 1e6
    if millis < 9.95:
        return f"{millis:.1f} ms"
    if millis < 999.5:
        return f"{millis:.0f} ms"
    if millis < 59_995:
        return f"{millis / 1000:.2f} s"
    minutes, seconds = divmod(round(millis / 1000), 60)
    return f"{minutes} min {seconds} s"


def dollars(cost: float) -> str:
    """With enough decimals to compare single calls, which cost fractions of a cent."""
    decimals = 2 if cost >= 1 or cost == 0 else 4 if cost >= 0.001 else 6 if cost >= 0.00001 else 8
    return f"${cost:,.{decimals}f}"


def cost_text(spend: Spend) -> str:
    """`≥` marks a sum that leaves calls out."""
    unknown = spend.unpriced + spend.without_usage
    if not unknown:
        return dollars(spend.cost)
    return f"≥ {dollars(spend.cost)}" if spend.cost else "no price" if spend.unpriced else "no usage"


def token_text(spend: Spend, tokens: int) -> str:
    return f"≥ {tokens:,}" if spend.without_usage else f"{tokens:,}"


def left_out(spend: Spend) -> str:
    """The calls that make a sum a lower bound."""
    kinds = ((spend.unpriced, "of unknown price"), (spend.without_usage, "without usage"))
    return " and ".join(f"{count(calls, 'call')} {kind}" for calls, kind in kinds if calls)


def is_billed(spend: Spend | None) -> bool:
    """Whether there is anything to say of it. Mostly there is not for a call that failed."""
    return spend is not None and bool(spend.tokens or spend.cost or spend.unpriced or spend.without_usage)


def moment(unix_nanos: int) -> datetime:
    return datetime.fromtimestamp(unix_nanos // 1_000_000_000, UTC)
