"""The `Tracker`: frames in, results out. It touches no clock, camera, file or window."""

import logging
import math
from dataclasses import replace
from functools import partial

from livetrack.clock import Clock
from livetrack.config import Config
from livetrack.detection.faces import is_accepted, new_faces
from livetrack.detection.matcher import Match, Search, bounds, region_around, whole
from livetrack.engine import engine_for
from livetrack.images import Array, checked
from livetrack.network import logit_of
from livetrack.results import Reason, Region, Result
from livetrack.threads import on_one_thread
from livetrack.tracking.roster import Roster
from livetrack.tracking.subject import SubjectPolicy
from livetrack.tracking.sweep import Sweep
from livetrack.tracking.track import BRIEF_LOSS_S, Track

_log = logging.getLogger("livetrack")

# Motion is still predicted when the caller's time stands still.
_USUAL_STEP_S = 1 / 30
# In eye distances to each side: the region that is surveyed, and that searched after a miss.
_NEAR_REACH, _WIDE_REACH, _WIDE_SIZE_RATIO = 1.15, 3.0, 1.4
# Faces that are not reported are followed this often. A lost subject's place is tried this often,
# since the search passes over profiles.
_UNREPORTED_INTERVAL_S, _LOST_INTERVAL_S = 0.24, 0.19
# Reported faces other than the subject's are not read again for this long while they are at rest.
_REST_S = 0.08
# A track that never again looks as good as a new find is probably on the wrong thing.
_LONGEST_DOUBT_S = 1.5
# A face lost while pointing this far from the camera (the sine of 40 degrees) has turned away.
_TURNED_AWAY = 0.64


