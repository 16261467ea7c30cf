"""Reading and printing settings as YAML."""

import difflib
import json
import os
import reprlib
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import yaml

from livetrack.config import Config
from livetrack.config_section import meaning_of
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
    changes: dict[str, dict[str, Any]] = {}
    where = f"{path}: " if path else ""
    try:
        given = _flatten(_read(Path(path))) if path else {}
        if path and given.get("detection.models"):
            given["detection.models"] = str(Path(path).parent / str(given["detection.models"]))
        for name, value in (given | _flatten(sections)).items():
            section, key = name.split(".")
            changes.setdefault(section, {})[key] = value
        return Config(**{name: replace(getattr(Config, name), **changes[name]) for name in changes})
    except ConfigError as error:
        raise ConfigError(f"{where}{error}") from None


def default_config_text() -> str:
    """The defaults as YAML, each with its meaning: the text of config.yaml."""
    lines = ["# livetrack's defaults. This file is read only when --config names it."]
    lines += ["# Keep the settings that you change; the rest may be left out."]
    for section, settings in asdict(Config()).items():
        lines += ["", f"{section}:"]
        for key, value in settings.items():
            shown = value if isinstance(value, str) else json.dumps(value)
            meaning = meaning_of(_SETTINGS[f"{section}.{key}"])
            lines.append(f"  {f'{key}: {shown}':<32} # {meaning}")
    return "\n".join(lines) + "\n"


def _read(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise ConfigError("a config may be 64 KB at most; is this the right file?")
        content = content.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # Pasted from a web page.
        return _plain(yaml.compose(content, _ShallowLoader))
    except OSError as error:
        raise ConfigError(f"cannot read it: {error.strerror}; check the path") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(
            f"line {line} is not YAML ({error.problem}); write `key: value`, indented with spaces"
        ) from error
    except yaml.YAMLError as error:
        raise ConfigError("it is not text in UTF-8; save it as UTF-8") from error


class _ShallowLoader(yaml.SafeLoader):
    """Refuses what could make a small file huge, or overflow the stack."""

    _depth = 0

    def get_event(self) -> yaml.Event:
        event: yaml.Event = super().get_event()  # type: ignore[no-untyped-call]
        self._depth += isinstance(event, yaml.CollectionStartEvent)
        self._depth -= isinstance(event, yaml.CollectionEndEvent)
        if self._depth > MAX_CONFIG_DEPTH:
            raise ConfigError(f"it nests deeper than {MAX_CONFIG_DEPTH} levels; three are enough")
        if isinstance(event, yaml.AliasEvent):
            raise ConfigError(f"the alias *{event.anchor} is not supported; write the value out")
        return event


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
