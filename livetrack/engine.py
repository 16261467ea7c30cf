"""The fitted parts that a config selects, loaded once and shared. None of them holds state."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from livetrack import models
from livetrack.config import Config, MatcherName
from livetrack.detection.cells import CellsMatcher
from livetrack.detection.label_matcher import DESCRIPTORS, LabelMatcher
from livetrack.detection.matcher import Match, Matcher
from livetrack.detection.patches import Pair
from livetrack.detection.reader import Reader
from livetrack.detection.search import PitSearch
from livetrack.figure.classes import FigureModel
from livetrack.images import Array
from livetrack.network import Network
from livetrack.tracking.identity import Signer


@dataclass(frozen=True)
class Engine:
    picker: Matcher  # The matcher alone, as it is scored.
    matcher: Matcher  # The same, with every match measured.
    reader: Reader
    signer: Signer
    figure: FigureModel


class _Measured:
    """Whichever matcher picks the pair, the same networks measure its eyes, if they see a face."""

    def __init__(self, picker: Matcher, reader: Reader) -> None:
        self._picker, self._reader = picker, reader

    def search(self, image: Array, least_px: float, most_px: float) -> Match | None:
        return self._measure(image, self._picker.search(image, least_px, most_px))

    def follow(self, image: Array, predicted: Pair) -> Match | None:
        return self._measure(image, self._picker.follow(image, predicted))

    def _measure(self, image: Array, match: Match | None) -> Match | None:
        if match is None:
            return None
        look = self._reader.settle(image, self._reader.look(image, match.pair))
        return Match(look.pair, match.logit, look) if look.face.logit > 0 else None


def model_folder(config: Config) -> Path:
    return Path(config.detection.models) if config.detection.models else models.SHIPPED


def engine_for(config: Config) -> Engine:
    return _engine(model_folder(config), config.detection.matcher)


@lru_cache(maxsize=8)
def _engine(folder: Path, name: MatcherName) -> Engine:
    reader = Reader(Network(models.load(folder, "face")), Network(models.load(folder, "eye")))
    picker: Matcher
    matcher: Matcher
    if name == "cells":
        matcher = picker = CellsMatcher(PitSearch(Network(models.load(folder, "search"))), reader)
    else:
        picker = LabelMatcher(DESCRIPTORS[name], models.load(folder, name))
        matcher = _Measured(picker, reader)
    signer = Signer(models.load(folder, "identity"))
    return Engine(picker, matcher, reader, signer, FigureModel(models.load(folder, "figure")))


def logit_of(confidence: float) -> float:
    confidence = min(max(confidence, 1e-12), 1 - 1e-12)
    return math.log(confidence / (1 - confidence))


def confidence_of(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
