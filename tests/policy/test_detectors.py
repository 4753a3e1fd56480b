import json

import pytest

from benchmarks.texts import DIGITS, text_of
from spanform.policy import Redaction
from spanform.policy.detectors import DETECTORS
from spanform.policy.redaction import Redactor

# Put together here, so that secret scanners do not take this file for a leak.
BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"
JWT = "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxMjM0NTYifQ." + BODY

SENSITIVE = {
    "EMAIL": [
        "jane@example.com",
        "Jane.Doe+news@mail.example.co.uk",
        "sean.o'brien@example.ie",
        "jürgen@bücher.example",
        "иван@пример.рф",
        "4155552671@sms.example.com",
        "info@163.com",
        "jane\\_doe@example.com",
        "jane&#64;example.com",
        "ｊａｎｅ＠ｅｘａｍｐｌｅ．ｃｏｍ",
        "jane@\x1b[31mexample\x1b[0m.com",
    ],
    "PHONE": [
        "+41 44 668 18 00",
        "+14155552671",
        "+1 (415) 555-2671",
        "+44 (0)20 7946 0958",
        "(+49) 30 901820",
        "+33\u00a06\u00a012\u00a034\u00a056\u00a078",
        "(415) 555-2671",
        "415-555-2671",
        "415.555.2671",
        "1-800-555-0199",
        "020 7946 0958",
        "07700 900123",
        "06.12.34.56.78",
        "030/12345678",
        "090-1234-5678",
        "０９０－１２３４－５６７８",
        "+٩٧١ ٥٠ ١٢٣ ٤٥٦٧",
    ],
    "PAYMENT_CARD": [
        "4111111111111111",
        "4111 1111 1111 1111",
        "5555-5555-5555-4444",
        "2223003122003222",
        "3782 822463 10005",
        "6011111111111117",
        "3530111333300000",
        "30569309025904",
        "6205500000000000004",
        "4111\t1111\t1111\t1111",
        "4111 1111\n1111 1111",
        "4111\r\n1111\r\n1111\r\n1111",
        "4111111111\n111111",
        "4111 1111  \n    1111 1111",
        "4111\n\n1111\n\n1111\n\n1111",
        "4111+1111+1111+1111",
        "４１１１　１１１１　１１１１　１１１１",
    ],
    "IBAN": [
        "DE89370400440532013000",
        "DE89 3704 0044 0532 0130 00",
        "gb82 west 1234 5698 7654 32",
        "FR14 2004 1010 0505 0001 3M02 606",
        "NO9386011117947",
        "DE89 3704 0044\n0532 0130 00",
        "BE68 5390 0754 7034",
    ],
    "API_KEY": [
        *(prefix + BODY for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "hf_", "AIza", "xoxb-")),
        "AKIA" + "IOSFODNN7EXAMPLE",
        f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{BODY}\n{BODY}==\n-----END RSA PRIVATE KEY-----",
    ],
    "BEARER_TOKEN": [JWT],
}

LOOK_ALIKES = [
    # order, tracking and article numbers
    "ORD-2026-000123",
    "order #1234567890",
    "112-1234567-1234567",
    "ORD-415-555-2671",
    "INV-4111111111111111",
    "4111111111111112",
    "4111 1111 1111 1112",
    "9400111899223197428490",
    "1Z999AA10123456784",
    "ISBN 978-0-306-40615-7",
    "0-306-40615-2",
    "02134-1234",
    "0123 4567 8901",
    "DE89370400440532013001",
    # timestamps; the first three pass the card checksum
    "1766688000004",
    "1766688000000004",
    "20261225185002",
    "1766688000123456789",
    "2026-12-25T17:15:27.673701+00:00",
    "2026-12-25 17:15:27 +0100",
    "05-03-2026 14:30",
    "05.03.2026 14 Uhr",
    "03/05/2026 10:00:00",
    "2019 2020 2021 2022",
    # ids
    "550e8400-e29b-41d4-a716-446655440000",
    "41111111-1111-1111-1111-111111111111",
    "00000000-0000-0000-4111-111111111111",
    "4bf92f3577b34da6a3ce929d0e0e4736",
    "call_4111111111111111",
    "chatcmpl-9x1y2z3A4b5C6d7E8f9G0hIjKlMn",
    # versions, addresses and measurements
    "1.2.3",
    "v10.0.19045.3803",
    "1.0.0+20130313144700",
    "react@18.2.0",
    "next@15.0.0-canary.rc",
    "@langchain/core",
    "git@github.com:acme/shop.git",
    "claude-sonnet-4-5@20250929",
    "logo@2x.png",
    "192.168.100.200",
    "+47.3768866",
    "0.4111111111111111",
    "x = 2.4111111111111111",
    "7.25\n2.4111111111111111\n1.5",
    "12.0234 45.6789",
    "2000\n3000\n4111\n1111\n1111\n1111",
    "id__4111111111111111",
    "4111111111111111_a",
    "1,234,567,890.12",
    # words
    "sk-learn-compatible-estimators-only",
    "task-4f9a8b7c6d5e4f3a2b1c0d9e8f",
    "the bearer of bad news",
    "Bearer authentication is used",
]


