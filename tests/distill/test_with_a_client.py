"""Choosing a client to distill with. tests/clients runs the real ones; here a script stands in for `claude`."""

import io
import json
import os
import shutil
import sys

import pytest

from agentmem_cli import Memory, clients
from agentmem_cli.capture.cleanup import storable_messages
from agentmem_cli.cli import output
from agentmem_cli.clients import tool_calls
from agentmem_cli.clients.messages import Message
from agentmem_cli.clients.oneshot import disguised, undisguised
from agentmem_cli.workspace import user
from agentmem_cli.workspace.dates import today

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")

RULE = "Never deploy the payout service on a Friday."
KEEP = ("connect", "claude-code", "--distill-with", "claude-code")


@pytest.fixture
def calls(memory, project, tmp_path, monkeypatch):
    """The arguments of each call so far."""
    folder, log = tmp_path / "bin", tmp_path / "calls"
    folder.mkdir()
    log.touch()
    printed = json.dumps({"result": '{"atoms": []}'})
    (folder / "claude").write_text(f"#!/bin/sh\necho \"$@\" >> {log}\nprintf %s '{printed}'\n")
    (folder / "claude").chmod(0o755)
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.chdir(project())
    return lambda: log.read_text().splitlines()


@pytest.fixture
def says(monkeypatch):
    """Be a person at a terminal, who types this."""

    def says(line):
        monkeypatch.setattr(output, "is_interactive", lambda: True)
        monkeypatch.setattr(sys, "stdin", io.StringIO(line))

    return says


def test_naming_a_client_for_one_run_keeps_nothing(memory, calls, cli, chat, tell):
    memory.import_(chat("monday", RULE))
    assert cli("distill", "--with", "claude-code", "--dry-run", "--json").json["estimated_tokens"] > 0
    assert calls() == []
    assert cli("distill", "--with", "claude-code").code == 0
    assert tell("Always squash commits.").extractor == "builtin"
    [call] = calls()
    assert "--model=haiku" in call


def test_the_choice_is_kept_in_the_users_config_until_it_is_turned_off(memory, calls, cli, chat, tell):
    user.config_path().parent.mkdir(parents=True)
    user.config_path().write_text("# Mine.\nllm:\n  daily_tokens: 90000\n")
    assert "It stops at 90,000" in cli(*KEEP, "--distill-model", "sonnet").err
    assert user.config_path().read_text().startswith("# Mine.\nllm:\n  daily_tokens: 90000\ndistill:\n")
    memory.import_(chat("monday", RULE))
    assert cli("distill", "--background").code == 0
    assert "--model=sonnet" in calls()[0]
    assert "with Claude Code" in cli("doctor").out
    assert cli("distill", "--with", "off").code == 0
    assert tell("Always squash commits.").extractor == "builtin"
    assert len(calls()) == 1


def test_the_choice_is_not_for_the_wiki_or_for_other_users(memory, calls, cli, chat, tell, tmp_path):
    assert cli(*KEEP).code == 0
    (tmp_path / "guide.md").write_text(f"# Deploying\n\n{RULE}\n")
    assert cli("wiki", "add", tmp_path / "guide.md").code == 0
    assert tell(RULE, through=Memory.init(tmp_path / "tenant", "ravi")).extractor == "builtin"
    assert calls() == []


def test_a_workspace_cannot_make_the_choice(memory, calls, write, tell):
    settings = (memory.root / "agentmem.yaml").read_text()
    write("agentmem.yaml", f"{settings}\nwith: claude-code\nllm:\n  with: claude-code\n")
    write("config.yaml", "distill:\n  with: claude-code\n")
    assert tell(RULE, through=Memory.open()).extractor == "builtin"


@pytest.mark.parametrize(("typed", "extractor"), [("y\n", "llm"), ("n\n", "builtin"), ("\n", "builtin")])
def test_connect_asks_a_person_once(calls, cli, says, tell, typed, extractor):
    says(typed)
    offer = cli("connect", "claude-code").err
    assert "Anthropic" in offer
    assert "about 12,000 tokens a day" in offer
    assert tell(RULE).extractor == extractor
    assert "Anthropic" not in cli("connect", "claude-code").err


def test_without_a_yes_nothing_is_kept(calls, cli):
    assert "--distill-with claude-code" in cli("connect", "claude-code").err
    assert "would distill" in cli(*KEEP, "--dry-run").err
    assert not user.config_path().exists()


def test_the_offers_figure_comes_from_recent_conversations(memory, calls, chat):
    memory.import_(chat("long-ago", "Always sign the release tags. " * 30, date="2020-01-01"))
    memory.import_(chat("today", RULE, date=today()), chat("later", "Always squash commits.", date=today()))
    offer = memory.distilling.offer("claude-code")
    memory.forget(memory.list(kinds="session", until="2020-12-31")[0].path)
    assert offer.conversations == 2
    assert offer.most_tokens_a_day == pytest.approx(2 * offer.tokens_a_day, rel=0.1)
    assert offer.tokens_a_day == round(memory.distill(client="claude-code", dry_run=True).estimated_tokens, -2)


