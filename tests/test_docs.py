"""The manual's `sh` and `python` examples run as written, and its links lead somewhere."""

import glob
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


RELEASES = ["83b4316"]


def examples(text, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p.read_text(), "sh|python")], ids=lambda page: page.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page.read_text(), cli)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_that_need_the_readers_own_files_have_the_options_shown(page, cli):
    check_options(page.read_text(), cli)


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_manuals_examples_run_unchanged(release, cli, program, tmp_path, monkeypatch):
    git = [program("git"), "-C", ROOT]
    pages = subprocess.run(
        [*git, "ls-tree", "--name-only", release, "README.md", "docs/"], capture_output=True, text=True
    )
    if pages.returncode:
        pytest.skip(f"needs the commit {release}")
    for page in (name for name in pages.stdout.split() if name.endswith(".md")):
        (folder := tmp_path / Path(page).stem).mkdir()
        monkeypatch.chdir(folder)
        text = subprocess.check_output([*git, "show", f"{release}:{page}"], encoding="utf-8")
        run_examples(text, cli)
        check_options(text, cli)


def run_examples(text, cli):
    for language, code in examples(text, "sh|python"):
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


def check_options(text, cli):
    for _, code in examples(text, "console"):
        for line in re.findall(r"^\$ visavox (.*)", code, re.MULTILINE):
            words = shlex.split(line, comments=True)
            usage = cli(*words[: 2 if words[0] in ("reproduce", "keys") else 1], "--help")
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
