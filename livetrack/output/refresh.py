"""Drawing a part of the window only when it is due, which is what keeps the window cheap."""

import math


class Refresh:
    """Due after an interval of the source's time, and at once when what it shows has changed."""

    def __init__(self, interval_s: float = math.inf) -> None:
        self._interval_s, self._drawn_s = interval_s, math.nan
        self._shown: object = None

    def is_due(self, time_s: float, shown: object = None, at_once: bool = False) -> bool:
        """True also counts as drawn."""
        if shown == self._shown and 0 <= time_s - self._drawn_s < self._interval_s and not at_once:
            return False
        self._drawn_s, self._shown = time_s, shown
        return True