class Tracker:
    """Follows every face through a sequence of frames, and reports the subject's eyes."""

    def __init__(self, config: Config | None = None) -> None:
        self._config = config = config or Config()
        self._engine = engine_for(config)
        self._find_logit = logit_of(config.detection.find_confidence)
        self._keep_logit = logit_of(config.detection.keep_confidence)
        self._least_px = config.detection.min_eye_distance_px
        self.reset()

    def reset(self) -> None:
        """Forgets the people and the time, as for a new video."""
        self._roster, self._sweep = Roster(self._config, self._engine), Sweep(self._config)
        self._policy, self._clock = SubjectPolicy(self._config.tracking), Clock()
        self._now_s = 0.0
        self._reported: list[Track] = []
        self._other_results: dict[Track, Result] = {}
        self._wants_next_face = self._has_warned = False

    def next_face(self) -> None:
        """From the next frame on, the subject is the next face in view, from left to right."""
        self._wants_next_face = True

    @property
    def matches(self) -> list[Match]:
        """What the faces of the last result were measured from, with their terrain and pits."""
        return [
            track.match
            for track in self._reported
            if track.seen_s == self._now_s or track in self._other_results
        ]

    @on_one_thread
    def update(self, image: Array | None, time_s: float) -> Result:
        """`image` is uint8, BGR or grey; None stands for a moment without a picture."""
        image = None if image is None else checked(image)
        step_s = self._advance(time_s)
        time_s, now_s, roster, policy = float(time_s), self._now_s, self._roster, self._policy
        if image is None:
            self._other_results = {}
            return Result(time_s, False, Reason.NO_SIGNAL)

        # Predict and match.
        missed = self._follow_all(image)
        if len(roster.tracks) > 1:
            roster.part_overlaps(policy.subject, now_s)
        # Search, and associate what is new.
        searches = self._searches(image, missed, step_s)
        if searches and (found := self._search(image, searches)):
            presume = partial(policy.presume, roster.tracks, self._sweep.with_subject, image)
            roster.associate(image, found, now_s, presume)
        # Choose.
        if self._wants_next_face:
            self._wants_next_face = False
            policy.next_face(roster.tracks)
        subject = policy.choose(roster.tracks, image, now_s)
        others = self._others(subject) if self._config.tracking.max_faces > 1 else []
        self._reported = [subject, *others] if subject else others
        # Report.
        searched = bounds([search.region for search in searches]) if searches else None
        if subject and subject.is_visible:
            result = self._report(image, subject, time_s, searched)
        else:
            result = Result(time_s, False, self._why_not_found(), region=searched)
        self._other_results = self._report_others(image, others, time_s, searched)
        if others:
            numbered = sorted(self._other_results.values(), key=lambda one: one.subject or 0)
            result = replace(result, others=tuple(numbered))
        return result

    def _advance(self, time_s: float) -> float:
        """Moves the tracker's own time on, and gives the step."""
        before_s = self._clock.now_s
        step_s = self._clock.advance(time_s) - before_s
        if not 1e-6 < step_s < 1.0:
            if not self._has_warned and (fault := self._clock.fault):
                self._has_warned = True
                _log.warning("%s", fault)
            step_s = step_s if 1e-6 < step_s < math.inf else _USUAL_STEP_S
        self._now_s += step_s
        return step_s

    def _follow_all(self, image: Array) -> list[Track]:
        """Follows the tracks that are due, and gives those that this loses."""
        missed = [track for track in self._due() if not self._follow(image, track)]
        if missed:  # The whole picture may have changed, so no face may rest.
            resting = [track for track in self._other_results if track.tried_s < self._now_s]
            missed += [track for track in resting if not self._follow(image, track)]
        return missed

    def _due(self) -> list[Track]:
        """The tracks to follow on this frame."""
        due, now_s = [], self._now_s
        for track in self._roster.tracks:
            unseen_s, untried_s = now_s - track.seen_s, now_s - track.tried_s
            if track in self._other_results:
                is_due = unseen_s > _REST_S or not track.is_at_rest or self._wants_next_face
            elif track in self._reported:
                waited_for = unseen_s < self._config.tracking.wait_for_subject_s
                is_due = track.is_visible or unseen_s < BRIEF_LOSS_S
                is_due |= waited_for and untried_s > _LOST_INTERVAL_S
            elif track.is_visible:
                is_due = untried_s > _UNREPORTED_INTERVAL_S or self._wants_next_face
            else:
                is_due = unseen_s < _UNREPORTED_INTERVAL_S + BRIEF_LOSS_S
            if is_due:
                due.append(track)
        return due

    def _follow(self, image: Array, track: Track) -> bool:
        """Matches a track where it is predicted. False if that loses it."""
        now_s, was_visible = self._now_s, track.is_visible
        predicted = track.predict(now_s)
        may_carry = was_visible and track.may_carry(predicted, now_s)
        match = self._engine.matcher.follow(image, predicted, track.match, may_carry)
        trusted = was_visible or now_s - track.seen_s < BRIEF_LOSS_S
        trusted &= now_s - track.sure_s < _LONGEST_DOUBT_S
        least_logit = self._keep_logit if trusted else self._find_logit
        if match and is_accepted(match, image, least_logit, self._least_px) and track.fits(match):
            track.hit(match, now_s, match.logit >= self._find_logit)
            return True
        track.miss(now_s)
        return not was_visible

    def _searches(self, image: Array, missed: list[Track], step_s: float) -> list[Search]:
        """Where to search: around the faces just lost, and wherever the sweep has got to."""
        subject, searches = self._policy.subject, []
        for track in missed:
            axes, size_px = track.match.location.axes(), track.match.location.size_px
            sizes_px = size_px / _WIDE_SIZE_RATIO, size_px * _WIDE_SIZE_RATIO
            searches.append(Search(region_around(axes, _WIDE_REACH, image), sizes_px))
        if subject and subject.is_visible:
            has_room = len(self._reported) < self._config.tracking.max_faces
            location = subject.match.location
            return searches or self._sweep.beside(image, self._now_s, location, has_room)
        return searches + self._sweep.without_subject(image, self._now_s, step_s, bool(searches))

    def _search(self, image: Array, searches: list[Search]) -> list[Match]:
        """The faces that no track is on."""
        tracked = [track.match.location.axes() for track in self._roster.tracks if track.is_visible]
        finds = [*new_faces(self._engine.matcher, image, searches, self._config.detection, tracked)]
        return finds[-1] if finds else []

    def _others(self, subject: Track | None) -> list[Track]:
        """The other faces to report: those that were reported before, then the largest."""
        others = [one for one in self._roster.tracks if one.is_visible and one is not subject]
        others.sort(key=lambda track: (track not in self._reported, -track.typical_size_px))
        return others[: self._config.tracking.max_faces - 1]

    def _report(self, image: Array, track: Track, time_s: float, searched: Region | None) -> Result:
        self._roster.identify(image, track, self._now_s)
        match = track.match
        if match.survey and (track.appeared_s < self._now_s or not searched):
            region = region_around(match.survey.axes, _NEAR_REACH, image)
        else:
            region = searched or whole(image)
        return track.person.report(image, match, region, time_s, min(track.step_s, 1.0))

    def _report_others(
        self, image: Array, others: list[Track], time_s: float, searched: Region | None
    ) -> dict[Track, Result]:
        """A face at rest is reported as it was last read."""
        results = {}
        for track in others:
            if track.seen_s == self._now_s:
                results[track] = self._report(image, track, time_s, searched)
            elif track in self._other_results:
                results[track] = replace(self._other_results[track], time_s=time_s)
        return results

    def _why_not_found(self) -> Reason:
        subject, reason = self._policy.subject, self._sweep.reason
        if subject is None or reason is not Reason.NO_FACE:
            return reason
        waited_for = self._now_s - subject.seen_s < self._config.tracking.wait_for_subject_s
        is_turned = waited_for and abs(subject.match.forward) > _TURNED_AWAY
        return Reason.TURNED_AWAY if is_turned else reason
