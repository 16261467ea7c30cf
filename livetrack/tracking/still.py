"""`detect`: the eyes in one picture."""

import math

from livetrack.config import Config
from livetrack.detection.matcher import Match
from livetrack.detection.reader import Look
from livetrack.engine import engine_for, logit_of
from livetrack.images import Array, checked
from livetrack.results import Result
from livetrack.threads import on_one_thread
from livetrack.tracking.follower import is_plausible
from livetrack.tracking.lookout import search_in, thumbnail, whole, why_no_face
from livetrack.tracking.subject import Subject


def find_eyes(image: Array, config: Config) -> tuple[Match, Look] | None:
    engine, least_px = engine_for(config), config.detection.min_eye_distance_px
    least_logit = logit_of(config.detection.find_confidence)
    for mirrored in (False, True):
        match = search_in(engine.matcher, image, whole(image), (least_px, math.inf), mirrored)
        if (
            match
            and match.look
            and match.logit >= least_logit
            and is_plausible(match, image, least_px)
        ):
            return match, engine.reader.refine(image, match.look)
    return None


@on_one_thread
def detect(image: Array, config: Config | None = None) -> Result:
    """The eyes of the largest clear face in a uint8 picture, BGR or grey."""
    image, config = checked(image), config or Config()
    found = find_eyes(image, config)
    if found is None:
        return Result(0.0, False, why_no_face(thumbnail(image)), region=whole(image))
    return Subject(1, config, engine_for(config)).report(image, *found, whole(image), 0.0, 0.0)
