"""What each network sees and gives, and how large it is.

A new output is a name here and a target in `targets.py`. Those named `*_logit` are yes-or-no.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from livetrack.detection.networks import coordinates
from livetrack.detection.patches import Patch


@dataclass(frozen=True)
class Recipe:
    """One network. `outputs` gives each output's weight in the loss."""

    name: str
    patch: Patch
    outputs: Mapping[str, float]
    block_cells: int  # The first layer reads square blocks of cells this wide...
    block_stride: int  # ... this far apart...
    block_codes: int  # ... and gives this many numbers for each.
    hidden: tuple[int, ...]
    epochs: float
    group_codes: int = 0  # If set, a second layer joins blocks in twos by twos.
    paired_width: int = 0  # If set, rows come in pairs, and a late layer reads both of a pair.
    tuning_epochs: float = 0  # If set, the cabin scenes come in only after the first fit.
    is_signature: bool = False  # The outputs are fitted to tell the target `person` apart.


def _points(weight: float, *names: str) -> dict[str, float]:
    return dict.fromkeys(coordinates(*names), weight)


# The patches of the face and the eyes are as small as still finds them, since each tracked frame
# pays for them.
SEARCH = Recipe(
    "search",
    Patch(26, 21, 10.0, 8 + 8j),
    {"face_logit": 2, **_points(0.25, "right", "left")},
    *(2, 2, 16),
    hidden=(64, 32),
    epochs=10,
)
FACE = Recipe(
    "face",
    Patch(38, 39, 16.0, 18.5 + 12j),
    {"face_logit": 4}
    | _points(0.9, "forward")
    | _points(0.7, "middle")
    | _points(0.45, "axis", "eye_line"),
    *(3, 1, 24),
    hidden=(144, 96, 64),
    epochs=8,
    group_codes=48,
)
EYE = Recipe(
    "eye",
    Patch(38, 27, 52.0, 18.5 + 13j),
    {"visible_logit": 1, "shut_logit": 1, "gap": 3}
    | _points(3, "iris")
    | _points(1, "inner", "outer"),
    *(3, 1, 32),
    hidden=(96, 64),
    epochs=12,
    group_codes=40,
    paired_width=64,
    tuning_epochs=4,
)
MOUTH = Recipe(
    "mouth",
    Patch(32, 33, 19.0, 15.5 + 12j),
    {"visible_logit": 1, "openness": 0.6, "smile": 0.15, **_points(0.3, "middle")},
    *(3, 1, 20),
    hidden=(96, 48),
    epochs=8,
    group_codes=40,
)
IDENTITY = Recipe(
    "identity",
    Patch(38, 39, 21.0, 18.5 + 14j),
    {f"direction_{index}": 1 for index in range(64)},
    *(3, 1, 20),
    hidden=(160,),
    epochs=10,
    group_codes=40,
    is_signature=True,
)
ALL = {recipe.name: recipe for recipe in (SEARCH, FACE, EYE, MOUTH, IDENTITY)}
# The cosine between signatures that parts one person from two. On real webcam clips, about one
# in thirty pairs of people lies over it, and as many returns of one person under it.
SAME_PERSON_ABOVE = 0.66
