"""Filling in the pages' templates. All text is escaped, in markup and in scripts."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from livetrack.output.times import clock_text

if TYPE_CHECKING:
    import jinja2

# Near the top of every page, so that ours can be told from a user's own.
MARK = '<meta name="generator" content="livetrack">'


def has_extra() -> bool:
    """Whether pages can be made."""
    return all(find_spec(name) for name in ("jinja2", "uplot"))


@cache
def _from_uplot(name: str) -> str:
    # Read, not imported: the package's Python half would load IPython.
    path = distribution("uplot-python").locate_file(f"uplot/static/{name}")
    return Path(str(path)).read_text("utf-8")


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {"from_uplot": _from_uplot, "mark": MARK}
    environment.filters |= {
        "clock": clock_text,
        "words": lambda name: name.replace("_", " "),
        "percent": lambda share: "" if share is None else f"{share:.1%}",
    }
    return environment


def render(template: str, values: Mapping[str, object]) -> bytes:
    """The page, in UTF-8. Bytes of a file's name that are no text become question marks."""
    return _environment().get_template(template).render(values).encode("utf-8", "replace")
