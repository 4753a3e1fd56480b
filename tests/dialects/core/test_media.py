import pytest

from tests.support.normalized import (
    cases,
    linked,
    parts_of,
    referenced,
    text,
)

TOKEN = "@@@langfuseMedia:type=image/png|id=m1|source=bytes@@@"
UPLOAD = referenced("m1", "image/png", meta={"source": "bytes"})

BLOCKS = {
    "a token": (TOKEN, [UPLOAD]),
    "pairs in another order": ("@@@langfuseMedia:source=bytes|id=m1|type=image/png@@@", [UPLOAD]),
    "text around tokens": (f"See {TOKEN} \n{TOKEN}{TOKEN}.", [text("See "), UPLOAD, UPLOAD, UPLOAD, text(".")]),
    "after a token that never closed": (f"@@@langfuseMedia:id=m0 {TOKEN}", [text("@@@langfuseMedia:id=m0 "), UPLOAD]),
    "metadata goes on the first piece": (
        {"type": "text", "text": f"See {TOKEN} now", "lang": "en"},
        [text("See ", meta={"lang": "en"}), UPLOAD, text(" now")],
    ),
    "in a refusal": (
        {"type": "refusal", "refusal": f"Not {TOKEN}!"},
        [text("Not ", refusal=True), UPLOAD, text("!", refusal=True)],
    ),
    "as a url": (
        {"type": "image_url", "image_url": {"url": TOKEN, "detail": "low"}},
        [referenced("m1", "image/png", meta={"source": "bytes", "detail": "low"})],
    ),
    "as base64": ({"type": "file", "data": TOKEN, "filename": "a.png"}, [UPLOAD | {"filename": "a.png"}]),
    "a data URI is a url": (
        {"inlineData": {"data": "data:image/gif;base64,R0"}},
        [linked("data:image/gif;base64,R0", "image/gif")],
    ),
    "the declared type beats its prefix": (
        {"inlineData": {"data": "data:image/gif;base64,R0", "mimeType": "image/png"}},
        [linked("data:image/gif;base64,R0", "image/png")],
    ),
    "a data URI without a type": ({"type": "image", "url": "data:;base64,R0"}, [linked("data:;base64,R0", "image/*")]),
}


@cases("block, parts", BLOCKS)
def test_media(block, parts):
    assert parts_of(block) == parts


@pytest.mark.parametrize(
    "malformed",
    [TOKEN[:-1], TOKEN.replace("m1", ""), *(TOKEN.replace(f"{key}=", "other=") for key in ("type", "id", "source"))],
)
def test_a_malformed_token_is_text(malformed):
    assert parts_of(malformed) == [text(malformed)]
