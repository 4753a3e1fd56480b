"""Cross-origin requests, by which a browser's SDK sends. The rules are those of the Collector's receiver."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Final

from spanform.config.receivers import Cors

_ALWAYS_ALLOWED: Final = ("accept", "accept-language", "content-encoding", "content-language", "content-type")


def preflight_headers(cors: Cors, request: Mapping[str, str]) -> dict[str, str]:
    """The answer to a browser that asks whether it may send. Without the allowing headers, it will not."""
    vary = {"Vary": "Origin, Access-Control-Request-Method, Access-Control-Request-Headers"}
    wanted = set(request.get("Access-Control-Request-Headers", "").lower().replace(",", " ").split())
    allowed = {*_ALWAYS_ALLOWED, *map(str.lower, cors.allowed_headers or ("x-requested-with",))}
    origin = _allow_origin(cors, request)
    if not (
        origin and request.get("Access-Control-Request-Method") == "POST" and ("*" in allowed or wanted <= allowed)
    ):
        return vary
    granted = {"Access-Control-Allow-Methods": "POST", "Access-Control-Allow-Headers": ", ".join(sorted(wanted))}
    if cors.max_age:
        granted["Access-Control-Max-Age"] = str(cors.max_age)
    return vary | origin | granted


def answer_headers(cors: Cors, request: Mapping[str, str]) -> dict[str, str]:
    """What lets a page read an answer. Errors need it too, or its SDK could not tell when to retry."""
    origin = _allow_origin(cors, request)
    exposed = {"Access-Control-Expose-Headers": ", ".join(("Retry-After", *cors.exposed_headers))} if origin else {}
    return {"Vary": "Origin"} | origin | exposed


def _allow_origin(cors: Cors, request: Mapping[str, str]) -> dict[str, str]:
    origin = request.get("Origin", "")
    patterns = (pattern.replace("[", "[[]") for pattern in cors.allowed_origins)  # brackets are an IPv6 address's
    if not (origin and origin.isascii() and any(fnmatchcase(origin.lower(), pattern) for pattern in patterns)):
        return {}
    return {
        "Access-Control-Allow-Origin": "*" if "*" in cors.allowed_origins else origin,
        "Access-Control-Allow-Credentials": "true",
    }
