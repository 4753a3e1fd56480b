"""A YAML file as plain data, with the environment and other files filled in, and the line of every key."""

import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Final

import yaml

from spanform.config.base import ConfigError
from spanform.files.text import decode_text

Place = tuple[str | int, ...]  # the keys and list positions that lead to a value

_REFERENCE: Final = re.compile(r"\$\$|\$\{(?P<inside>[^}]*)\}")
_VARIABLE: Final = re.compile(r"(?:env:)?(?P<name>[A-Za-z_]\w*)(?::-(?P<default>.*))?", re.ASCII | re.DOTALL)
_MAX_VALUES: Final = 100_000  # aliases can multiply a small file without end
_STANDARD_TAG: Final = "tag:yaml.org,2002:"
_NULL: Final = _STANDARD_TAG + "null"
_MERGE: Final = _STANDARD_TAG + "merge"


class Document:
    """Scalars stay text and the models convert them, so YAML cannot turn `007` into 7 or `no` into false."""

    def __init__(self, path: Path, before_reading: Callable[[Path], None]) -> None:
        """Raises ConfigError."""
        self._path = path
        self._before_reading = before_reading
        self._lines: dict[Place, int] = {}
        self._values = 0
        try:
            root = yaml.compose(self._text_of(path), yaml.SafeLoader)
            self.data = root and self._read(root, ())
        except OSError as error:
            raise ConfigError(f"cannot read {path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            # The error's own text quotes the line, which may hold a secret.
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = ", ".join(filter(None, (error.context, error.problem)))
            raise ConfigError(f"{path}:{line}: not valid YAML: {problem}") from None
        except (yaml.YAMLError, UnicodeDecodeError):
            raise ConfigError(f"{path}: not UTF-8 text") from None
        except RecursionError:
            raise ConfigError(f"{path}: nested too deeply") from None

    def describe(self, place: Place, problem: str) -> str:
        """`file:line: key: problem`, with the line of the nearest key that is in the file."""
        lines = (self._lines.get(place[:length]) for length in range(len(place), 0, -1))
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")
        return ": ".join(filter(None, (f"{self._path}:{next(filter(None, lines), 1)}", key, problem)))

    def _text_of(self, path: Path) -> str:
        self._before_reading(path)
        return decode_text(path.read_bytes())

    def _read(self, node: yaml.Node, place: Place) -> object:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._values += 1
        if self._values > _MAX_VALUES:
            raise ConfigError(f"{self._path}: more than {_MAX_VALUES:,} values")
        if not node.tag.startswith(_STANDARD_TAG):  # or `!env TOKEN` would be the token "TOKEN"
            raise ConfigError(self.describe(place, "quote a value that starts with !; a variable is ${env:NAME}"))
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self._read(item, (*place, index)) for index, item in enumerate(node.value)]
        if node.tag == _NULL:
            return None
        return _REFERENCE.sub(lambda reference: self._resolve(reference["inside"], place), node.value)

    def _read_mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, object]:
        merged: dict[str, object] = {}
        own: dict[str, object] = {}
        for key, value in node.value:
            if key.tag == _MERGE:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise ConfigError(self.describe(place, "only keys and values can be merged with <<"))
                    merged = self._read_mapping(source, place) | merged
                continue
            if not isinstance(key, yaml.ScalarNode):
                raise ConfigError(self.describe(place, "a key must be text"))
            inner = (*place, key.value)
            first, self._lines[inner] = self._lines.get(inner), key.start_mark.line + 1
            if key.value in own:
                raise ConfigError(self.describe(inner, f"duplicate key, first on line {first}"))
            own[key.value] = self._read(value, inner)
        return merged | own

    def _resolve(self, inside: str | None, place: Place) -> str:
        if inside is None:
            return "$"
        if inside.startswith("file:"):
            return self._included(Path(os.path.expanduser(inside.removeprefix("file:"))), place)
        variable = _VARIABLE.fullmatch(inside)
        if not variable:
            raise ConfigError(
                self.describe(place, "expected ${env:NAME}, ${env:NAME:-default} or ${file:PATH}; $$ is a plain $")
            )
        value = os.environ.get(variable["name"], variable["default"])
        if value is None:
            logging.getLogger("spanform.config").warning(self.describe(place, f"{variable['name']} is not set"))
        return value or ""

    def _included(self, path: Path, place: Place) -> str:
        try:
            return self._text_of(path).strip()
        except OSError as error:
            raise ConfigError(self.describe(place, f"cannot read {path}: {error.strerror}")) from None
        except ValueError:
            raise ConfigError(self.describe(place, f"{path} is not UTF-8 text")) from None
