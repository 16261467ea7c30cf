"""How a section of the config checks itself, whether it was read from a file or built by hand."""

import os
import reprlib
from dataclasses import Field, dataclass, fields
from itertools import pairwise
from typing import Any, ClassVar

import msgspec
import numpy as np

from livetrack.errors import ConfigError

_WORDS = {"yes": True, "on": True, "no": False, "off": False, "none": None}


def meaning_of(setting: Field[Any]) -> str:
    """The comment that ends a setting's annotation."""
    annotation: Any = setting.type
    return str(annotation.__metadata__[-1])


@dataclass(frozen=True)
class Section:
    """A setting is one line: `name: Annotated[type, "meaning"] = default`.

    Each value is converted to its type, from text or NumPy too, or refused with a `ConfigError`.
    """

    # In each chain of names, a setting may not be larger than the next.
    _ordered: ClassVar[tuple[tuple[str, ...], ...]] = ()

    def __post_init__(self) -> None:
        section = type(self).__name__.removesuffix("Config").lower()
        for setting in fields(self):
            if (value := getattr(self, setting.name)) is setting.default:
                continue
            try:
                object.__setattr__(self, setting.name, self._converted(setting, value))
            except ValueError as error:
                expected = str(error).replace("`", "").replace(", got str", "")
                raise ConfigError(
                    f"{section}.{setting.name} cannot be {reprlib.repr(value)}: {expected}. "
                    f"It means: {meaning_of(setting)} (default {setting.default})"
                ) from None
        for lower, upper in (pair for chain in self._ordered for pair in pairwise(chain)):
            if getattr(self, lower) > getattr(self, upper):
                raise ConfigError(
                    f"{section}.{lower} ({getattr(self, lower)}) is above "
                    f"{section}.{upper} ({getattr(self, upper)}); change one of them"
                )

    def _converted(self, setting: Field[Any], value: object) -> object:
        value = _builtin(value)
        if isinstance(value, str):
            value = self._from_text(setting.name, value)
        return msgspec.convert(value, setting.type, strict=False)

    def _from_text(self, name: str, text: str) -> object:
        """Letter case and outer spaces mean nothing, unless a section overrides this."""
        word = text.strip().lower()
        return _WORDS.get(word, word)


def _builtin(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_builtin(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
