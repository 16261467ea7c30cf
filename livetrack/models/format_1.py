"""Bringing models of format 1 up to date. Those files state neither patches nor outputs."""

import numpy as np

from livetrack.images import Array

LACKING = ("mouth",)
_FACE_PATCH = (38, 36, 16, 17, 11)
_PATCHES = {"search": (26, 21, 10, 8, 8), "face": _FACE_PATCH, "eye": (38, 27, 52, 18.5, 14)}
_SEARCH_OUTPUTS = ("face_logit", "right_x", "right_y", "left_x", "left_y")
_FACE_OUTPUTS = (
    *("face_logit", "middle_x", "middle_y", "axis_x", "axis_y"),
    *("eye_line_x", "eye_line_y", "forward_x", "forward_y"),
)
_EYE_OUTPUTS = (
    *("visible_logit", "shut_logit", "gap"),
    *("iris_x", "iris_y", "inner_x", "inner_y", "outer_x", "outer_y"),
)
_SAME_PERSON_ABOVE = 0.66


def migrated(name: str, arrays: dict[str, Array]) -> dict[str, Array]:
    """The same model, as format 2 holds it."""
    if name == "identity":
        return _signature(arrays)
    if name not in _PATCHES:
        return arrays
    last = sum(key.startswith("weights") for key in arrays) - 1
    outputs: tuple[str, ...] = _SEARCH_OUTPUTS
    if name == "face":
        # It gave the two eyes, and was cut by the line between them.
        logit, right_x, right_y, left_x, left_y, *forward = np.eye(7)
        middle = [(right_x + left_x) / 2, (right_y + left_y) / 2]
        mixing = np.array([logit, *middle, *[left_x - right_x, left_y - right_y] * 2, *forward])
        arrays |= {key: mixing @ arrays[key] for key in (f"weights{last}", f"bias{last}")}
        outputs = _FACE_OUTPUTS
    elif name == "eye":
        arrays |= _lash_line_shift(arrays, last)
        outputs = _EYE_OUTPUTS
    return arrays | {"patch": np.array(_PATCHES[name], float), "outputs": np.array(outputs)}


def _lash_line_shift(arrays: dict[str, Array], last: int) -> dict[str, Array]:
    """One more layer, which moves a shut eye's centre outwards as the targets now do."""
    shift, from_gap = 0.018, 0.06
    gap, iris_x, count = _EYE_OUTPUTS.index("gap"), _EYE_OUTPUTS.index("iris_x"), len(_EYE_OUTPUTS)
    # A value passes a ReLU as the difference of its two signs.
    same = np.eye(count)
    spread = np.vstack((same, -same, same[gap]))
    bias = spread @ arrays[f"bias{last}"]
    bias[-1] -= from_gap
    gather = np.hstack((same, -same, np.zeros((count, 1))))
    gather[iris_x, [gap, -1]] = shift / from_gap, -shift / from_gap
    return {
        f"weights{last}": spread @ arrays[f"weights{last}"],
        f"bias{last}": bias,
        f"weights{last + 1}": gather,
        f"bias{last + 1}": -shift * same[iris_x],
    }


def _signature(arrays: dict[str, Array]) -> dict[str, Array]:
    """It was one linear projection of the face's patch."""
    projection, offset = arrays["projection"], arrays["offset"]
    same = np.eye(len(projection))
    return {
        "patch": np.array(_FACE_PATCH, float),
        "outputs": np.array([f"direction_{index}" for index in range(len(projection))]),
        "blocks": np.arange(projection.shape[1])[None],
        "weights0": np.vstack((projection, -projection)),
        "bias0": np.concatenate((-offset, offset)),
        "weights1": np.hstack((same, -same)),
        "bias1": np.zeros(len(projection)),
        "same_above": np.array(_SAME_PERSON_ABOVE),
    }
