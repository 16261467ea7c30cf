from dataclasses import asdict, replace

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, cli

from livetrack import Config, ConfigError, load_config
from livetrack.config import DriverConfig, TrackingConfig


def test_the_shipped_file_is_the_defaults():
    assert cli("config").stdout == (ROOT / "config.yaml").read_text()
    assert load_config(ROOT / "config.yaml") == Config() == load_config()


def test_the_file_of_0_1_0_keeps_every_value():
    path = ROOT / "tests" / "stored" / "config-1.yaml"
    loaded = asdict(load_config(path))
    for section, settings in yaml.safe_load(path.read_text()).items():
        assert {key: loaded[section][key] for key in settings} == settings


@pytest.mark.parametrize(
    "content",
    [
        b"driver:\n  sleep_s: 2.5\nwindow:\n  sound: false\n",
        b"\xef\xbb\xbf\r\nDriver:\r\n    Sleep-S: '2.5'\r\n\r\nWINDOW: {sound: No}\r\nrecord:\r\n",
        b"---\ndriver.sleep_s:\xc2\xa025e-1 # seconds\nwindow.sound: OFF",
        "driver: {sleep_s: 2.5}\nwindow: {sound: false}".encode("utf-16"),
    ],
)
def test_a_file_as_people_type_it(tmp_path, content):
    (tmp_path / "c.yaml").write_bytes(content)
    assert load_config(tmp_path / "c.yaml") == load_config(
        driver={"sleep_s": 2.5}, window={"sound": False}
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("driver: {slep_s: 2}", "did you mean driver.sleep_s"),
        ("matcher: hu", "did you mean detection.matcher"),
        ("detection: {matcher: haar}", "cells"),
        ("driver: {drowsy_perclos: 15}", "<= 1"),
        ("driver: {sleep_s: nan}", "sleep_s"),
        ("driver:\n  sleep_s: 2,5", "2,5"),
        ("driver: {sleep_s: 0.7}", "microsleep_s .* is above"),
        ("driver:\n  sleep_s: 2\n  sleep_s: 3", "line 3"),
        ("driver:\n\tsleep_s: 2", "line 2"),
        ("driver: 3", "section"),
        ("- 1", "sections"),
        ("a: &a [1]\nb: *a", "alias"),
        pytest.param("[" * 30000, "nests", id="deep"),
        pytest.param("#" * 70000, "64 KB", id="large"),
    ],
)
def test_a_bad_file_names_the_cause_in_one_line(tmp_path, text, cause):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(ConfigError, match=cause) as caught:
        load_config(tmp_path / "c.yaml")
    assert "\n" not in str(caught.value)


@given(st.text("driver:sleep_ {}[],-?!&*\n1.\"'", max_size=40))
def test_any_text_loads_or_is_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(text)
    try:
        outcome = load_config(path)
    except ConfigError as error:
        outcome = str(error)
    assert isinstance(outcome, Config) or outcome.startswith(str(path))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: DriverConfig(sleep_s=-1), "driver.sleep_s cannot be -1"),
        (lambda: DriverConfig(sleep_s=float("nan")), "driver.sleep_s"),
        (lambda: replace(Config().driver, sleep_s=0.7), "microsleep_s .* is above"),
        (lambda: replace(Config().capture, rotate_deg=45), "90, 180 or 270"),
        (lambda: TrackingConfig(max_faces=17), "<= 16"),
        (lambda: Config(driver={"sleep_s": 2}), "DriverConfig"),
    ],
)
def test_a_config_built_by_hand_is_checked(build, cause):
    with pytest.raises(ConfigError, match=cause):
        build()


def test_numpy_numbers_become_plain_ones():
    config = load_config(
        driver={"sleep_s": np.float32(2.5)},
        capture={"rotate_deg": np.int64(90)},
        window={"sound": np.False_},
    )
    values = (config.driver.sleep_s, config.capture.rotate_deg, config.window.sound)
    assert [(value, type(value)) for value in values] == [(2.5, float), (90, int), (False, bool)]
    assert config.driver == DriverConfig(sleep_s=np.float64(2.5))


@pytest.mark.parametrize("text", ["0.5,0,0.5,1", "[0.5, 0, 0.5, 1]", "(.5; 0; .5; 1)", ".5 0 .5 1"])
def test_a_seat_as_people_type_it(tmp_path, text):
    (tmp_path / "c.yaml").write_text(f"tracking:\n  seat: {text}\ncapture:\n  rotate_deg: 180")
    config = load_config(tmp_path / "c.yaml")
    assert (config.tracking.seat, config.capture.rotate_deg) == ((0.5, 0.0, 0.5, 1.0), 180)
    assert config.tracking == TrackingConfig(seat=np.array([0.5, 0, 0.5, 1]))
    assert TrackingConfig(seat=" Left").seat == "left"


@pytest.mark.parametrize(
    "seat", ["middle", "0.5,0,0.5", "320,0,320,480", "0.5,0,1,1", "0,0,0,1", "0,5,0,0,5,1", "a,b"]
)
def test_a_bad_seat_is_refused(seat):
    with pytest.raises(ConfigError, match=r"tracking\.seat .*width"):
        TrackingConfig(seat=seat)
