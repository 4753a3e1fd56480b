"""Phone numbers, payment cards and IBANs, told from the many numbers that look like them.

Tables hold a candidate every few bytes. So the expressions count digits themselves, and run on Python's engine, where a
search costs a tenth of one through RE2's binding. All of their repeats are bounded, so they take linear time there too.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Final

from spanform.policy.escapes import WORD_START

Stretch = tuple[int, int]

_WIDE_GAPS: Final = "|".join("\u00a0\u2009\u202f\u2010\u2011\u2012\u2013\u2212\u30fc")  # typeset spaces and dashes
_GAP: Final = f"(?:[ .-]|{_WIDE_GAPS})"
_BREAK: Final = r"(?: ?\t ?| {0,2}(?:\r?\n){1,2}(?:\t| {0,8}))"
_NOT_ALPHANUMERIC: Final = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())

# Inside `ORD-4155552671`, `call_4111…`, a UUID or a decimal fraction, digits are part of something else.
_APART_LEFT: Final = r"(?<![A-Za-z0-9][_-])(?<![A-Za-z0-9]__)(?<!\d{3}\.)(?<!\D0\.)"
_JOINED_RIGHT: Final = re.compile(rb"(?:_{0,2}|-)[A-Za-z0-9]|:\d|\.(?!0\b)\d")
_LIST_NUMBER: Final = re.compile(rb"""(?:(?P<line>(?:\A|[\n\0"']) {0,8})|\s)[1-9]\d?\.\Z""")
_WHOLE_PART: Final = re.compile(rb"(?<![\d.])(\d+)\.\d")
_STRING_EDGE: Final = re.compile(rb'[\0"]')
_GROUP: Final = re.compile(rb"[A-Za-z0-9]+")

EndOf = Callable[[bytes, int, int], int | None]  # where a candidate's value ends, or None for a look-alike


def alphanumeric(value: bytes) -> bytes:
    return value.translate(None, _NOT_ALPHANUMERIC).upper()


class NumberFormat:
    """`pattern` suits both engines. `opening` is a cheap test of how it starts."""

    def __init__(self, pattern: str, opening: str, end_of: EndOf, screen: str = "", in_bulk: str = "(?!)") -> None:
        self.screen = screen or rf"(?:^|\b|\D)(?:{pattern})(?:\b|\D)"
        # Only the byte before a candidate is consumed: the engine skips to those quickly, and candidates may overlap,
        # as in "room 4012 4111 1111 1111 1111".
        candidate = rf"{_APART_LEFT}(?=({pattern})(?!\d))"
        self._at = re.compile(f"(?<![A-Za-z0-9]){candidate}".encode()).match
        self._all = re.compile(f"[^A-Za-z0-9](?={opening})(?:{in_bulk}|{candidate})".encode()).finditer
        self._end_of = end_of

    def _candidates(self, text: bytes, start: int, end: int) -> Iterable[re.Match[bytes] | None]:
        return chain([self._at(text, start, end)], self._all(text, start, end))

    def find(self, text: bytes, start: int, end: int) -> Iterator[Stretch]:
        end_of = self._end_of
        for found in filter(None, self._candidates(text, start, end)):
            first, last = found.span(1)
            if first >= start and (confirmed := end_of(text, first, last)):
                is_after_point = first > 1 and text[first - 1] == ord(".") and text[first - 2 : first - 1].isdigit()
                if not is_after_point or _is_list_item(text, first, confirmed):
                    yield first, confirmed
                    start = confirmed


def _is_list_item(text: bytes, start: int, end: int) -> bool:
    """`2.4111 1111 1111 1111` is the second item of a list. `2.4111111111111111` may as well be a fraction."""
    listed = _LIST_NUMBER.search(text, max(start - 12, 0), start)
    if not listed:
        return False
    value = text[start:end]
    if not value.isdigit() and not value.startswith(b"0"):
        return True
    before, after = (
        _STRING_EDGE.split(text[max(start - 48, 0) : start])[-1],
        _STRING_EDGE.split(text[start : end + 24])[0],
    )
    nearby = [int(number) for number in _WHOLE_PART.findall(before + after)]
    return listed["line"] is not None and nearby == list(range(nearby[0], nearby[0] + len(nearby)))


def _longest(is_valid: Callable[[bytes], bool]) -> EndOf:
    """The longest run of whole groups that is valid, since another number or a word may follow."""

    def end_of(text: bytes, start: int, end: int) -> int | None:
        ends = reversed([group.end() for group in _GROUP.finditer(text, start, end)])
        return next((at for at in ends if not _JOINED_RIGHT.match(text, at) and is_valid(text[start:at])), None)

    return end_of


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
_LUHN_PLAIN: Final = bytes.maketrans(b"0123456789", bytes(range(10)))
_LUHN_DOUBLED: Final = bytes.maketrans(b"0123456789", bytes((0, 2, 4, 6, 8, 1, 3, 5, 7, 9)))
_MORE_NUMBERS: Final = re.compile(rb"(?:\s{1,3}\d{4,}){0,2}")
_TABLE: Final = r"\d{4}(?:\s\d{4}){4,1000}(?=(?:\s\d{4}){4})"
_MULTIPLES_OF_TEN: Final = re.compile(b"[%s]" % re.escape(bytes(range(0, 150, 10))))


class _CardFormat(NumberFormat):
    """In a table of four-digit numbers a card could start at each, so all their checksums are taken at once."""

    def _candidates(self, text: bytes, start: int, end: int) -> Iterable[re.Match[bytes] | None]:
        for found in super()._candidates(text, start, end):
            if not found or found.lastindex:
                yield found
                continue
            first = found.start() + 1
            table = text[first : found.end() + 15]
            # A long integer serves as a vector of bytes: the first line sums each number, the second each four.
            sums = sum(int.from_bytes(table[n::5].translate(_LUHN_PLAIN if n % 2 else _LUHN_DOUBLED)) for n in range(4))
            checksums = (sums * 0x01010101).to_bytes(len(table) // 5 + 4)[3:-3]
            for passing in _MULTIPLES_OF_TEN.finditer(checksums):
                yield self._at(text, first + 5 * passing.start(), end)


def _card_end(text: bytes, start: int, end: int) -> int | None:
    digits = text[start:end].translate(None, _NOT_ALPHANUMERIC)
    checksum = sum(digits[::-2].translate(_LUHN_PLAIN) + digits[-2::-2].translate(_LUHN_DOUBLED))
    if not checksum % 10 and _CARD_ISSUERS.fullmatch(digits) and not _JOINED_RIGHT.match(text, end):
        return None if _is_in_table(text, start, end) else end
    if len(digits) == 19 and not text[end - 4 : end].isdigit():  # the last three may be the security code
        return _card_end(text, start, start + len(text[start : end - 3].rstrip(_NOT_ALPHANUMERIC)))
    return None


def _is_in_table(text: bytes, start: int, end: int) -> bool:
    """Whether cells or lines that pass for a card go on in the same way around it."""
    gaps = set(text[start:end].translate(None, b"0123456789"))
    if gaps.isdisjoint(b"\t\n"):
        return False
    sides = map(_MORE_NUMBERS.match, (text[max(start - 48, 0) : start][::-1], text[end : end + 48]))
    return sum(len(side[0].split()) for side in sides if side and gaps.issuperset(side[0][:1])) >= 2


def _card_pattern() -> str:
    gap = f"(?:{_GAP}|[+]|  | - |{_BREAK})"
    grouped = (
        rf"\d{{4}}{gap}\d{{4}}{gap}(?:\d{{4}}(?:{gap}\d{{3}})?|\d{{1,3}})",
        rf"\d{{6}}{gap}\d{{4,6}}",
        rf"\d{{3}}{gap}\d{{3}}{gap}\d{{3}}",
    )
    layouts = (
        r"\d{9,15}",
        rf"{gap}(?:{'|'.join(grouped)})",
        *(rf"\d{{{n}}}(?:\t|\r?\n)\d{{{11 - n},{12 - n}}}" for n in range(11)),  # a line was wrapped
    )
    return rf"(?:2[2-7]|3[04-9]|4\d|5[0-8]|6[0-7])\d\d(?:{'|'.join(layouts)})"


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
    iban = alphanumeric(value)
    if len(iban) != _IBAN_LENGTHS.get(iban[:2]):
        return False
    return int("".join(str(int(character, 36)) for character in (iban[4:] + iban[:4]).decode())) % 97 == 1


_NOT_A_PHONE: Final = re.compile(rb"\+\d+\.\d+\Z|\d\d([-./])\d\d\1\d{4}|\d{4}[ -]\d{4}[ -]\d{4}")  # decimal, date, code
_NATIONAL_GROUPS: Final = re.compile(rb"\(?0\d{1,4}\D+\d{2,8}(?:\D+\d{2,4}){0,3}")


def _is_phone(value: bytes) -> bool:
    digits = len(alphanumeric(value))
    if value.startswith((b"0", b"(0")) and not _NATIONAL_GROUPS.fullmatch(value):
        return False
    return (8 <= digits <= 15 if b"+" in value else 10 <= digits <= 12) and not _NOT_A_PHONE.match(value)


_PHONES: Final = (
    rf"\(?\+[1-9](?:\)?(?:{_GAP}|/)?\(?\d){{7,15}}",  # with a country code
    rf"(?:1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}}",  # North America
    *(
        rf"(?:\(0[1-9]\d{{{more}}}\){_GAP}?|0[1-9]\d{{{more}}}(?:{_GAP}|/))\d\d(?:{_GAP}?\d){{{6 - more},{8 - more}}}"
        for more in range(4)  # national: ten to twelve digits, of which the area code has two and some more
    ),
)
_COUNTRIES: Final = b"|".join(_IBAN_LENGTHS).decode()

CARD: Final = _CardFormat(
    _card_pattern(), r"[2-6]\d{3}(?:\D{1,14}+\d{3}|\d{9}|\d{0,10}+\r?[\t\n])", _card_end, in_bulk=_TABLE
)
PHONE: Final = NumberFormat("|".join(_PHONES), r"[(+]|0[1-9]|1\D|\d{3,4}+\D{1,3}+\d{3}\D", _longest(_is_phone))
IBAN: Final = NumberFormat(
    rf"(?i:{_COUNTRIES})\d\d(?:(?:[ -]|{_WIDE_GAPS}|{_BREAK})?[A-Za-z0-9]){{11,29}}",
    r"[A-Za-z]{2}\d\d",
    _longest(_is_iban),
    screen=rf"{WORD_START}(?i:{_COUNTRIES})\d\d",
)
