"""The pages, opened in Chromium as a user opens them."""

import base64
import os
import re
import shutil

import cv2
import numpy as np
import pytest
from support import RECORDINGS, cli

import livetrack
from livetrack import models
from livetrack.loop import Step
from livetrack.output.report.recording import Report
from livetrack.output.tables import FrameTable
from livetrack.results import DriverState, Frame
from livetrack.testing import Driver

# Every way out of an element, an attribute or a script that a file's name has room for.
NASTY = "<!--<script>\"'><img src=x onerror=alert(1)> {{7*7}} #?%41 é.csv"
RED = (198, 47, 53)


def save(driver, path):
    table = FrameTable(path)
    for index, result in enumerate(driver):
        table.on_step(Step(Frame(None, result.time_s, index), result, DriverState(), 0))
    table.close()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    aside = Driver(ahead=(-10, 5)).awake(40).look("left", 4, 35).awake(6).yawn().awake(5)
    drivers = {
        "awake.csv": Driver().awake(3),
        "aside.csv": aside.leave(2, "too_dark").awake(3),
        NASTY: Driver().awake(2).shut(1.5).awake(2),
        "two.csv": Driver().awake(2).look("up", 2).awake(2).swap().awake(2),
        "long.csv": Driver(fps=10).awake(900).blink().awake(2).shut(7).awake(300),
    }
    for name, driver in drivers.items():
        save(driver, folder / name)
    shutil.copy(RECORDINGS / "closures.mp4", folder)
    (folder / "c.yaml").write_text("driver: {distraction_s: 3.5}\ndetection: {models: '<i>'}")
    (folder / "<i>").symlink_to(models.SHIPPED)
    options = ["--out", "out", "--jobs", 1, "--thumbnails", "--config", "c.yaml"]
    run = cli("analyze", *drivers, "closures.mp4", "<b>gone.mp4", *options, cwd=folder)
    assert "6 analysed" in run.stderr, run.stderr
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    if not (path := os.environ.get("LIVETRACK_CHROMIUM") or shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def page(browser, out):
    """The index. No test may cause an error, a dialog, or a request for anything but a page."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 1000}, offline=True), []
    for kind in ("pageerror", "console", "dialog"):
        page.on(kind, faults.append)
    page.on("request", lambda one: one.is_navigation_request() or faults.append(one.url))
    page.goto((out / "index.html").as_uri())
    yield page
    page.close()
    assert faults == []


def open_report(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_selector("#view:not(:empty)")


def view_s(page):
    found = re.findall(r"(\d+):([\d.]+)", page.inner_text("#view"))
    return [60 * int(minutes) + float(seconds) for minutes, seconds in found]


def point_at(page, time_s):
    box, (from_s, to_s) = page.locator(".u-over").nth(1).bounding_box(), view_s(page)
    x = box["x"] + box["width"] * (time_s - from_s) / (to_s - from_s)
    page.mouse.move(x, box["y"] + box["height"] / 2)


def readings_at(page, time_s):
    point_at(page, time_s)
    return " ".join(" ".join(page.locator(".heading").all_inner_texts()).split())


def picture_of(element):
    return cv2.imdecode(np.frombuffer(element.screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB)


def test_the_index_has_the_worst_first_and_names_stay_text(page):
    names = page.locator("#recordings a").all_inner_texts()
    assert names == ["long.csv", "closures.mp4", NASTY, "aside.csv", "two.csv", "awake.csv"]
    assert "<b>gone.mp4" in page.inner_text("#failed")
    open_report(page, NASTY)
    assert (page.inner_text("h1"), page.title()) == (NASTY, f"{NASTY}: livetrack report")
    assert page.locator("img").count() == 0


def test_the_timeline_reads_what_the_driver_did(page):
    open_report(page, "aside.csv")
    looking, yawning = readings_at(page, 42.0), readings_at(page, 52.5)
    assert "Eyes openness 100% Mouth openness 0%" in looking
    assert "gaze 35° left head 35° left Up and down from ahead gaze 0° head 0°" in looking
    assert re.search(r"this look (1.9|2|2.1) s", looking)
    assert "level: alert" in looking
    assert "Eyes openness 0% Mouth openness 90%" in yawning
    assert "this look 0 s in the last 30 s 4 s" in yawning
    assert "blind: too dark Eyes openness unknown" in readings_at(page, 60.5)
    assert page.locator("#settings tr.changed:visible td").all_inner_texts()[:3] == [
        *("driver.distraction_s", "3.5", "3.0")
    ]


def test_the_time_off_the_road_starts_anew_with_another_driver(page):
    open_report(page, "two.csv")
    assert "gaze 40° up" in readings_at(page, 3)
    assert "in the last 30 s 2 s" in readings_at(page, 5)
    assert "in the last 30 s 0 s" in readings_at(page, 7)


def test_the_timeline_draws_an_alarm_and_its_closure_where_they_happened(page):
    open_report(page, NASTY)
    lanes, eyes = (picture_of(page.locator(".u-over").nth(place)) for place in (0, 1))
    shut = eyes[-4:].astype(int)
    for marked in ((lanes == RED).all(axis=2), shut[..., 2] - shut[..., 0] > 40):
        shares = np.flatnonzero(marked.any(axis=0))[[0, -1]] / marked.shape[1]
        assert shares * view_s(page)[1] == pytest.approx([2, 3.5], abs=0.07)


def test_it_zooms_to_single_frames_of_a_long_recording(page):
    open_report(page, "long.csv")
    whole_s = view_s(page)
    point_at(page, 300)
    page.mouse.down()
    point_at(page, 600)
    page.mouse.up()
    page.wait_for_function("() => !view.textContent.startsWith('0:00')")
    assert view_s(page) == pytest.approx([300, 600], abs=3)
    page.click("#later")
    page.click("#in")
    assert view_s(page) == pytest.approx([525, 675], abs=3)
    point_at(page, 600)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_function("() => view.textContent.startsWith('9:')")
    page.locator(".u-over").first.dblclick()
    assert view_s(page) == whole_s
    page.click("#next")
    assert "microsleep 15:02.4 to 15:09.4 (7.0 s), raised at 15:03.4" in " ".join(
        page.inner_text("#chosen").split()
    )
    assert "Eyes openness 0%" in readings_at(page, 900.15)  # The blink's second and last frame.
    assert "Eyes openness 100%" in readings_at(page, 900.25)
    assert "level: tiring (microsleeps)" in readings_at(page, 904)
    page.click("#next")
    assert page.inner_text("#chosen button") == "sleep"
    for _ in range(3):
        page.click("#later")
    assert page.is_disabled("#next")
    page.click("#previous")
    assert page.inner_text("#chosen button") == "unresponsive"


def test_each_alarm_of_a_video_has_its_strip(page):
    open_report(page, "closures.mp4")
    assert page.locator("#alarms img").count() == page.locator("#alarms .alarm").count() == 2
    page.locator("#alarms").get_by_role("button", name="sleep", exact=True).click()
    page.wait_for_function("() => document.querySelector('#chosen img').naturalWidth > 500")
    assert page.inner_text("#chosen .raising").startswith("0:08.")
    assert "detection.models\t<i>" in page.inner_text("#settings")


@pytest.mark.parametrize("shape", [(480, 640, 3), (480, 640), (230, 380, 3)])
def test_a_strip_shows_the_face_before_during_and_after(shape):
    """The place of the face is white while the eyes are open and black while they are shut."""
    report, monitor = Report(livetrack.Config(), True), livetrack.DriverMonitor()
    for index, result in enumerate(Driver().awake(3).shut(2).awake(2).leave(6)):
        image = np.full(shape, 128, np.uint8)
        if result.found:
            image[180:220, 280:360] = 255 * result.left.openness
        report.on_events(monitor.update(result))
        report.on_step(Step(Frame(image, result.time_s, index), result, monitor.state, 0))
    report.on_events(monitor.finish())
    summary = livetrack.Summary(1, 1, 1, {}, None, None, 0, 0)
    closure, absence = re.findall(rb"base64,([^\"]+)", report.html("drive", summary))

    def tiles(jpeg):
        strip = cv2.imdecode(np.frombuffer(base64.b64decode(jpeg), np.uint8), cv2.IMREAD_GRAYSCALE)
        return np.hsplit(strip, strip.shape[1] // strip.shape[0])

    assert [tile.max() > 230 for tile in tiles(closure)] == [True, *[False] * 5, True]
    assert all(tile[30:].min() < 25 for tile in tiles(closure)[1:-1])
    assert [tile.max() > 230 for tile in tiles(absence)][:3] == [True, False, False]
