"""Files: by URL, inline, or as a media token that stands for an upload."""

import re
from typing import Final

from spanform.dialects.core.fields import Fields
from spanform.jsontext import Json, JsonObject
from spanform.model import File, FileKind, Part, Text

TOKEN_START: Final = "@@@langfuseMedia:"
_TOKEN: Final = re.compile(TOKEN_START + r"((?:[^@]|@(?!@@))*+)(?=@@@)")
_DATA_URI_TYPE: Final = re.compile(r"data:([\w.+-]+/[\w.+-]+)")


def file_part(
    kind: FileKind, content: Json, fields: Fields, media_type: str | None = None, modality: str | None = None
) -> list[Part] | None:
    """A file from its payload, or None without one. Nothing is decoded or fetched."""
    if not isinstance(content, str) or not content:
        return None
    file = File(kind, content, media_type, fields.take_string("filename"), metadata=fields.remainder())
    if content.startswith("data:") and kind != "reference":
        file.kind = "url"
        if media_type is None and (declared := _DATA_URI_TYPE.match(content)):
            file.media_type = declared[1]
    elif content.startswith(TOKEN_START):
        match split_tokens(content, False, file.metadata):
            case [File() as upload]:
                upload.filename = file.filename
                return [upload]
    if file.media_type is None and modality:
        file.media_type = f"{modality}/*"
    return [file]


def first_file(
    fields: Fields, payloads: dict[str, FileKind], media_type: str | None = None, modality: str | None = None
) -> list[Part] | None:
    """A file from the first of these fields that holds a payload."""
    for name, kind in payloads.items():
        if content := fields.take_string(name):
            return file_part(kind, content, fields, media_type, modality)
    return None


def split_tokens(text: str, refusal: bool, metadata: JsonObject | None) -> list[Part]:
    """Text cut around its media tokens. The metadata goes on the first piece."""
    parts: list[Part] = []
    position = 0
    for token in _TOKEN.finditer(text):
        pairs = dict(pair.split("=", 1) for pair in token[1].split("|") if "=" in pair)
        if token.start() < position or not (pairs.get("type") and pairs.get("id") and pairs.get("source")):
            continue
        if (before := text[position : token.start()]).strip():
            parts.append(Text(before, refusal))
        parts.append(File("reference", pairs["id"], pairs["type"], metadata={"source": pairs["source"]}))
        position = token.end() + len("@@@")
    if (after := text[position:]).strip():
        parts.append(Text(after, refusal))
    if metadata:
        parts[0].metadata = metadata | (parts[0].metadata or {})
    return parts
