"""The walk-through, followed from top to bottom in one folder."""

import re
import shlex
import shutil

from support import RECORDINGS, ROOT, cli

FILES = {"csv": "events.csv", "yaml": "mine.yaml"}


def test_each_step_prints_what_the_page_shows(tmp_path, monkeypatch):
    shutil.copytree(RECORDINGS, tmp_path / "recordings")
    monkeypatch.chdir(tmp_path)
    page, pinned = (ROOT / "docs" / "walkthrough.md").read_text("utf-8"), {}
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language in FILES:
            (tmp_path / FILES[language]).write_text(text)
        elif language == "python":
            exec(text, pinned)
        else:
            command, *printed = text.splitlines()
            run = cli(*shlex.split(command)[2:])
            assert (run.returncode, run.stdout.splitlines()) == (0, printed), run.stderr
    pinned["test_both_closures_raise_a_microsleep"]()
    assert (tmp_path / "results" / "index.html").exists()
