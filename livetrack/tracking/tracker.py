"""The `Tracker`: frames in, results out. It touches no clock, camera, file or window."""

import math
from numbers import Real

from livetrack.config import Config
from livetrack.detection.reader import Look
from livetrack.engine import engine_for
from livetrack.errors import ImageError
from livetrack.images import Array, checked
from livetrack.results import Reason, Result
from livetrack.threads import on_one_thread
from livetrack.tracking.follower import Follower
from livetrack.tracking.subject import Subject

_USUAL_STEP_S = 1 / 30
_LIKENESS_INTERVAL_S = 0.1
# A face lost while pointing this far from the camera (the sine of 40 degrees) has turned away.
_TURNED_AWAY = 0.64
_LOSS_S = 0.3
_ALIGNED_WITHIN = 0.025


class Tracker:
    """Follows one person's eyes through a sequence of frames."""

    def __init__(self, config: Config | None = None) -> None:
        self._config = config or Config()
        self._engine = engine_for(self._config)
        self.reset()

    def reset(self) -> None:
        """Forgets the person and the time, as for a new video."""
        self._follower = Follower(self._config, self._engine.matcher)
        self._subject = Subject(1, self._config, self._engine)
        self._time_s = math.inf
        self._clock_s = 0.0
        self._compared_s = -math.inf
        self._was_lost = self._turned_away = False

    @on_one_thread
    def update(self, image: Array | None, time_s: float) -> Result:
        """`image` is uint8, BGR or grey; None stands for a moment without a picture."""
        if not isinstance(time_s, float | Real) or not math.isfinite(time_s):
            raise ImageError(f"time_s must be a finite number of seconds, not {time_s!r}")
        image = None if image is None else checked(image)
        time_s = float(time_s)
        # The tracker's own clock always advances, even when the source's repeats or goes back.
        step_s = time_s - self._time_s
        self._clock_s += step_s if step_s > 1e-6 else _USUAL_STEP_S
        self._time_s = time_s
        if image is None:
            return Result(time_s, False, Reason.NO_SIGNAL)

        follower = self._follower
        unseen_s = self._clock_s - follower.seen_s
        match = follower.update(image, self._clock_s)
        if match is None:
            turned = self._turned_away and follower.reason is Reason.NO_FACE
            turned &= unseen_s < self._config.tracking.wait_for_subject_s
            reason = Reason.TURNED_AWAY if turned else follower.reason
            return Result(time_s, False, reason, region=follower.region)
        look = match.look
        assert look
        assert follower.region
        self._turned_away = abs(look.face.forward) > _TURNED_AWAY
        self._was_lost |= unseen_s > _LOSS_S
        if self._clock_s - self._compared_s > _LIKENESS_INTERVAL_S:
            self._check_person(look)
        return self._subject.report(image, match, look, follower.region, time_s, min(unseen_s, 1.0))

    def _check_person(self, look: Look) -> None:
        # A signature is only as good as the alignment of the patch that it is taken from.
        if look.guess.error(look.pair) > _ALIGNED_WITHIN or not self._subject.in_clear_view(look):
            return
        signature, since_s = self._engine.signer(look), self._clock_s - self._compared_s
        if self._subject.likeness.is_other(signature, since_s, self._was_lost):
            self._subject = Subject(self._subject.number + 1, self._config, self._engine)
        self._compared_s, self._was_lost = self._clock_s, False
