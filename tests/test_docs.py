"""The manual's commands run, its links lead somewhere, and its command reference is today's."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from agentmem_cli import public
from scripts.surface import library

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
PARTS = (
    "Memory",
    "Backup",
    "Teams",
    "Inbox",
    "Skills",
    "Wiki",
    "Code",
    "Live",
    "Clients",
    "AgentMemory",
    "AgentSkills",
)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").split("\n")
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("agentmem ")]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_a_pages_commands_run_from_top_to_bottom(page, memory, home, project, cli, monkeypatch):
    monkeypatch.chdir(project())
    (home / ".openclaw/workspace").mkdir(parents=True)
    for arguments in commands(page):
        result = cli(*arguments)
        assert result.code == 0, (arguments, result.err)


@pytest.mark.skipif(os.name == "nt", reason="the tutorial is written for bash")
def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(CHECKOUT / "docs/tutorial.md", "console")))
    script = [f'agentmem() {{ {shlex.quote(sys.executable)} -m agentmem_cli "$@"; }}', "exec 2>&1"]
    script += [f'{command}\necho "[exit $?]"' for command, _ in steps]
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    printed = subprocess.check_output(
        ["bash", "-c", "\n".join(script)], stdin=subprocess.DEVNULL, text=True, env=variables
    )
    results = re.findall(r"(?s)(.*?)\[exit (\d+)\]\n", printed)
    for (command, shown), (output, code) in zip(steps, results, strict=True):
        assert code == "0", (command, output)
        for line in shown.splitlines():  # the page shows some of the lines, and `...` stands for any text
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert re.search(f"(?m)^{pattern}$", output), (command, line, output)


def test_the_librarys_example_runs(memory):
    [example] = blocks(CHECKOUT / "docs/library.md", "python")
    done = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True)
    assert "90 days" in done.stdout, done.stderr


def test_the_library_page_lists_all_that_is_public():
    page = (CHECKOUT / "docs/library.md").read_text(encoding="utf-8")
    methods, _, types = page.partition("## Types")
    assert set(re.findall(r"`([A-Z]\w+)`", types.partition("\n## ")[0])) == set(public.__all__)
    for part in PARTS:
        names = set(library.member_names(getattr(public, part))) - {"__init__"}
        assert names - set(re.findall(r"`(?:Memory\.)?(\w+)", methods)) == set(), part


def test_links_lead_to_files_and_headings_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            linked = page.parent / (target or page.name)
            assert linked.exists(), (page.name, target)
            assert not anchor or anchor in anchors(linked), (page.name, target, anchor)
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text(encoding="utf-8")] == []


def test_the_command_reference_is_current():
    generated = subprocess.check_output([sys.executable, CHECKOUT / "scripts/command_reference.py"], encoding="utf-8")
    assert generated == (CHECKOUT / "docs/commands.md").read_text(encoding="utf-8"), "run `make docs`"
