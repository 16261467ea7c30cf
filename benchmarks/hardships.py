"""Ways to make a labelled picture harder. Each takes and gives (image, eyes as x + iy)."""

import cv2
import numpy as np


def _distance_px(eyes):
    return abs(eyes[1] - eyes[0])


def _noisy(image, sigma):
    noise = np.random.default_rng(int(image.sum())).normal(0, sigma, image.shape)
    return np.clip(image + noise, 0, 255).astype(np.uint8)


def _warped(image, eyes, turn):
    centre = eyes.mean()
    shift = centre - turn * centre
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    smooth = cv2.GaussianBlur(image, (0, 0), 0.3 / abs(turn))
    return cv2.warpAffine(smooth, matrix, image.shape[::-1], borderValue=110), turn * eyes + shift


def side_lit(image, eyes):
    across = (np.arange(image.shape[1]) - eyes.mean().real) / _distance_px(eyes)
    return _noisy(image * np.interp(across, [-0.5, 0.5], [1.2, 0.15]), 2), eyes


def masked(image, eyes):
    corners = eyes.mean() + (eyes[1] - eyes[0]) * np.array(
        [-0.9 + 0.35j, 0.9 + 0.35j, 0.9 + 1.8j, -0.9 + 1.8j]
    )
    outline = corners.view(float).reshape(-1, 2).astype(np.int32)
    return cv2.fillConvexPoly(image.copy(), outline, (30, 128, 210)[int(image.sum()) % 3]), eyes


def cut(image, eyes):
    margin_px = 0.2 * _distance_px(eyes)
    if image.sum() % 2:
        return image[:, : round(eyes[1].real + margin_px)], eyes
    start = max(round(eyes[0].real - margin_px), 0)
    return image[:, start:], eyes - start


def rolled(degrees):
    return lambda image, eyes: _warped(
        image, eyes, np.exp(1j * np.radians(degrees) * (-1) ** int(image.sum()))
    )


HARDSHIPS = {
    "as it is": lambda image, eyes: (image, eyes),
    "dark (gain 0.12, noise 2)": lambda image, eyes: (_noisy(image * 0.12, 2), eyes),
    "noisy (sigma 20)": lambda image, eyes: (_noisy(image, 20), eyes),
    "blurred (sigma 0.05 d)": lambda image, eyes: (
        cv2.GaussianBlur(image, (0, 0), 0.05 * _distance_px(eyes)),
        eyes,
    ),
    "side-lit (8 to 1)": side_lit,
    "JPEG quality 8": lambda image, eyes: (
        cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 8])[1], 0),
        eyes,
    ),
    "rolled 30 degrees": rolled(30),
    "rolled 45 degrees": rolled(45),
    "shrunk to d = 28 px": lambda image, eyes: _warped(
        image, eyes, complex(28 / _distance_px(eyes))
    ),
    "nose and mouth painted over": masked,
    "cut 0.2 d beside an eye": cut,
}
