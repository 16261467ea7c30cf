import os
import shutil
import subprocess

import pytest
from hypothesis import settings
from support import DATA, frame_of

import livetrack
from livetrack.engine import engine_for

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def collins():
    """A frontal face with open eyes, 640x480, and its true eye centres."""
    return frame_of("closures", 0)


@pytest.fixture(scope="session")
def hopper():
    return frame_of("leaving", 0)


@pytest.fixture(scope="session")
def shut():
    return frame_of("closures", 160)


@pytest.fixture(scope="session")
def close():
    """A face near enough for its eyes to have classes."""
    return frame_of("demo", 0)


@pytest.fixture(scope="session")
def model():
    return engine_for(livetrack.Config()).figure


@pytest.fixture(scope="session")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    read_end, write_end = os.pipe()
    command = ["Xvfb", "-displayfd", str(write_end), "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, pass_fds=[write_end], stderr=subprocess.DEVNULL) as server:
        os.close(write_end)
        with os.fdopen(read_end) as pipe:
            yield f":{pipe.readline().strip()}"
        server.terminate()


def pytest_terminal_summary(terminalreporter):
    if not DATA.is_dir():
        terminalreporter.write_sep("!", "NO FIGURE ON REAL DATA WAS CHECKED", red=True, bold=True)
        terminalreporter.write_line(f"{DATA} is absent; set LIVETRACK_DATA to run those tests.")
