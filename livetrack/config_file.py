"""Reading, checking and printing settings as YAML."""

import difflib
import json
import os
import reprlib
from collections.abc import Mapping
from dataclasses import asdict, fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import yaml

from livetrack.config import ORDERED_SETTINGS, Config
from livetrack.errors import ConfigError

MAX_CONFIG_BYTES = 64 * 1024
MAX_CONFIG_DEPTH = 8
_SETTINGS = {
    f"{section.name}.{setting.name}": setting
    for section in fields(Config)
    for setting in fields(getattr(Config(), section.name))
}
_SECTIONS = [section.name for section in fields(Config)]


def load_config(
    path: str | os.PathLike[str] | None = None, **sections: Mapping[str, Any]
) -> Config:
    """The defaults, changed by a YAML file and then by keywords: `driver={"sleep_s": 2}`."""
    values = asdict(Config())
    where = f"{path}: " if path else ""
    try:
        given = _flatten(_read(Path(path))) if path else {}
        if path and given.get("detection.models"):
            given["detection.models"] = str(Path(path).parent / str(given["detection.models"]))
        for name, value in (given | _flatten(sections)).items():
            section, key = name.split(".")
            values[section][key] = _converted(name, value)
        _check_order(values)
    except ConfigError as error:
        raise ConfigError(f"{where}{error}") from None
    return msgspec.convert(values, Config)


def default_config_text() -> str:
    lines = ["# livetrack's defaults. This file is read only when --config names it."]
    lines += ["# Keep the settings that you change; the rest may be left out."]
    for section, settings in asdict(Config()).items():
        lines += ["", f"{section}:"]
        for key, value in settings.items():
            shown = value if isinstance(value, str) else json.dumps(value)
            lines.append(f"  {f'{key}: {shown}':<32} # {_meaning(f'{section}.{key}')}")
    return "\n".join(lines) + "\n"


def _meaning(name: str) -> str:
    annotation: Any = _SETTINGS[name].type
    return str(annotation.__metadata__[-1])


def _read(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise ConfigError("a config may be 64 KB at most; is this the right file?")
        content = content.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # Pasted from a web page.
        _check_shape(content)
        return _plain(yaml.compose(content, yaml.SafeLoader))
    except OSError as error:
        raise ConfigError(f"cannot read it: {error.strerror}; check the path") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(
            f"line {line} is not YAML ({error.problem}); write `key: value`, indented with spaces"
        ) from error
    except yaml.YAMLError as error:
        raise ConfigError("it is not text in UTF-8; save it as UTF-8") from error


def _check_shape(content: bytes) -> None:
    depth = 0
    for event in yaml.parse(content, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_CONFIG_DEPTH:
            raise ConfigError(f"it nests deeper than {MAX_CONFIG_DEPTH} levels; two are enough")
        if isinstance(event, yaml.AliasEvent):
            raise ConfigError(f"the alias *{event.anchor} is not supported; write the value out")


def _plain(node: yaml.Node | None) -> Any:
    """Values stay text, for the setting's own type to read: YAML takes 010 for 8, 1:30 for 90."""
    if isinstance(node, yaml.MappingNode):
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if (name := _normal(key.value)) in mapping:
                line = key.start_mark.line + 1
                raise ConfigError(f"line {line} gives {name} a second time; keep one")
            mapping[name] = _plain(value)
        return mapping
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    return None if node is None or node.tag.endswith(":null") else node.value


def _normal(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def _flatten(sections: Any) -> dict[str, Any]:
    if not isinstance(sections, Mapping | None):
        raise ConfigError("it must hold sections of `key: value` lines; see `livetrack config`")
    flat: dict[str, Any] = {}
    for section, settings in (sections or {}).items():
        if isinstance(settings, Mapping):
            named = {f"{section}.{key}": value for key, value in settings.items()}
        elif section in _SECTIONS and settings is not None:
            raise ConfigError(f"{section} is a section; put indented `key: value` lines under it")
        else:
            named = {} if section in _SECTIONS else {section: settings}
        for name in named:
            if name not in _SETTINGS:
                raise ConfigError(f"unknown setting {reprlib.repr(name)}; {_suggestion(name)}")
            if name in flat:
                raise ConfigError(f"{name} is given twice; keep one")
        flat |= named
    return flat


def _suggestion(name: str) -> str:
    key = name.rpartition(".")[2]
    nearest = [known for known in _SETTINGS if known.endswith(f".{key}")]
    nearest += difflib.get_close_matches(name, [*_SETTINGS, *_SECTIONS], 1, cutoff=0.4)
    return f"did you mean {nearest[0]}?" if nearest else "see `livetrack config`"


def _converted(name: str, value: Any) -> Any:
    setting = _SETTINGS[name]
    word = value
    if isinstance(value, str) and name != "detection.models":
        word = value.upper() if name == "capture.format" else value.strip().lower()
        word = {"yes": True, "on": True, "no": False, "off": False, "none": None}.get(word, word)
    elif isinstance(value, os.PathLike):
        word = os.fspath(value)
    try:
        return msgspec.convert(word, setting.type, strict=False)
    except msgspec.ValidationError as error:
        expected = str(error).replace("`", "").replace(", got str", "")
        raise ConfigError(
            f"{name} cannot be {reprlib.repr(value)}: {expected}. It means: {_meaning(name)} "
            f"(default {setting.default})"
        ) from error


def _check_order(values: dict[str, dict[str, Any]]) -> None:
    for section, *keys in ORDERED_SETTINGS:
        for lower, upper in pairwise(keys):
            if values[section][lower] > values[section][upper]:
                raise ConfigError(
                    f"{section}.{lower} ({values[section][lower]}) is above "
                    f"{section}.{upper} ({values[section][upper]}); change one of them"
                )
