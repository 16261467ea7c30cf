"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
import shutil

import pytest
from support import RECORDINGS, ROOT, cli

import livetrack

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{language}")
    for page in PAGES
    for language, code in re.findall(
        r"```(python|sh|yaml)\n(.*?)```", page.read_text("utf-8"), re.S
    )
    if language != "sh" or code.startswith("livetrack")
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(tmp_path, monkeypatch, language, code):
    shutil.copytree(RECORDINGS, tmp_path / "recordings")
    monkeypatch.chdir(tmp_path)
    if language == "python":
        exec(code, {})
    elif language == "yaml":
        (tmp_path / "example.yaml").write_text(code)
        assert livetrack.load_config("example.yaml") != livetrack.Config()
    else:
        for line in code.splitlines():
            assert cli(*shlex.split(line, comments=True)[1:]).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
