import base64
import hashlib
import json

import pytest

from spanform.otlp.values import Binary
from spanform.policy.media import replace_media

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
ENCODED = base64.b64encode(PNG).decode()
SHA256 = hashlib.sha256(PNG).hexdigest()
DESCRIPTION = f"[image/png, 264 bytes, sha256:{SHA256}]"


def test_a_blob_part_becomes_a_file_part():
    part = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": ENCODED, "filename": "a.png"}
    assert replace_media(part, 0) == {
        "type": "file",
        "modality": "image",
        "mime_type": "image/png",
        "filename": "a.png",
        "file_id": f"sha256:{SHA256}",
        "size": 264,
    }


@pytest.mark.parametrize(
    ("shape", "payload"),
    [
        (lambda media: {"image_url": {"url": media}}, f"data:image/png;base64,{ENCODED}"),
        (lambda media: {"type": "base64", "media_type": "image/png", "data": media}, ENCODED),
        (lambda media: {"inline_data": {"data": media}}, base64.urlsafe_b64encode(PNG).decode()),
        (lambda media: {"source": {"bytes": media}}, Binary.of(PNG)),
        (lambda media: {"data": media}, base64.encodebytes(PNG).decode()),
        (lambda media: json.dumps([json.dumps({"data": media}, separators=",:")], separators=",:"), ENCODED),
        (lambda media: f"Look: ![]({media}), nice", f"data:image/png;base64,{ENCODED}"),
        (lambda media: f"{{'data': '{media}', 'cut", ENCODED),
        (lambda media: f"{{'bytes': {media}}}", repr(PNG)),
    ],
)
def test_every_copy_gets_the_same_description(shape, payload):
    assert replace_media(shape(payload), 0) == shape(DESCRIPTION)


def test_a_declared_type_is_believed_at_any_size():
    expected = f"[audio/wav, 3 bytes, sha256:{hashlib.sha256(bytes(3)).hexdigest()}]"
    assert replace_media({"mimeType": "audio/wav", "data": "AAAA"}, 0)["data"] == expected


def test_a_payload_that_was_cut_off_is_described_as_far_as_it_goes():
    assert replace_media(f'["data:image/png;base64,{ENCODED[:101]}', 0).startswith('["[image/png, 75 bytes, ')


@pytest.mark.parametrize(
    "value",
    [
        {"signature": ENCODED[20:]},
        {"type": "reasoning", "kind": "encrypted", "data": ENCODED[20:]},
        {"content": "Word\n" * 100},
        {"content": "ACGT" * 100},
        {"mime_type": "text/plain", "content": "Hello"},
        {"url": "https://example.com/a.png"},
    ],
)
def test_what_is_no_file_stays(value):
    assert replace_media(value, 0) == value


def test_small_files_can_be_left_alone():
    assert replace_media({"data": ENCODED}, len(ENCODED)) == {"data": ENCODED}
