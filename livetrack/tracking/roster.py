"""The tracks of one run and the people whom they show: which new face belongs to which."""

import math
from collections.abc import Callable, Sequence

from livetrack.config import Config
from livetrack.detection.matcher import Match
from livetrack.engine import Engine
from livetrack.images import Array
from livetrack.tracking.identity import View, mean_view
from livetrack.tracking.person import Person
from livetrack.tracking.track import Track

# A face that was lost comes back within this many eye distances, and this factor of its size.
# Two seats are at least five eye distances apart.
_RETURN_WITHIN, _RETURN_SIZE_RATIO = 2.2, 1.55
# These bound time and memory on a stream of passers-by. Who was seen longest ago is forgotten.
_MOST_LOST_TRACKS, _MOST_PEOPLE, _MOST_UNREPORTED_TRACKS = 8, 40, 6
# Signatures are taken this often while a person is new or in doubt, and otherwise.
_EAGER_SIGNATURE_S, _SIGNATURE_INTERVAL_S = 0.06, 1.0
# A cosine this far over the model's limit decides at once. A lower one waits for more views, since
# a hand or a pair of sunglasses may be passing.
_SURELY_SAME_BY, _VIEWS_TO_DECIDE = 0.12, 4
# A swinging head is smeared, so those views must point alike, to within this sine.
_STEADY_TURN = 0.15
# With fainter eyes, or a head turned further (a sine) from every view kept, one person can look
# like two. A yawn or a look into the lap is over within the wait.
_FAIR_VIEW_LOGIT, _FAIR_VIEW_TURN, _WAIT_FOR_FAIR_VIEW_S = 7.0, 0.4, 3.0
# A track that was not lost for as long as a swap takes has far more often been shaken than cut.
_UNLOST_BENEFIT, _QUICKEST_SWAP_S = 0.06, 0.8