def test_an_agent_cannot_agree_for_its_user(memory, calls, cli, chat, monkeypatch):
    memory.import_(chat("monday", RULE))
    monkeypatch.setenv("CODEX_THREAD_ID", "thread-1")
    assert "an agent cannot" in cli(*KEEP).err
    assert "an agent cannot" in cli("distill", "--with", "claude-code").err
    assert (calls(), user.config_path().exists()) == ([], False)


def test_a_missing_client_leaves_the_input_pending_and_background_runs_wait(memory, calls, cli, chat, tmp_path):
    assert cli(*KEEP).code == 0
    memory.import_(chat("monday", RULE))
    (tmp_path / "bin/claude").rename(tmp_path / "claude")
    assert "`claude` is not on PATH" in cli("doctor").out
    assert "`claude` is not on PATH" in cli(*KEEP).err
    assert "Still pending: 1 source" in cli("distill").err
    (tmp_path / "claude").rename(tmp_path / "bin/claude")
    cli("distill", "--background")
    assert calls() == []
    assert cli("distill").code == 0
    assert len(calls()) == 1


def test_a_kept_client_is_found_under_an_editors_path_too(calls, cli, tell, tmp_path, monkeypatch):
    assert cli(*KEEP).code == 0
    (tmp_path / "other").mkdir()
    (tmp_path / "bin/git").rename(tmp_path / "other/git")
    monkeypatch.setenv("PATH", str(tmp_path / "other"))
    assert tell(RULE).problems == []
    assert len(calls()) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ("distill", "--with", "emacs"),
        ("distill", "--with", "claude-code", "--extractor", "builtin"),
        ("distill", "--with", "claude-code", "--undo"),
        ("distill", "--model", "sonnet"),
        ("connect", "claude-code", "--distill-with", "emacs"),
        ("connect", "claude-code", "--distill-model", "sonnet"),
    ],
)
def test_options_that_make_no_sense_are_refused_before_anything_changes(calls, cli, home, arguments):
    assert cli(*arguments).code == 2
    assert not (home / ".claude.json").exists()


@pytest.mark.parametrize("text", ["distill: claude-code", "llm:\n  daily_tokens:\u00a0900", "distill:\n  with: emacs"])
def test_settings_that_cannot_be_understood_are_named_and_nothing_is_sent(memory, calls, cli, chat, text):
    user.config_path().parent.mkdir(parents=True)
    user.config_path().write_text(text, encoding="utf-8")
    memory.import_(chat("monday", RULE))
    assert str(user.config_path()) in cli("distill", "--with", "claude-code").err
    assert calls() == []
    assert cli("distill", "--with", "off").code == 0


def test_a_disguised_sign_comes_back_in_either_spelling():
    sent = disguised("npm i @shop/ui", "@")
    assert "@" not in sent
    assert undisguised(sent, "@") == json.loads(undisguised(json.dumps(sent), "@")) == "npm i @shop/ui"


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "opencode"])
def test_the_skill_is_valid_and_goes_among_the_users_own(memory, cli, home, client):
    file = clients.named(client).users_folder() / "skills/agentmem-distill/SKILL.md"
    assert cli("distill", "--install-skill", client).out.strip() == str(file)
    assert file.is_relative_to(home)
    assert memory.skills.add(file.parent).name == file.parent.name


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": "agentmem distill --next"}),
        ("Bash", {"command": f"agentmem --project shop distill --answer 1a2b <<'END'\n{RULE}\nEND"}),
        ("run_shell_command", {"command": f"echo '{RULE * 60}' | agentmem distill --json --answer 1a2b"}),
        ("mcp__agentmem__distill_answer", {"answer": RULE}),
        ("mcp_agentmem_distill_answer", {"answer": RULE}),
        ("agentmem_distill_next", {}),
        ("distill_answer", {"answer": RULE}),
        ("exec", f"text(await tools.mcp__agentmem__distill_answer({{answer: '{RULE}'}}))"),
    ],
)
def test_an_agents_own_distilling_is_not_captured(tool, arguments):
    assert storable_messages(tool_calls.call(tool, arguments).answered(RULE, "call-1")) == []


def test_a_prompt_that_is_shown_again_is_not_captured_but_talk_about_distilling_is(memory, chat, cli):
    memory.import_(chat("monday", RULE))
    printed = cli("distill", "--next").out
    assert RULE in printed
    [kept] = storable_messages(Message("assistant", f"It printed:\n{printed}"))
    assert RULE not in kept.text
    assert storable_messages(Message("user", "Run agentmem distill --next for me."))
