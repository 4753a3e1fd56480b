"""What sensitive values look like. Every expression runs on RE2, over UTF-8 bytes."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Final, NamedTuple

import re2

from spanform.policy.settings import DetectorName

Span = tuple[int, int]


def compile_pattern(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    # For text, the binding converts offsets in Python, and encodes the whole text again at each search.
    return re2.compile(pattern.encode(), options)


def check_pattern(pattern: str) -> None:
    """Raises ValueError if a user's expression cannot be used."""
    try:
        compiled = compile_pattern(pattern)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"not an RE2 expression ({reason}); RE2 has no look-around and no back-references") from None
    if compiled.search(b""):
        raise ValueError("the expression matches empty text, so it would match everywhere")


def _as_matched(text: bytes, start: int, end: int) -> int | None:
    return end


class Detector(NamedTuple):
    pattern: str
    confirm: Callable[[bytes, int, int], int | None] = _as_matched  # where the value really ends; None for a look-alike
    canonical: Callable[[bytes], bytes] = bytes  # what is hashed, so that spellings of one value agree
    numeric: bool = False  # an id can look like this by chance

    def find(self, compiled: Any, text: bytes, start: int, end: int) -> Iterator[Span]:
        group = compiled.groupindex.get(b"value", 0) if compiled.groups else 0
        while start < end and (match := compiled.search(text, start, end)):
            first, last = match.span(group)
            confirmed = self.confirm(text, first, last) if first < last else None
            if confirmed:
                yield first, confirmed
                start = confirmed
            else:
                # A real number can start inside a look-alike, as in "room 4012 4111 1111 1111 1111".
                start = match.start() + 1 if self.numeric else max(match.end(), start + 1)


# Inside `ORD-4155552671`, a UUID or a decimal fraction, digits are part of something else.
_JOINED_LEFT: Final = re.compile(rb"(?:\w|\w-|\d\.)\Z")
_JOINED_RIGHT: Final = re.compile(rb"\w|-\w|:\d|\.(?!0\b)\d")
_GROUP: Final = re.compile(rb"[A-Za-z0-9]+")


def _alphanumeric(value: bytes) -> bytes:
    return b"".join(_GROUP.findall(value)).upper()


def _grouped(is_valid: Callable[[bytes], bool]) -> Callable[[bytes, int, int], int | None]:
    """Confirms the longest run of whole groups that is valid, since an expiry date or a word may follow the number."""

    def confirm(text: bytes, start: int, end: int) -> int | None:
        if _JOINED_LEFT.search(text, max(start - 2, 0), start):
            return None
        ends = [group.end() for group in _GROUP.finditer(text, start, end)]
        return next(
            (at for at in reversed(ends) if not _JOINED_RIGHT.match(text, at) and is_valid(text[start:at])), None
        )

    return confirm


# Issuer prefixes with their lengths: one number in ten passes the checksum alone.
_CARD_ISSUERS: Final = re.compile(
    rb"""4\d{12}(?:\d{3}){0,2}                               # Visa
    | (?=5[0-8]|220|22[2-9]|2[3-6]|27[0-2])\d{16}            # Mastercard, Maestro, Mir
    | 3[47]\d{13}                                            # American Express
    | 3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?                     # Diners Club
    | (?:35|6[0-7])\d{14,17}                                 # JCB, Discover, UnionPay, RuPay
    """,
    re.VERBOSE,
)
_LUHN_DOUBLED: Final = bytes.maketrans(b"0123456789", b"0246813579")


def _is_card(value: bytes) -> bool:
    digits = _alphanumeric(value)
    if not _CARD_ISSUERS.fullmatch(digits):
        return False
    doubled = digits[-2::-2].translate(_LUHN_DOUBLED)
    return (sum(digits[::-2] + doubled) - ord("0") * len(digits)) % 10 == 0


_IBAN_COUNTRIES: Final = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_LENGTHS: Final = {code.encode(): length for length, codes in _IBAN_COUNTRIES.items() for code in codes.split()}


def _is_iban(value: bytes) -> bool:
    iban = _alphanumeric(value)
    if len(iban) != _IBAN_LENGTHS.get(iban[:2]):
        return False
    return int("".join(str(int(character, 36)) for character in (iban[4:] + iban[:4]).decode())) % 97 == 1


