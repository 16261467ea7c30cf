"""The fitted parts that a config selects, loaded once and shared. None of them holds state."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from livetrack import models
from livetrack.config import Config, MatcherName
from livetrack.detection.cells import CellsMatcher
from livetrack.detection.label_matcher import DESCRIPTORS, LabelClassifier, LabelMatcher
from livetrack.detection.matcher import Matcher
from livetrack.detection.measurement import Measurer
from livetrack.detection.networks import EyeNetwork, FaceNetwork, MouthNetwork, SignatureNetwork
from livetrack.detection.search import SearchNetwork
from livetrack.figure.classes import FigureModel


@dataclass(frozen=True)
class Engine:
    """Everything that was fitted."""

    matcher: Matcher
    measurer: Measurer
    mouth: MouthNetwork
    signature: SignatureNetwork
    figure: FigureModel


def model_folder(config: Config) -> Path:
    """The config's own models, or else the shipped."""
    return Path(config.detection.models) if config.detection.models else models.SHIPPED


def engine_for(config: Config) -> Engine:
    """Loaded on first use, and again whenever a user's own models have been rewritten."""
    folder = model_folder(config)
    manifest = models.read(folder / models.MANIFEST) if config.detection.models else b""
    return _engine(folder, config.detection.matcher, manifest)


@lru_cache(maxsize=8)
def _engine(folder: Path, name: MatcherName, _manifest: bytes) -> Engine:
    def load(part: str) -> models.Arrays:
        return models.load(folder, part)

    measurer = Measurer(FaceNetwork(load("face")), EyeNetwork(load("eye")))
    matcher: Matcher
    if name == "cells":
        matcher = CellsMatcher(SearchNetwork(load("search")), measurer)
    else:
        matcher = LabelMatcher(LabelClassifier(DESCRIPTORS[name], load(name)), measurer)
    mouth, signature = MouthNetwork(load("mouth")), SignatureNetwork(load("identity"))
    return Engine(matcher, measurer, mouth, signature, FigureModel(load("figure")))
