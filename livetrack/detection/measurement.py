"""Measuring a face that a matcher has picked: the same networks serve every matcher."""

from livetrack.detection.matcher import Match, Survey
from livetrack.detection.networks import EyeNetwork, EyeReading, FaceNetwork, FaceReading
from livetrack.detection.patches import Axes, Location
from livetrack.images import Array

Eyes = tuple[EyeReading, EyeReading]

# In eye distances, from the spreads of the training guesses: how far off a guess may be for the
# face to be judged at its best, and for the eyes to be measured at theirs.
_FACE_REACH, _EYE_REACH = 0.17, 0.06
_MOST_REREADINGS = 2
# A guess that is well off scores low even on a face, so only what is under this is given up.
_LOST_LOGIT = -3.0
# In eye distances: about twice the noise of the face network.
_SETTLED = 0.04
# Clear eyes score over this, and vouch for their face without the face network. Fainter ones may
# be read where they were sought, and so fall behind.
_VOUCHING_LOGIT = 8.0


def _seen(rough: Location, eyes: Eyes) -> Location:
    """A rough location, corrected by the corners of whichever eyes are in sight."""
    right, left = eyes
    at_right = (right.inner + right.outer) / 2 if right.visible_logit > 0 else rough.right
    at_left = (left.inner + left.outer) / 2 if left.visible_logit > 0 else rough.left
    line, axis = rough.left - rough.right, rough.axis
    # Towards profile, the line between the eyes tells less and less of size and roll.
    trust = min(max(abs(line / axis) - 0.55, 0.0) / 0.35, 1.0)
    return Location(at_right, at_left, axis + trust * (at_left - at_right - line))


def _logit(face: FaceReading, right: EyeReading, left: EyeReading) -> float:
    """A face is believed less if neither eye shows well, and more if both are clear."""
    fainter, clearer = sorted((right.visible_logit, left.visible_logit))
    return face.logit + 0.5 * min(max(clearer - 4, -6), 0) + 2.0 * (fainter > _VOUCHING_LOGIT)


class Measurer:
    """Reads a face and its eyes, again if need be, until they lie where they were sought."""

    def __init__(self, face: FaceNetwork, eyes: EyeNetwork) -> None:
        self.face, self.eyes = face, eyes

    def carry(self, last: Match, guess: Location, eyes: Eyes, survey: Survey) -> Match | None:
        """The last frame's face with this frame's eyes, if those leave no doubt."""
        right, left = eyes
        if right.visible_logit < _VOUCHING_LOGIT or left.visible_logit < _VOUCHING_LOGIT:
            return None
        seen = _seen(last.location, eyes)
        if guess.error(seen) > _EYE_REACH:
            return None
        return Match(last.logit, seen, last.forward, right, left, survey, True)

    def measure(
        self,
        image: Array,
        face: FaceReading,
        read_at: Axes,
        first: tuple[Location, Eyes] | None = None,
        survey: Survey | None = None,
    ) -> Match | None:
        """Completes a reading of the face, or gives None if it is none after all.

        `first` is a reading of the eyes that has been made already, and where.
        """
        for _ in range(_MOST_REREADINGS):
            if face.logit < _LOST_LOGIT or read_at.error(face.location.axes()) < _FACE_REACH:
                break
            (face,) = self.face.read(image, [read_at := face.location.axes()])
        if face.logit < _LOST_LOGIT:
            return None
        if first and first[0].error(face.location) < _EYE_REACH:
            guess, eyes = first
        else:
            guess, eyes = face.location, self.eyes.read(image, face.location)
        seen = _seen(face.location, eyes)
        if guess.error(seen) > _EYE_REACH:
            seen = _seen(face.location, eyes := self.eyes.read(image, seen))
        return Match(_logit(face, *eyes), seen, face.forward, *eyes, survey)

    def settle(self, image: Array, match: Match) -> Match:
        """Reads a new find again where it is. A search's reading is rough, and is its luckiest."""
        at, eyes = match.location, (match.right, match.left)
        face = self.face.refine(image, at)
        if face.logit > 0 and at.error(face.location) > _SETTLED:
            face = self.face.refine(image, face.location)
        # Faint eyes are read where they are sought, so they are sought where the face has them.
        is_faint = min(eye.visible_logit for eye in eyes) < _VOUCHING_LOGIT
        if is_faint or at.error(face.location) > _SETTLED:
            at = _seen(face.location, eyes := self.eyes.read(image, face.location))
        return Match(_logit(face, *eyes), at, face.forward, *eyes)

    def refine(self, image: Array, match: Match) -> Match:
        """Averages the eyes over more readings, where there is no next frame to do it."""
        right, left = eyes = self.eyes.refine(image, match.location, (match.right, match.left))
        return match._replace(location=_seen(match.location, eyes), right=right, left=left)