_NOT_A_PHONE: Final = re.compile(rb"\+\d+\.\d+\Z|\d\d([-./])\d\d\1\d{4}|\d{4}[ -]\d{4}[ -]\d{4}")  # decimal, date, code


def _is_phone(value: bytes) -> bool:
    digits = len(_alphanumeric(value))
    return (8 <= digits <= 15 if b"+" in value else 10 <= digits <= 12) and not _NOT_A_PHONE.match(value)


_VERSION_OR_SCALE: Final = re.compile(rb"@(?:\d+\.\d+\.\d|\dx\.)")  # react@18.2.0-beta.rc, logo@2x.png


def _confirm_email(text: bytes, start: int, end: int) -> int | None:
    return None if _VERSION_OR_SCALE.search(text, start, end) else end


def _confirm_token(text: bytes, start: int, end: int) -> int | None:
    """Random tokens have a digit or mixed case, which `sk-learn-compatible-estimators` and `Bearer of…` lack."""
    return end if re.search(rb"\d|[a-z][A-Z]|[A-Z]{4}", text[start:end]) else None


_SPACE: Final = r" \x{a0}\x{202f}"
_DASH: Final = r"\-\x{2010}-\x{2013}"
_GAP: Final = f"[{_SPACE}{_DASH}.]"
# Scripts that are written without spaces are left out, or a match would swallow the sentence around the address.
_LETTER: Final = r"\p{Latin}\p{Cyrillic}\p{Greek}\x{300}-\x{36f}"
_MAILBOX: Final = f"[{_LETTER}0-9._%+-]"

_PHONES: Final = (
    rf"\(?\+[1-9](?:\)?[{_SPACE}{_DASH}./]?\(?\d){{7,15}}",  # with a country code
    rf"(?:\b1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|\b[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}}",  # North America
    rf"(?:\(0[1-9]\d{{0,3}}\){_GAP}?|\b0[1-9]\d{{0,3}}(?:{_GAP}|/))\d{{2,8}}(?:{_GAP}\d{{2,4}}){{0,3}}",  # national
)
_IBAN: Final = rf"\b(?i:{b'|'.join(_IBAN_LENGTHS).decode()})\d\d(?:[{_SPACE}-]?[A-Za-z0-9]){{11,29}}"
_API_KEYS: Final = (
    r"sk-[\w-]{20,}",  # OpenAI, Anthropic, Langfuse, OpenRouter, DeepSeek
    r"[sr]k_(?:live|test)_\w{16,}",  # Stripe
    r"(?:gsk_|hf_|r8_|npm_|xai-|pplx-|lsv2_(?:pt|sk)_)[A-Za-z0-9]{30,}\w*",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"AIza[\w-]{35,}|ya29\.[\w.-]{20,}[\w-]",  # Google
    r"gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}",
    r"xox[abeprs]-[\w-]{20,}",  # Slack
    r"SG\.[\w-]{20,}\.[\w-]{20,}",  # SendGrid
)
_PRIVATE_KEY: Final = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\w+/=\s]*(?:-----END [A-Z ]*PRIVATE KEY-----)?"

DETECTORS: Final[dict[DetectorName, tuple[Detector, ...]]] = {
    "email": (
        Detector(
            rf"(?:{_MAILBOX}*[DOdo]')?{_MAILBOX}+@(?:[{_LETTER}0-9-]+\.)+(?:xn--[a-z0-9-]+|[{_LETTER}]{{2,}})",
            _confirm_email,
            lambda address: address.decode().lower().encode(),
        ),
    ),
    "phone": (Detector("|".join(_PHONES), _grouped(_is_phone), _alphanumeric, numeric=True),),
    "payment_card": (
        Detector(rf"\b[2-6]\d{{3}}(?:\d{{9,15}}|(?:{_GAP}\d{{3,6}}){{2,4}})", _grouped(_is_card), _alphanumeric, True),
    ),
    "iban": (Detector(_IBAN, _grouped(_is_iban), _alphanumeric, numeric=True),),
    "api_key": (Detector(rf"\b(?:{'|'.join(_API_KEYS)})", _confirm_token), Detector(_PRIVATE_KEY)),
    "bearer_token": (
        Detector(r"\b(?i:bearer) +(?P<value>[\w.~+/-]{11,}[\w~+/-]=*)", _confirm_token),
        Detector(r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?"),  # a JSON Web Token, also one that was cut off
    ),
}
