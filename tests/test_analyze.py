import json
import os
import shutil
import subprocess
import sys
from functools import partial

import pytest
from support import RECORDINGS, assert_refused, cli, rows_of, start, wait_until

import livetrack
from livetrack.batch import running
from livetrack.batch.jobs import Job

NASTY = "=HYPERLINK(1);+2 <img src=x onerror=alert(1)> é.mp4"


@pytest.fixture
def drives(tmp_path):
    for name, clip in {
        "a/drive.mp4": "closures",
        "b/drive.mp4": "leaving",
        NASTY: "leaving",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(RECORDINGS / f"{clip}.mp4", tmp_path / name)
    return tmp_path


def test_every_input_gets_a_row_and_a_bad_one_stops_nothing(drives):
    (drives / "bad.mp4").write_text("no video")
    run = cli(
        "analyze", "a", "b", NASTY, "bad.mp4", "gone.mp4", "--out", "out", "--jobs", 2, cwd=drives
    )
    assert run.returncode == 1
    first, second, nasty, bad, gone = rows_of(drives / "out" / "summary.csv")
    assert (first["frames"], first["blink"], first["microsleep"], first["sleep"]) == (
        "300",
        "2",
        "0",
        "1",
    )
    assert [len(rows_of(drives / "out" / row["csv"])) for row in (first, second)] == [300, 210]
    assert (drives / "out" / first["csv"]).read_text() == cli(
        "a/drive.mp4", "--no-window", "--csv", "-", cwd=drives
    ).stdout
    assert "not a video" in bad["error"]
    assert "No such file" in gone["error"]
    assert nasty["file"].startswith("'=HYPERLINK(1);'+2")
    page = (drives / "out" / nasty["report"]).read_text()
    assert "&lt;img src=x" in page
    assert "<svg" in page
    assert not any(tag in page for tag in ("<img", "<script", "<link"))


def test_a_second_run_redoes_only_what_changed(drives):
    def again(*more):
        return cli("analyze", "a", "b", "--out", "out", *more, cwd=drives).stderr

    assert "2 analysed, 0 skipped" in again()
    summary = (drives / "out" / "summary.csv").read_bytes()
    assert "0 analysed, 2 skipped" in again()
    assert (drives / "out" / "summary.csv").read_bytes() == summary
    shutil.copy(RECORDINGS / "motion.mp4", drives / "a" / "drive.mp4")
    assert "1 analysed, 1 skipped" in again()
    next((drives / "out").glob("*.html")).unlink()
    assert "1 analysed, 1 skipped" in again()
    (drives / "c.yaml").write_text("driver: {sleep_s: 2}")
    assert "2 analysed, 0 skipped" in again("--config", "c.yaml")


def test_somebody_elses_summary_is_kept(drives):
    (drives / "summary.csv").write_text("mine")
    assert_refused(cli("analyze", "a", "--out", ".", cwd=drives), "--overwrite")
    assert (drives / "summary.csv").read_text() == "mine"


def test_without_the_extra_it_writes_tables_and_says_how(drives):
    script = "import sys; sys.modules['matplotlib'] = None; from livetrack.cli import main; main()"
    command = [sys.executable, "-c", script, "analyze", "a", "--out", "out"]
    run = subprocess.run(command, cwd=drives, capture_output=True, text=True, check=True)
    assert "[report]" in run.stderr
    assert sorted(path.suffix for path in (drives / "out").glob("drive*")) == [".csv", ".jsonl"]


def crash_on_b(job):
    return os._exit(9) if job.name == "b" else {"frames": 1}


def test_a_worker_that_crashes_fails_only_its_own_job(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "analyze", crash_on_b)
    jobs = [Job(name, name, tmp_path, livetrack.Config(), False) for name in "abc"]
    rows = running.run_jobs(jobs, partial(running.local_processes, 2))
    assert {job.name: "error" in row for job, row in rows} == {"a": False, "b": True, "c": False}


def test_a_cluster_finishes_although_a_worker_is_killed(tmp_path):
    for number in range(6):
        shutil.copy(RECORDINGS / "demo.mp4", tmp_path / f"{number}.mp4")
    card = tmp_path / "scheduler.json"

    def dask(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        return subprocess.Popen([*command, "--scheduler-file", card], stderr=subprocess.DEVNULL)

    processes = [dask("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")]
    try:
        address = json.loads(wait_until(lambda: card.exists() and card.read_text()))["address"]
        processes += [
            dask("worker", "--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0")
            for _ in "ab"
        ]
        processes.append(
            run := start("analyze", ".", "--out", "out", "--scheduler", address, cwd=tmp_path)
        )
        wait_until(lambda: len(list(tmp_path.glob("out/.*.csv.part"))) == 2)
        processes[1].kill()
        assert "6 analysed" in run.communicate(timeout=180)[1]
    finally:
        for process in processes:
            process.kill()
            process.communicate()
    rows = rows_of(tmp_path / "out" / "summary.csv")
    assert [row["frames"] for row in rows] == ["480"] * 6
    assert len({(tmp_path / "out" / row["csv"]).read_bytes() for row in rows}) == 1
