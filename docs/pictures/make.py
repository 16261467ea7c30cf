"""Makes demo.webp, the README's animation: excerpts of what `livetrack demo` shows.

Run `python docs/pictures/make.py` with the extra `dev` installed. It needs no display.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
from PIL import Image

import livetrack
from livetrack.cli.demo import CAPTIONS
from livetrack.engine import engine_for
from livetrack.loop import Output, Step, run
from livetrack.output.cards import clock_text
from livetrack.output.view import View

HERE = Path(__file__).parent
DRAWN_SIZE, SIZE = (1600, 900), (960, 540)
EVERY_NTH_FRAME, FRAME_MS = 3, 100
EXCERPTS_S = ((3.9, 6.2), (8.6, 11.4), (12.6, 15), (19.6, 23.8), (27.2, 33), (36, 37.6), (41.2, 43))
TERRAIN_S = (2.4, 3.8)


class Animation(Output):
    """Collects the window's pictures."""

    def __init__(self, config: livetrack.Config) -> None:
        self.pictures: list[Image.Image] = []
        self._view = View(config, engine_for(config).figure, {}, CAPTIONS)

    def on_events(self, events: Sequence[livetrack.Event]) -> None:
        """Lists them in the side panel."""
        self._view.note_events(events)

    def on_step(self, step: Step) -> None:
        """Draws the frame, if it belongs to an excerpt."""
        view, time_s = self._view, step.frame.time_s
        view.note(step.result)
        is_shown = any(start <= time_s < end for start, end in (TERRAIN_S, *EXCERPTS_S))
        if is_shown and step.frame.index % EVERY_NTH_FRAME == 0:
            view.look = view.look._replace(terrain=time_s < TERRAIN_S[1])
            progress = time_s / CAPTIONS[-1].end_s
            canvas = view.render(
                step, DRAWN_SIZE, "livetrack demo", clock_text(time_s)[:-2], progress
            )
            small = cv2.resize(canvas, SIZE, interpolation=cv2.INTER_AREA)
            self.pictures.append(Image.fromarray(small[..., ::-1]))


if __name__ == "__main__":
    config = livetrack.load_config(tracking={"max_faces": 2})
    with livetrack.open_source(HERE.parents[1] / "recordings" / "demo.mp4") as source:
        run(source, config, [animation := Animation(config)])
    # Where the animation does not play, the first picture stands for it: a face, not its terrain.
    skipped = round((TERRAIN_S[1] - TERRAIN_S[0]) * 1000 / FRAME_MS)
    first, *rest = animation.pictures[skipped:] + animation.pictures[:skipped]
    first.save(
        HERE / "demo.webp",
        save_all=True,
        append_images=rest,
        duration=FRAME_MS,
        quality=76,
        method=3,
        kmin=8,
        kmax=15,
    )
