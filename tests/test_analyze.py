import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import cv2
import psutil
import pytest
from support import (
    COMMAND,
    RECORDINGS,
    assert_refused,
    cli,
    rows_of,
    start,
    wait_until,
    write_video,
)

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


def test_a_spare_core_changes_no_result(drives):
    for jobs in (1, 2):
        assert cli("analyze", "b", "--out", jobs, "--jobs", jobs, cwd=drives).returncode == 0
    one, two = (rows_of(next(drives.glob(f"{jobs}/drive*.csv"))) for jobs in (1, 2))
    assert one == two != []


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
    assert "<img" not in page


def test_a_second_run_redoes_only_what_changed(drives):
    def again(*more):
        return cli("analyze", "a", "b", "--out", "out", *more, cwd=drives).stderr

    assert "2 analysed, 0 skipped" in again()
    summary = (drives / "out" / "summary.csv").read_bytes()
    assert "0 analysed, 2 skipped" in again()
    assert (drives / "out" / "summary.csv").read_bytes() == summary
    shutil.copy(RECORDINGS / "motion.mp4", drives / "a" / "drive.mp4")
    assert "1 analysed, 1 skipped" in again()
    next((drives / "out").glob("drive*.html")).unlink()
    assert "1 analysed, 1 skipped" in again()
    (drives / "c.yaml").write_text("driver: {sleep_s: 2}")
    assert "2 analysed, 0 skipped" in again("--config", "c.yaml")


@pytest.mark.parametrize("name", ["summary.csv", "index.html"])
def test_somebody_elses_file_is_kept(drives, name):
    (drives / name).write_text("mine")
    assert_refused(cli("analyze", "a", "--out", ".", cwd=drives), name, "--overwrite")
    assert (drives / name).read_text() == "mine"


def test_faces_are_stored_only_while_they_are_asked_for(drives):
    def strips(*options):
        assert cli("analyze", "a", "--out", "out", *options, cwd=drives).returncode == 0
        files = [path for path in (drives / "out").rglob("*") if path.is_file()]
        assert {path.suffix for path in files} == {".csv", ".jsonl", ".html", ".json"}
        return sum(path.read_bytes().count(b"data:image") for path in files)

    assert [strips(), strips("--thumbnails"), strips()] == [0, 2, 0]


def test_saved_tables_are_analysed_again_when_named(drives):
    cli("analyze", "a", "--out", "out", cwd=drives)
    (drives / "c.yaml").write_text("driver: {sleep_s: 5}")
    tables = sorted((drives / "out").glob("*.csv"))  # summary.csv is among them.
    run = cli("analyze", *tables, "--out", "new", "--config", "c.yaml", "--thumbnails", cwd=drives)
    (row,) = rows_of(drives / "new" / "summary.csv")
    assert (run.returncode, row["frames"], row["microsleep"], row["sleep"]) == (0, "300", "1", "0")
    assert "no pictures for --thumbnails" in run.stderr
    before = tables[0].read_bytes()
    run = cli("analyze", "a", tables[0], "--out", "out", "--config", "c.yaml", cwd=drives)
    assert_refused(run, "write over the input")
    assert tables[0].read_bytes() == before
    assert "name each" in cli("analyze", "out", "--out", "new", cwd=drives).stderr


def test_without_the_extra_it_writes_tables_and_says_how(drives):
    script = "import sys; sys.modules['uplot'] = None; from livetrack.cli import main; main()"
    command = [sys.executable, "-c", script, "analyze", "a", "--out", "out"]
    run = subprocess.run(command, cwd=drives, capture_output=True, text=True, check=True)
    assert "[report]" in run.stderr
    assert sorted(path.suffix for path in (drives / "out").glob("[di]*")) == [".csv", ".jsonl"]
    run = subprocess.run([*command, "--thumbnails"], cwd=drives, capture_output=True, text=True)
    assert_refused(run, "--thumbnails", "[report]")


def crash_on_b(job, _):
    return os._exit(9) if job.name == "b" else {"frames": 1}


def test_a_worker_that_crashes_fails_only_its_own_job(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "analyze", crash_on_b)
    jobs = [Job(name, name, tmp_path, livetrack.Config(), False) for name in "abc"]
    rows = running.run_locally(jobs, 2)
    assert {job.name: "error" in row for job, row in rows} == {"a": False, "b": True, "c": False}


