"""A saved CSV stands in for its video."""

import logging

import pytest
from support import RECORDINGS, ROOT, cli, raised, rows_of

import livetrack


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "eyes.csv"
    cli(RECORDINGS / "demo.mp4", "--no-window", "--csv", path, "--faces", 2)
    return path


@pytest.mark.parametrize(
    "driver", [{}, {"microsleep_s": 0.6, "away_yaw_deg": 6, "blink_below": 0.3}]
)
def test_it_gives_the_videos_events_and_states(table, driver):
    config = livetrack.load_config(driver=driver, tracking={"max_faces": 2})
    video, again = (livetrack.replay(path, config) for path in (RECORDINGS / "demo.mp4", table))
    assert "sleep" in raised(video.events)
    assert (again.events, again.states, again.summary) == (
        video.events,
        video.states,
        video.summary,
    )
    assert again.table() == video.table()


def test_table_has_the_csvs_columns_as_values(table):
    columns, rows = livetrack.replay(table).table(), rows_of(table)
    assert list(columns) == list(rows[0])
    assert columns["left_x"] == [float(row["left_x"]) if row["left_x"] else None for row in rows]
    assert (columns["frame"][0], columns["left_state"][0], columns["perclos"][0]) == (
        0,
        "open",
        None,
    )


def test_one_that_a_spreadsheet_has_saved(table, tmp_path):
    text = table.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    (tmp_path / "EYES.CSV").write_bytes(f"\ufeffMonday\r\n\r\n{text};;\r\n".encode())
    assert livetrack.replay(tmp_path / "EYES.CSV").events == livetrack.replay(table).events


def test_the_subjects_row_need_not_come_first(table, tmp_path):
    header, rows = ",".join(rows_of(table)[0]), []
    for row in rows_of(table):
        other = row | {"is_subject": "0", "subject": "9", "left_openness": "1"}
        rows += [",".join(one.values()) for one in (other, row) if row["is_subject"] == "1"]
    (tmp_path / "sorted.csv").write_text("\n".join([header, *rows]))
    run = livetrack.replay(tmp_path / "sorted.csv")
    assert run.events == livetrack.replay(table).events
    assert [face.subject for face in run.results[0].others] == [9]


def test_one_from_0_1_0(caplog):
    run = livetrack.replay(ROOT / "tests" / "stored" / "table-1.csv")
    assert {str(kind): count for kind, count in run.summary.counts.items() if count} == {
        "blink": 2,
        "long_closure": 1,
        "sleep": 1,
    }
    assert "no mouth" in caplog.text


def test_a_setting_that_it_cannot_honour_is_named(table, caplog):
    config = livetrack.load_config(eyes={"max_yaw_deg": 50, "closed_below": 0.1})
    with caplog.at_level(logging.WARNING):
        livetrack.replay(table, config)
    assert "cannot honour eyes.max_yaw_deg;" in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda lines: [lines[0], lines[9], lines[1]], "line 3: time_s goes back"),
        (lambda lines: [*lines[:3], lines[3][:40]], "line 4: the row is cut short"),
        (lambda lines: [*lines[:3], lines[3][:-60]], "line 4: the row is cut short"),
        (lambda lines: [lines[0], lines[1].replace("0.000000", "nan")], "time_s is 'nan'"),
        (lambda lines: [lines[0], lines[1].replace("open", "ajar")], "left_state"),
        (lambda lines: [lines[0], lines[1].replace(".", "")], "decimal mark"),
        (lambda lines: lines[:1], "no rows"),
        (lambda lines: ["a,b", "1,2"], "no header"),
    ],
)
def test_a_damaged_one_is_refused_with_its_cause(table, tmp_path, change, cause):
    (tmp_path / "bad.csv").write_text("\n".join(change(table.read_text().splitlines())))
    with pytest.raises(livetrack.DataError, match=cause):
        livetrack.replay(tmp_path / "bad.csv")