class Roster:
    """Associates faces with tracks by their place, and tracks with people by their signature."""

    def __init__(self, config: Config, engine: Engine) -> None:
        self._config, self._engine = config, engine
        self.tracks: list[Track] = []
        self._people: list[Person] = []
        self._signed_s: dict[Track, float] = {}
        self._evidence: dict[Track, list[View]] = {}
        self._numbers_given = 0

    def associate(
        self,
        image: Array,
        matches: Sequence[Match],
        now_s: float,
        presume: Callable[[Match], Track | None],
    ) -> None:
        """Gives each new face a track: a lost one that was there or looked so, or else its own.

        `presume` may name a lost track for a face that neither place nor signature explains.
        """
        lost = [track for track in self.tracks if not track.is_visible]
        left = list(matches)
        pairs = [
            (track.distance_to(match.location, _RETURN_SIZE_RATIO), match, track)
            for match in left
            for track in lost
        ]
        for distance, match, track in sorted(pairs, key=lambda pair: pair[0]):
            if distance < _RETURN_WITHIN and not track.is_visible and any(m is match for m in left):
                track.hit(match, now_s, True)
                left = [other for other in left if other is not match]
        for match in left:
            if known := self._recognise(image, match, lost) or presume(match):
                known.hit(match, now_s, True)
                known.settle_anew()
            else:
                self.tracks.append(Track(match, now_s, self._new_person()))
        self._tidy()

    def _recognise(self, image: Array, match: Match, lost: Sequence[Track]) -> Track | None:
        if not (lost := [track for track in lost if not track.is_visible]):
            return None
        view = self._view(image, match)
        best = max(lost, key=lambda track: track.person.gallery.similarity(view))
        least = self._engine.signature.same_above + _SURELY_SAME_BY
        return best if best.person.gallery.similarity(view) > least else None

    def _view(self, image: Array, match: Match) -> View:
        return View(self._engine.signature.read(image, match.location), match.forward)

    def _new_person(self) -> Person:
        return Person(self._config, self._engine)

    def part_overlaps(self, subject: Track | None, now_s: float) -> None:
        """Of two tracks that have come to lie on one face, the one that moved there is lost."""
        visible = [track for track in self.tracks if track.is_visible]
        visible.sort(
            key=lambda track: (
                abs(track.match.location.middle - track.typical_place) > 2 * track.typical_size_px,
                track is not subject,
            )
        )
        for index, track in enumerate(visible):
            axes = track.match.location.axes()
            if any(
                one.is_visible and one.match.location.axes().error(axes) < 0.5
                for one in visible[:index]
            ):
                track.miss(now_s)

    def _tidy(self) -> None:
        """A track that was the subject has a number, and is kept before one that has none."""
        visible = [track for track in self.tracks if track.is_visible]
        visible.sort(key=lambda track: (not track.person.number, -track.typical_size_px))
        lost = [track for track in self.tracks if not track.is_visible]
        lost.sort(key=lambda track: (not track.person.number, -track.seen_s))
        room = self._config.tracking.max_faces + _MOST_UNREPORTED_TRACKS
        kept = {*visible[:room], *lost[:_MOST_LOST_TRACKS]}
        self.tracks = [track for track in self.tracks if track in kept]
        self._signed_s = {track: at for track, at in self._signed_s.items() if track in kept}
        self._evidence = {track: one for track, one in self._evidence.items() if track in kept}

    def identify(self, image: Array, track: Track, now_s: float) -> None:
        """Sees to it that a track about to be reported shows the right, numbered person."""
        person, in_doubt = track.person, track.in_doubt_since_s is not None
        interval_s = _EAGER_SIGNATURE_S if in_doubt or not person.gallery else _SIGNATURE_INTERVAL_S
        due = now_s - self._signed_s.get(track, -math.inf) >= interval_s
        if due and person.shows_face(track.match) and _is_whole(track.match, image):
            self._signed_s[track] = now_s
            view = self._view(image, track.match)
            if not in_doubt:
                person.gallery.add(view)
            elif self._is_telling(track, view, now_s):
                self._weigh(track, view)
        person = track.person
        person.seen_s = now_s
        if not person.number:
            self._numbers_given = person.number = self._numbers_given + 1
            people = sorted([*self._people, person], key=lambda one: one.seen_s)
            self._people = people[-_MOST_PEOPLE:]

    def _is_telling(self, track: Track, view: View, now_s: float) -> bool:
        """A poor view can show that this is the same person, but not soon that it is another."""
        gallery, match = track.person.gallery, track.match
        is_clear = min(match.right.visible_logit, match.left.visible_logit) > _FAIR_VIEW_LOGIT
        return (
            not gallery
            or (is_clear and gallery.turn_to(view) < _FAIR_VIEW_TURN)
            or gallery.similarity(view) > self._engine.signature.same_above
            or now_s - (track.in_doubt_since_s or 0.0) > _WAIT_FOR_FAIR_VIEW_S
        )

    def _weigh(self, track: Track, view: View) -> None:
        """Decides whom a track in doubt shows: the same person, one who had left, or a new one."""
        own, limit = track.person, self._engine.signature.same_above
        benefit = _UNLOST_BENEFIT * (track.unseen_in_doubt_s < _QUICKEST_SWAP_S)

        def lead_of(view: View) -> float:
            return own.gallery.similarity(view, allow_for_pose=True) - limit + benefit

        evidence = self._evidence.setdefault(track, [])
        evidence[:] = [one for one in evidence if abs(one.forward - view.forward) < _STEADY_TURN]
        evidence.append(view)
        if own.gallery and lead_of(view) < _SURELY_SAME_BY:
            if len(evidence) < _VIEWS_TO_DECIDE:
                return
            view = mean_view(evidence)
        absent = self._absent_since(track.in_doubt_since_s or 0.0)
        person = max([own, *absent], key=lambda one: one.gallery.similarity(view))
        if person.gallery.similarity(view) < limit + _SURELY_SAME_BY / 2:
            person = own if lead_of(view) > 0 or not own.gallery else self._new_person()
        if person is not own:
            self.tracks = [one for one in self.tracks if one.person is not person]
            track.person = person
            track.settle_anew()
        person.gallery.add(view)
        track.in_doubt_since_s = None
        del self._evidence[track]

    def _absent_since(self, since_s: float) -> list[Person]:
        """Nobody can be a new face who has been seen elsewhere since it appeared."""
        in_view = [track.person for track in self.tracks if track.is_visible]
        return [one for one in self._people if one.seen_s < since_s and one not in in_view]


def _is_whole(match: Match, image: Array) -> bool:
    """Whether the picture holds the face from cheek to cheek, and from brows to nose."""
    place, (height, width) = match.location.axes().to_image, image.shape[:2]
    corners = map(place, (-0.7 - 0.3j, 0.7 - 0.3j, -0.7 + 0.7j, 0.7 + 0.7j))
    return all(0 <= corner.real < width and 0 <= corner.imag < height for corner in corners)
