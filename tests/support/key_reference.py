"""Writes the key reference in docs/configuration.md from the configuration's models: `make docs`."""

from pathlib import Path
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from spanform.config import Config
from spanform.config.base import Secret, Section
from spanform.config.exporters import EXPORTER_TYPES, ExporterConfig, OtlpExporterConfig
from spanform.config.loader import sections_in
from spanform.config.policy import PolicyConfig, TopLevelPolicyConfig
from spanform.config.receivers import Protocols

PAGE = Path(__file__).parents[2] / "docs" / "configuration.md"
MARKER = "<!-- The rest is generated from src/spanform/config by `make docs`. -->\n"

_NAMED_TYPES = ("duration", "size", "host:port")
_PLAIN_TYPES = {str: "text", int: "integer", float: "number", bool: "boolean", Path: "path", Secret: "secret"}


def page():
    """The page as it should be."""
    own = Config.model_fields.keys() - TopLevelPolicyConfig.model_fields.keys() - {"receivers", "exporters"}
    policy = "At the top level for all exporters. All but `redaction` can also be set on one exporter."
    tables = [
        ("Receivers", "Under `receivers.otlp.protocols`.", _rows(Protocols)),
        ("Every exporter", "Under `exporters.TYPE` or `exporters.TYPE/NAME`.", _rows(ExporterConfig, PolicyConfig)),
        ("Both OTLP exporters", "", _rows(OtlpExporterConfig, ExporterConfig)),
        *((f"`{name}` exporter", "", _rows(model, model.__base__)) for name, model in EXPORTER_TYPES.items()),
        ("Content policy", f"{policy} See [content.md](content.md).", _rows(TopLevelPolicyConfig)),
        ("The rest", "At the top level.", [row for row in _rows(Config) if row[0].split(".")[0].strip("[]") in own]),
    ]
    text = PAGE.read_text().partition(MARKER)[0] + MARKER
    for title, intro, rows in tables:
        lines = [f"| `{key}` | {kind} | {default} | {meaning} |" for key, kind, default, meaning in rows]
        table = "\n".join(["| Key | Type | Default | Meaning |", "|---|---|---|---|", *lines])
        text += "\n" + "\n\n".join(filter(None, (f"### {title}", intro, table))) + "\n"
    return text


def _rows(model, inherited=Section, prefix=""):
    for name, field in model.model_fields.items():
        if name in inherited.model_fields or (model is Config and name == "exporters"):
            continue
        if section := next(sections_in(field.annotation), None):
            is_list = get_origin(field.annotation) in (list, tuple)
            key = prefix + name + "[]" * is_list
            if field.description:
                yield key, "list" if is_list else "section", "", field.description
            yield from _rows(section, prefix=f"{key}.")
        else:
            assert field.description, f"{model.__name__}.{name} needs a docstring"
            kind = _type(Annotated[field.annotation, None, *field.metadata])
            default = "required" if field.is_required() else _value(field.get_default(call_default_factory=True), kind)
            yield prefix + name, kind, default, " ".join(field.description.split())


def _type(annotation):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return next((name for name in _NAMED_TYPES if name in arguments), None) or _type(arguments[0])
    if origin in (Union, UnionType):
        return " or ".join(_type(argument) for argument in arguments if argument is not type(None))
    if origin is Literal:
        return ", ".join(f"`{argument}`" for argument in arguments)
    if origin in (list, tuple):
        return f"list of {_type(arguments[0])}"
    if origin is dict:
        return f"map to {_type(arguments[1])}"
    return _PLAIN_TYPES[annotation]


def _value(value, kind):
    if value in (None, (), [], {}):
        return ""
    if kind == "duration":
        value = f"{value * 1000:g}ms" if 0 < value < 1 else f"{value / 60:g}m" if value >= 60 else f"{value:g}s"
    elif kind == "size":
        value = f"{value / 2**30:g}GiB" if value >= 2**30 else f"{value / 2**20:g}MiB"
    elif kind.startswith("list"):
        value = f"[{', '.join(value)}]"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


if __name__ == "__main__":
    PAGE.write_text(page())