def test_every_kind_of_recording_under_a_folder_gets_a_row(tmp_path, collins):
    for folder in ("drives/frames", "drives/.thumbnails", "elsewhere", "empty"):
        (tmp_path / folder).mkdir(parents=True)
    sideways = cv2.rotate(collins.image, cv2.ROTATE_90_COUNTERCLOCKWISE)
    for name in ("frames/1.png", "frames/2.png", ".thumbnails/1.png", "cover.png"):
        cv2.imwrite(str(tmp_path / "drives" / name), sideways)
    write_video(tmp_path / "drives" / "pi.264", [sideways] * 3, container="h264")
    write_video(tmp_path / "elsewhere" / "a.MP4", [sideways] * 4)
    (tmp_path / "drives" / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "drives")
    (tmp_path / "drives" / "odd.xyz").touch()
    options = ["--out", "out", "--jobs", 1, "--fps", 10, "--rotate", 90]
    run = cli("analyze", "drives", "empty", *options, cwd=tmp_path)
    *rows, empty = rows_of(tmp_path / "out" / "summary.csv")
    assert [(row["file"], row["frames_found"], row["duration_s"]) for row in rows] == [
        ("drives/frames", "2", "0.1"),
        ("drives/linked/a.MP4", "4", "0.1"),
        ("drives/pi.264", "3", "0.2"),
    ]
    assert "analyze" not in empty["error"] != ""
    assert "1 .xyz" in run.stderr


def test_windows_gets_no_more_processes_than_it_allows(monkeypatch):
    def pool(count, *_):
        raise LookupError(count)

    monkeypatch.setattr(running, "ProcessPoolExecutor", pool)
    monkeypatch.setattr(running, "sys", type("sys", (), {"platform": "win32"}))
    with pytest.raises(LookupError, match="61"):
        next(running.run_locally([None] * 100, 128))


@pytest.fixture
def clips(tmp_path):
    for number in range(6):
        shutil.copy(RECORDINGS / "closures.mp4", tmp_path / f"{number}.mp4")
    return tmp_path


def drafts_in(folder):
    return list(folder.glob("out/.*.csv.part"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_run_leaves_no_draft_and_no_worker(clips, stop):
    def is_alive(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    run = start("analyze", ".", "--out", "out", "--jobs", 2, cwd=clips)
    wait_until(lambda: drafts_in(clips))
    workers = psutil.Process(run.pid).children()
    run.send_signal(stop)
    log = run.communicate(timeout=60)[1]
    wait_until(lambda: not any(map(is_alive, workers)))
    assert not list(clips.glob("out/.*.part"))
    if stop != signal.SIGKILL:
        assert (run.returncode, log.count("\n")) == (128 + stop, 1), log
        assert "stopped" in rows_of(clips / "out" / "summary.csv")[-1]["error"]


def test_ctrl_c_while_the_workers_load_gets_one_line(clips):
    def has_loading_worker():
        children = psutil.Process(run.pid).children()
        return any("numpy" in part.path for child in children for part in child.memory_maps())

    command = [*COMMAND, "analyze", ".", "--out", "out", "--jobs", "2"]
    run = subprocess.Popen(command, cwd=clips, stderr=subprocess.PIPE, start_new_session=True)
    wait_until(has_loading_worker if psutil.LINUX else lambda: drafts_in(clips))
    os.killpg(run.pid, signal.SIGINT)
    log = run.communicate(timeout=60)[1]
    assert (run.returncode, log.count(b"\n")) == (130, 1), log


@contextmanager
def cluster(folder, workers):
    """Gives the address, and the processes: the scheduler, the workers, and any that are added."""
    card = folder / "scheduler.json"

    def dask(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", card]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    processes = [dask("scheduler", "--port", "0")]
    try:
        address = json.loads(wait_until(lambda: card.exists() and card.read_text()))["address"]
        processes += [dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(workers)]
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def test_a_cluster_finishes_although_a_worker_is_killed(clips):
    with cluster(clips, 2) as (address, processes):
        processes.append(
            run := start("analyze", ".", "--out", "out", "--scheduler", address, cwd=clips)
        )
        wait_until(lambda: len(drafts_in(clips)) == 2)
        processes[1].kill()
        assert "6 analysed" in run.communicate(timeout=180)[1]
    rows = rows_of(clips / "out" / "summary.csv")
    assert [row["frames"] for row in rows] == ["300"] * 6
    assert len({(clips / "out" / row["csv"]).read_bytes() for row in rows}) == 1


@pytest.mark.parametrize(("victim", "cause"), [(1, "has no workers; start one"), (0, "is gone")])
def test_a_cluster_that_cannot_go_on_is_named(clips, victim, cause):
    script = (
        "from livetrack.batch import running; from livetrack.cli import main\n"
        "from pathlib import Path; import threading, time\n"
        "def shorten():\n"
        "    while not list(Path().glob('out/.*.part')): time.sleep(0.01)\n"
        "    running._WORKER_WAIT_S = 2\n"
        "threading.Thread(target=shorten, daemon=True).start(); main()"
    )
    with cluster(clips, 1) as (address, processes):
        arguments = ["analyze", ".", "--out", "out", "--scheduler", address]
        run = subprocess.Popen(
            [sys.executable, "-c", script, *arguments], cwd=clips, stderr=subprocess.PIPE, text=True
        )
        processes.append(run)
        wait_until(lambda: drafts_in(clips))
        processes[victim].kill()
        log = run.communicate(timeout=120)[1]
    assert (run.returncode, cause in log, "Traceback" in log) == (1, True, False), log
    assert len(rows_of(clips / "out" / "summary.csv")) == 6
