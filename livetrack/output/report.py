"""One self-contained HTML page for a recording. Needs the extra `report`."""

import io
import math
from collections.abc import Sequence
from importlib.resources import files

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator, PercentFormatter

from livetrack.config import Config
from livetrack.driver.observation import openness_of
from livetrack.images import Array
from livetrack.loop import Output, Step
from livetrack.results import Event, EventType
from livetrack.summary import Summary

_OPENNESS, _PERCLOS, _YAW, _PITCH, _BLIND, _TIME = range(6)
_MOST_BINS, _MOST_LISTED_EVENTS = 1600, 500
_LONGEST_STEP_S = 1.0
_TICKS_S = (0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600)
_BLUE, _ORANGE, _RED, _GREY = "#2266aa", "#d07a12", "#c62f35", "#d5d8dc"
_EVENT_COLOURS = dict.fromkeys(EventType, _RED) | {
    EventType.BLINK: _BLUE,
    EventType.LONG_CLOSURE: _ORANGE,
    EventType.NOT_VISIBLE: "#6b7280",
}


def clock(time_s: float, decimals: int = 0) -> str:
    minutes, seconds = divmod(round(time_s, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    start = f"{hours}:{minutes:02}" if hours else f"{minutes}"
    return f"{start}:{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}"


class _Bins:
    """The least, mean and most of each series. Bins merge as the run grows, so memory does not."""

    def __init__(self) -> None:
        self._waiting: list[Sequence[float]] = []
        self._rows_per_bin = 1
        self._bins: list[Array] = []

    def add(self, row: Sequence[float]) -> None:
        self._waiting.append(row)
        if len(self._waiting) == self._rows_per_bin:
            self._close_bin()
        if len(self._bins) == _MOST_BINS:
            pairs = np.array(self._bins).reshape(-1, 2, *self._bins[0].shape)
            extremes = np.fmin.reduce(pairs[:, :, 0], 1), np.fmax.reduce(pairs[:, :, 1], 1)
            self._bins = list(np.stack((*extremes, *pairs[:, :, 2:].sum(1).swapaxes(0, 1)), 1))
            self._rows_per_bin *= 2

    def _close_bin(self) -> None:
        rows, self._waiting = np.array(self._waiting), []
        summary = (
            np.fmin.reduce(rows),
            np.fmax.reduce(rows),
            np.nansum(rows, 0),
            np.isfinite(rows).sum(0),
        )
        self._bins.append(np.array(summary))

    def series(self) -> tuple[Array, Array, Array]:
        if self._waiting:
            self._close_bin()
        least, most, total, count = np.array(self._bins).transpose(1, 2, 0)
        return least, np.where(count, total / np.maximum(count, 1), np.nan), most


class Report(Output):
    def __init__(self, config: Config) -> None:
        self._config = config
        self._bins = _Bins()
        self._events: list[Event] = []
        self._last_s = math.inf

    def on_step(self, step: Step) -> None:
        result, head = step.result, step.result.head
        if result.time_s - self._last_s > _LONGEST_STEP_S:
            for time_s in (self._last_s, result.time_s):
                self._bins.add((*[math.nan] * 4, 1, time_s))
        self._last_s, openness = result.time_s, openness_of(result)
        angles_deg = (head.yaw_deg, head.pitch_deg) if head else (None, None)
        values = (openness, step.state.perclos, *angles_deg)
        known = [math.nan if value is None else value for value in values]
        self._bins.add((*known, openness is None, result.time_s))

    def on_events(self, events: Sequence[Event]) -> None:
        self._events += [event for event in events if event.end_s is not None]

    def html(self, name: str, summary: Summary) -> str:
        source = files("livetrack.output").joinpath("report.html").read_text("utf-8")
        template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
        notable = [event for event in self._events if event.type is not EventType.BLINK]
        return template.render(
            name=name,
            summary=summary,
            chart=self._chart(),
            events=sorted(notable, key=lambda event: event.start_s)[:_MOST_LISTED_EVENTS],
            unlisted=max(len(notable) - _MOST_LISTED_EVENTS, 0),
            clock=clock,
        )

    def _chart(self) -> str:
        least, mean, most = self._bins.series()
        time_s, driver = mean[_TIME], self._config.driver
        start_s, end_s = least[_TIME, 0], max(most[_TIME, -1], least[_TIME, 0] + 1)
        figure = Figure((11, 7.5))
        figure.subplots_adjust(0.115, 0.05, 0.985, 0.965, hspace=0.33)
        axes = figure.subplots(4, sharex=True)
        openness, perclos, head, events = axes
        for axis, series, tint in (
            (openness, _OPENNESS, _BLUE),
            (perclos, _PERCLOS, _BLUE),
            (head, _YAW, _BLUE),
            (head, _PITCH, _ORANGE),
        ):
            axis.fill_between(time_s, least[series], most[series], color=tint, alpha=0.25, lw=0)
            axis.plot(time_s, mean[series], color=tint, lw=1.1)
        head.legend(head.lines, ("yaw", "pitch"), ncols=2, loc=(0.83, 1.0), frameon=False)
        openness.axhline(self._config.eyes.closed_below, color=_RED, lw=0.8, ls="--")
        openness.set_ylim(-0.04, 1.04)
        perclos.axhline(driver.drowsy_perclos, color=_RED, lw=0.8, ls="--")
        perclos.set_ylim(-0.01, max(1.5 * driver.drowsy_perclos, perclos.get_ylim()[1]))
        perclos.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        if np.isnan(mean[_PERCLOS]).all():
            why = f"needs {driver.perclos_min_observed_s:g} s of visible eyes"
            perclos.text(0.5, 0.3, why, ha="center", color="#6b7280", transform=perclos.transAxes)
        head.set_ylim(min(-30, head.get_ylim()[0]), max(30, head.get_ylim()[1]))
        self._draw_events(events, (end_s - start_s) / 900)
        blind = _spans(np.append(least[_TIME], end_s), most[_BLIND] > 0)
        titles = ("Openness", "PERCLOS", "Head direction, degrees", "Events")
        for axis, title in zip(axes, titles, strict=True):
            axis.broken_barh(
                blind, (0, 1), transform=axis.get_xaxis_transform(), color=_GREY, zorder=0
            )
            axis.set_title(title, loc="left", fontsize=11)
            axis.spines[["top", "right"]].set_visible(False)
        tick_s = next(
            (step for step in _TICKS_S if end_s - start_s < 12 * step), (end_s - start_s) / 10
        )
        events.set_xlim(start_s, end_s)
        events.xaxis.set_major_locator(MultipleLocator(tick_s))
        events.xaxis.set_major_formatter(FuncFormatter(lambda at, _: clock(at, int(tick_s < 1))))
        return _svg(figure)

    def _draw_events(self, axis: Axes, least_width_s: float) -> None:
        kinds = [kind for kind in EventType if any(event.type is kind for event in self._events)]
        for row, kind in enumerate(kinds):
            spans = [
                (event.start_s, max((event.end_s or 0) - event.start_s, least_width_s))
                for event in self._events
                if event.type is kind
            ]
            axis.broken_barh(spans, (row - 0.35, 0.7), color=_EVENT_COLOURS[kind], lw=0)
        axis.set_yticks(range(len(kinds)), [kind.replace("_", " ") for kind in kinds], fontsize=9)
        axis.set_ylim(max(len(kinds), 3) - 0.5, -0.5)


def _spans(edges_s: Array, flags: Array) -> list[tuple[float, float]]:
    changes = edges_s[np.flatnonzero(np.diff(flags, prepend=False, append=False))]
    return [(start, end - start) for start, end in changes.reshape(-1, 2).tolist()]


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    # A fixed salt and no date make the same recording give the same page.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "livetrack"}):
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return text.getvalue()[text.getvalue().index("<svg") :]