SENTENCES = [
    *("{}", "Use {}.", "it is <{}>, thanks", "連絡先は{}です", "a\n{}\nb", "x='{}'", "|{}|", "2. {}"),
    *("_{}_", "see __{}__.", "**{}**", "`{}`", "\x1b[1;31m{}\x1b[0m", "\u200b{}\u200b", "&lt;{}&gt;", "：{}，"),
    *("\x1b[2K\x1b[1G{}", "\x1b(B{}", "\x1b[38:5:1m{}", "echo \\033[31m{}\\e[0m"),
]


def redact(text):
    return Redactor(Redaction(tuple(DETECTORS))).text(text)


@pytest.mark.parametrize(("label", "value"), [(label, v) for label, values in SENSITIVE.items() for v in values])
def test_finds_exactly_the_value(label, value):
    for sentence in SENTENCES:
        text, expected = sentence.format(value), sentence.format(f"[{label}]")
        assert redact(text) == expected
        for ascii_only in (True, False):
            assert json.loads(redact(json.dumps([text], ensure_ascii=ascii_only))) == [expected]


@pytest.mark.parametrize("label", ["PHONE", "PAYMENT_CARD", "IBAN", "API_KEY"])
def test_finds_the_items_of_a_list_without_spaces(label):
    for value in SENSITIVE[label]:
        assert redact(f"2.{value}\n3.{value}\n4.Call") == f"2.[{label}]\n3.[{label}]\n4.Call"


def test_finds_a_card_at_any_place_in_a_row_of_numbers():
    for before in range(30):
        assert redact("1000 " * before + "4111 1111 1111 1111" + " 1000" * (30 - before)).split() == [
            *["1000"] * before,
            "[PAYMENT_CARD]",
            *["1000"] * (30 - before),
        ]


@pytest.mark.parametrize("kind", ["a column of numbers", "fractions", "UUIDs", "CSV", "JSON vectors"])
def test_data_stays(kind):
    text = text_of(*DIGITS[kind], size=20_000)
    assert redact(text) == text


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_look_alikes_stay(text):
    assert redact(text) == text
    assert redact(f"See {text}, please.") == f"See {text}, please."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4111 1111 1111 1111 123 12/28", "[PAYMENT_CARD] 123 12/28"),
        ("room 4012 4111 1111 1111 1111", "room 4012 [PAYMENT_CARD]"),
        ("4111111111111111 5555555555554444", "[PAYMENT_CARD] [PAYMENT_CARD]"),
        ("BE68 5390 0754 7034 then NO9386011117947 today", "[IBAN] then [IBAN] today"),
        ("a@example.com,b@example.org", "[EMAIL],[EMAIL]"),
        (f"Authorization: Bearer {BODY}.", "Authorization: Bearer [BEARER_TOKEN]."),
    ],
)
def test_neighbours_are_told_apart(text, expected):
    assert redact(text) == expected


def test_only_the_chosen_detectors_run():
    assert Redactor(Redaction(("phone",))).text("jane@example.com, +14155552671") == "jane@example.com, [PHONE]"
