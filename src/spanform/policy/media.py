"""Inline media in any provider's shape, and its replacement by type, size and SHA-256."""

import base64
import codecs
import hashlib
import re
from typing import Final

from spanform.jsontext import Json, JsonObject
from spanform.otlp.values import Binary
from spanform.policy import markers
from spanform.policy.trees import inside, utf8

_MAGIC: Final = {
    "iVBORw0KGg": "image/png",
    "/9j/": "image/jpeg",
    "_9j_": "image/jpeg",  # Google's SDK writes URL-safe base64
    "R0lGOD": "image/gif",
    "JVBERi0": "application/pdf",
    "UklGR": None,  # RIFF: WebP or WAV
    "SUQz": "audio/mpeg",
    "T2dnUw": "audio/ogg",
}
_MIME_KEYS: Final = ("mime_type", "mimeType", "media_type", "mediaType")
_MIME_TYPE: Final = re.compile(r"[\w.+-]{1,20}/[\w.+-]{1,79}", re.ASCII)
_MEDIA_KEY: Final = re.compile(r"(?i)(?:data|content|bytes|image|audio|blob|base64|b64_json|result|embedding)\Z")
_SIGNATURE_KEY: Final = re.compile(r"(?i)(?:signature|encrypted_?content|redacted_?content)\Z")
_BASE64: Final = re.compile(r"(?:[\w+/-]++(?:\r?\n)?)++={0,2}\n?", re.ASCII)
_LONG: Final = 256  # no key, id or word is this long

# What can be known for media inside other text, such as Markdown, a Python repr or cut-off JSON.
_IN_TEXT: Final = re.compile(
    r"data:(?P<mime_type>[\w.+/-]{0,100})(?:;[\w-]{1,20}=[\w.-]{1,100}){0,3};base64,(?P<uri>[A-Za-z0-9+/]++={0,2})"
    rf"|(?<![\w+/-])(?P<bare>(?:{'|'.join(_MAGIC)})[\w+/-]{{64,}}+={{0,2}})"
    r"|\bb'(?P<repr>(?=[^']{0,16}\\x)(?:[^'\\]|\\[^x]|\\x[0-9a-f]{2}){64,}+)'?",
    re.ASCII,
)


def is_signature(key: str, text: str) -> bool:
    """Whether this is a provider's opaque token, which is worthless once a single byte has changed."""
    return bool(len(text) >= 8 and _SIGNATURE_KEY.search(key) and _BASE64.fullmatch(text) and not text.isdigit())


def is_media(key: str, text: str, holder: JsonObject | None) -> bool:
    """Whether the whole text is base64 of a file."""
    if not text or (len(text) < 32 and not holder):
        return False
    if holder and _MEDIA_KEY.search(key) and not text.isdigit() and _declares_media(holder):
        return bool(_BASE64.fullmatch(text))
    if len(text) >= 32 and text.startswith(tuple(_MAGIC)):
        return bool(_BASE64.fullmatch(text))
    # A list of words, one to a line, also fits the alphabet.
    return len(text) >= _LONG and bool(_MEDIA_KEY.search(key) and _looks_random(text[:60]) and _BASE64.fullmatch(text))


def _looks_random(start: str) -> bool:
    return "\n" not in start and start not in (start.lower(), start.upper())


def _declares_media(holder: JsonObject) -> bool:
    kind = holder.get("type")
    return kind in ("blob", "base64") or not (_mime_type(holder) or "text/").startswith(("text/", "application/json"))


def _mime_type(holder: JsonObject | None) -> str | None:
    given = (holder.get(key) for key in _MIME_KEYS) if holder else ()
    return next((value for value in given if isinstance(value, str) and _MIME_TYPE.fullmatch(value)), None)


def _decode(text: str) -> bytes:
    """Also reads the URL-safe alphabet, and as much as there is of a payload that was cut off."""
    characters = "".join(text.split()).rstrip("=")
    return base64.urlsafe_b64decode(characters[: len(characters) - (len(characters) % 4 == 1)] + "==")


def _describe(data: bytes, mime_type: str | None) -> tuple[str, int, str]:
    start = Binary.of(data[:9])
    sniffed = next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), None)
    return mime_type or sniffed or "application/octet-stream", len(data), hashlib.sha256(data).hexdigest()


def _describe_match(found: re.Match[str]) -> str:
    if found["repr"]:
        return markers.media(*_describe(codecs.escape_decode(utf8(found["repr"]))[0], None))
    return markers.media(*_describe(_decode(found["uri"] or found["bare"]), found["mime_type"]))


def replace_media(value: Json, larger_than: int, key: str = "", holder: JsonObject | None = None) -> Json:
    """The value with a description in place of each file whose encoded form is larger than the given size."""
    if isinstance(value, list):
        return [replace_media(item, larger_than, key) for item in value]
    if isinstance(value, dict):
        return (
            _file_part(value, larger_than)
            or _image_item(value, larger_than)
            or {name: replace_media(item, larger_than, name, value) for name, item in value.items()}
        )
    if not isinstance(value, str) or len(value) <= larger_than or is_signature(key, value) or is_sealed(key, holder):
        return value
    if is_media(key, value, holder):
        return markers.media(*_describe(_decode(value), _mime_type(holder)))

    def within(tree: Json) -> Json:
        if tree is not value:
            return replace_media(tree, larger_than, key)
        return _IN_TEXT.sub(lambda found: _describe_match(found) if len(found[0]) > larger_than else found[0], tree)

    return inside(value, within)


def is_sealed(key: str, holder: JsonObject | None) -> bool:
    """Whether this field is the payload of encrypted reasoning."""
    if key != "data" or not holder or holder.get("type") not in ("reasoning", "redacted_thinking"):
        return False
    return is_signature("signature", holder[key]) if isinstance(holder[key], str) else False


def _file_part(part: JsonObject, larger_than: int) -> JsonObject | None:
    """A `blob` part must hold base64, so it becomes a `file` part, whose id is the digest."""
    content = part.get("content")
    if part.get("type") != "blob" or not isinstance(content, str) or len(content) <= larger_than:
        return None
    if not _BASE64.fullmatch(content):
        return None
    mime_type, size, sha256 = _describe(_decode(content), _mime_type(part))
    rest = {name: replace_media(item, larger_than, name) for name, item in part.items() if name != "content"}
    return rest | {"type": "file", "mime_type": mime_type, "file_id": f"sha256:{sha256}", "size": size}


def _image_item(item: JsonObject, larger_than: int) -> JsonObject | None:
    """Backends show a whole message as JSON if an image's URL is not one, so the description becomes text."""
    image = item.get("image_url") if item.get("type") == "image_url" else None
    url = image.get("url") if isinstance(image, dict) else None
    if not isinstance(url, str) or len(url) <= larger_than or not (found := _IN_TEXT.fullmatch(url)):
        return None
    return {"type": "text", "text": _describe_match(found)}
