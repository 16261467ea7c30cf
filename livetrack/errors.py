"""Errors whose message is one line for the user: the cause, then the fix."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class LivetrackError(Exception):
    """The base of every error that bad input can cause."""


class ConfigError(LivetrackError, ValueError):
    """A setting is unknown, out of range or unreadable."""


class DataError(LivetrackError, ValueError):
    """A labelled folder cannot be read."""


class ImageError(LivetrackError, ValueError):
    """An array is not an image that can be tracked, or its time is not a number."""


class ModelError(LivetrackError):
    """A model file is missing or damaged."""


class OutputError(LivetrackError):
    """An output cannot be written, or would destroy something."""


class SourceError(LivetrackError):
    """A camera, stream or file cannot be read."""


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turns a failure to write into an `OutputError`. A closed pipe is the reader's choice."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        fix = "free some space" if error.errno == errno.ENOSPC else "choose another place"
        raise OutputError(f"cannot write {name}: {error.strerror}; {fix}") from error
