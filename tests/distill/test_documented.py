"""Distilling and the inbox, beside what a project's own files say."""

import pytest

from agentmem_cli import Memory
from tests.capture.test_notes import save
from tests.distill.test_consolidating import MERGE, SQUASH, decides, proposes

RULES = "# Rules\n\n- Always use pnpm in this repo.\n- The staging port is 8443.\n- Squash commits when merging.\n"


@pytest.fixture
def shop(memory, project, cli, monkeypatch):
    monkeypatch.chdir(folder := project())
    save(folder / "AGENTS.md", RULES)
    cli("connect", "codex")
    return Memory.open()


def conflicts(shop):
    return [(item.summary, [other.text for other in item.others]) for item in shop.inbox.items() if item.others]


def test_what_the_files_say_is_not_distilled_again(shop, tell, atoms, project):
    report = tell("Always use pnpm in this repo. Never deploy on Fridays.", through=shop)
    assert (report.repeats, atoms()) == (1, ["Never deploy on Fridays."])
    assert len(tell("Always use pnpm in this repo.", through=Memory.open(cwd=project("billing"))).atoms) == 1


def test_it_still_retires_an_atom_that_says_otherwise(shop, tell, atoms):
    shop.edit(shop.remember("Always use yarn in this repo.").id, fields={"last_said": "2026-01-01T10:00:00"})
    tell("Always use pnpm in this repo.", through=shop)
    assert atoms("superseded") == ["Always use yarn in this repo."]


def test_a_contradiction_is_in_the_inbox_for_as_long_as_it_lasts(shop, cli):
    shop.remember("The staging port is 9443.")
    shop.remember("The metrics port is 9090.")
    assert conflicts(shop) == [("The staging port is 9443.", ["The staging port is 8443."])]
    assert "AGENTS.md:4" in cli("inbox").out
    save(shop.workspace.checkout / "AGENTS.md", RULES.replace("8443", "9443"))
    assert conflicts(shop) == []


def test_keeping_settles_it_until_the_file_says_something_new(shop, cli, atoms):
    atom = shop.remember("The staging port is 9443.")
    assert cli("inbox", "keep", atom.id).code == 0
    assert conflicts(shop) == []
    save(shop.workspace.checkout / "AGENTS.md", RULES.replace("8443", "7443"))
    assert len(conflicts(shop)) == 1
    assert cli("inbox", "reject", atom.id).code == 0
    assert (conflicts(shop), atoms()) == ([], [])


def test_a_model_is_shown_the_nearest_statements_without_secrets(shop, model, tell, atoms):
    save(shop.workspace.checkout / "AGENTS.md", "Squash commits when merging to https://u:hunter22@git.invalid/x.")
    model.replies, model.decisions = [proposes("Merge commits by squashing.")], [decides("merge", target="m1")]
    report = tell("please merge commits by squashing", through=shop)
    shown = model.requests[-1][1]["messages"][-1]["content"]
    assert "m1 (rule, in the project's files) Squash commits" in shown
    assert "hunter22" not in shown
    assert (report.repeats, atoms()) == (1, [])


def test_a_contradiction_that_a_model_finds_goes_to_the_inbox(shop, model, tell):
    model.replies, model.decisions = [proposes(MERGE)], [decides("replace", target="m1")]
    tell("I want to keep every commit of a branch when merging", through=shop)
    assert conflicts(shop) == [(MERGE, [SQUASH])]
