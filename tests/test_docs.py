"""The manual's `sh` and `python` examples run as written, and its links lead somewhere."""

import glob
import os
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "sh|python")], ids=lambda page: page.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, code in examples(page, "sh|python"):
        if language == "python":
            exec(code, {})
            continue
        for line in code.splitlines():
            program, *words = shlex.split(line, comments=True)
            if program == "cd":
                os.chdir(*words)
                continue
            ran = cli(*(found for word in words for found in sorted(glob.glob(word)) or [word]))  # noqa: PTH207
            assert (program, ran.status) == ("visavox", int(line.partition("# exits ")[2] or 0)), f"{line}\n{ran.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_that_need_the_readers_own_files_have_the_options_shown(page, cli):
    for _, code in examples(page, "console"):
        for line in re.findall(r"^\$ visavox (.*)", code, re.MULTILINE):
            words = shlex.split(line, comments=True)
            usage = cli(*words[: 2 if words[0] == "reproduce" else 1], "--help")
            assert usage.status == 0
            assert {word for word in words if word.startswith("--")} <= set(re.findall(r"--[\w-]+", usage.out)), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor
