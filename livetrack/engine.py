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
from livetrack.detection.reader import Look, Reader
from livetrack.detection.search import PitSearch
from livetrack.figure.classes import FigureModel
from livetrack.images import Array
from livetrack.network import Network
from livetrack.tracking.identity import Signer


@dataclass(frozen=True)
class Engine:
    matcher: Matcher
    reader: Reader
    signer: Signer
    figure: FigureModel

    def measure(self, image: Array, match: Match) -> Look:
        """Whichever matcher picked the pair, the same networks measure its eyes."""
        return match.look or self.reader.settle(image, self.reader.look(image, match.pair))


def model_folder(config: Config) -> Path:
    return Path(config.detection.models) if config.detection.models else models.SHIPPED


def engine_for(config: Config) -> Engine:
    return _engine(model_folder(config), config.detection.matcher)


@lru_cache(maxsize=8)
def _engine(folder: Path, name: MatcherName) -> Engine:
    reader = Reader(Network(models.load(folder, "face")), Network(models.load(folder, "eye")))
    matcher: Matcher
    if name == "cells":
        matcher = CellsMatcher(PitSearch(Network(models.load(folder, "search"))), reader)
    else:
        matcher = LabelMatcher(DESCRIPTORS[name], models.load(folder, name))
    signer = Signer(models.load(folder, "identity"))
    return Engine(matcher, reader, signer, FigureModel(models.load(folder, "figure")))


def logit_of(confidence: float) -> float:
    confidence = min(max(confidence, 1e-12), 1 - 1e-12)
    return math.log(confidence / (1 - confidence))


def confidence_of(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
