"""`detect` and `detect_all`: the eyes in one picture."""

import math
from dataclasses import replace

from livetrack.config import Config
from livetrack.detection.faces import new_faces
from livetrack.detection.matcher import Match, Search, whole
from livetrack.engine import Engine, engine_for
from livetrack.images import Array, checked
from livetrack.results import Result
from livetrack.threads import on_one_thread
from livetrack.tracking.person import Person
from livetrack.tracking.subject import is_in_seat
from livetrack.tracking.thumbnails import thumbnail, why_no_face

_DEFAULTS = Config()


def _find(image: Array, config: Config, engine: Engine, everyone: bool) -> list[Match]:
    """The faces, the largest first. For the subject alone, smaller ones are not sought."""
    sizes_px = (config.detection.min_eye_distance_px, math.inf)
    searches = [Search(whole(image), sizes_px, is_mirrored) for is_mirrored in (False, True)]
    found: list[Match] = []
    for found in new_faces(engine.matcher, image, searches, config.detection):
        if not everyone and any(_is_seated(one, image, config) for one in found):
            break
    return found


def _is_seated(match: Match, image: Array, config: Config) -> bool:
    return is_in_seat(match.location.middle, config.tracking.seat, image)


def _report(image: Array, match: Match, number: int, config: Config, engine: Engine) -> Result:
    person = Person(config, engine)
    person.number = number
    return person.report(image, engine.measurer.refine(image, match), whole(image), 0.0, 0.0)


@on_one_thread
def detect(image: Array, config: Config | None = None) -> Result:
    """The eyes of the largest clear face in a uint8 picture, BGR or grey.

    With `tracking.seat` it is the largest in that seat. `tracking.max_faces` fills `others`.
    """
    image, config = checked(image), config or _DEFAULTS
    engine, most_others = engine_for(config), config.tracking.max_faces - 1
    matches = _find(image, config, engine, most_others > 0)
    subject = next((match for match in matches if _is_seated(match, image, config)), None)
    if subject:
        result = _report(image, subject, 1, config, engine)
    else:
        result = Result(0.0, False, why_no_face(thumbnail(image)), region=whole(image))
    rest = [match for match in matches if match is not subject][:most_others]
    others = [_report(image, one, number, config, engine) for number, one in enumerate(rest, 2)]
    return replace(result, others=tuple(others)) if others else result


@on_one_thread
def detect_all(image: Array, config: Config | None = None) -> list[Result]:
    """A `Result` for each face in a uint8 picture, the largest first."""
    image, config = checked(image), config or _DEFAULTS
    engine = engine_for(config)
    matches = _find(image, config, engine, True)
    return [_report(image, one, number, config, engine) for number, one in enumerate(matches, 1)]
