"""What reaches an agent unasked, and with whose authority."""

import pytest

from agentmem_cli import Memory
from agentmem_cli.clients.messages import Conversation, Message

RULE = "Money is never a float."
NOTE = "The sandbox resets on Sundays."


def under(text, heading):
    return text.partition(f"## {heading}\n")[2].partition("\n## ")[0]


@pytest.fixture
def shop(memory, project):
    folder = project()
    return folder, Memory.open(cwd=folder)


def test_a_teams_rule_is_an_instruction_and_an_agents_note_is_not(memory, write):
    write("teams/shop/team.yaml", "members: [asha]\n")
    write("teams/shop/memory/atoms/money.md", f"{RULE}\n")
    memory.as_(agent="default").remember(NOTE, pinned=True)
    for text in (memory.wake(), memory.live.recall("Is money a float, and when does the sandbox reset?")):
        assert "Standing instructions" in under(text, "Rules") and RULE in under(text, "Rules")
        assert NOTE in under(text, "Notes")
        assert text.index(RULE) < text.index(NOTE) and "reference data" not in text


def test_a_note_stays_a_note_when_the_conversation_that_it_quotes_is_forgotten(memory, write, chat):
    memory.import_(chat("monday", NOTE, "Noted."), chat("friday", "It resets at weekends.", "Yes.", date="2026-02-06"))
    later, first = memory.list(kinds="session")
    write("memory/atoms/a.md", f"---\nevidence: {NOTE}\nsources: [{first.path}#m1, {later.path}#m1]\n---\nIt resets.\n")
    memory.forget(first.id)
    assert "It resets." in under(memory.wake(), "Notes")


def test_a_subagent_gets_the_rules_without_the_snapshot_and_the_logs(memory):
    memory.remember(RULE)
    memory.log("Rotated the key.")
    memory.live.flush(conversation="talk", focus="Moving refunds.")
    parts = (RULE, "Rotated", "Moving refunds")
    assert [part in memory.live.wake("talk") for part in parts] == [True, True, True]
    assert [part in memory.live.wake("talk", listener="talk/helper") for part in parts] == [True, False, False]


def test_past_conversation_is_pointed_to_once_and_never_quoted(memory, write):
    write("notes/other.md", "\n\n".join(f"# Topic {n}\nThe invoice job number {n} runs nightly." for n in range(20)))
    work = "The kraken exporter drops ledger rows after a failover"
    memory.capture(Conversation("old", messages=[Message("user", work), Message("assistant", "Raise the lease.")]))
    for number in range(3):
        memory.capture(
            Conversation(f"pr-{number}", messages=[Message("user", "Commit, push and create a pull request")])
        )

    assert memory.live.recall("Commit, push and create a pull request", "new") == ""
    [line] = memory.live.recall(f"{work} again", "new").split("\n")[1:-1]
    assert "kraken" not in line and "lease" not in line
    assert work in memory.show(line.partition("agentmem show ")[2].rstrip("`")).text
    assert memory.live.recall(f"{work} again", "new") == ""


def test_nothing_is_given_that_the_client_loads_by_itself(shop):
    folder, memory = shop
    (folder / "CLAUDE.md").write_text("# Rules\n\n1. Money is **never**\n   a float. Never use npm.\n\n@docs/more.md\n")
    (folder / "docs").mkdir()
    (folder / "docs/more.md").write_bytes(f"- {NOTE}\r\n".encode("utf-16"))
    (folder / ".claude/skills/review-a-migration").mkdir(parents=True)
    (folder / ".claude/skills/review-a-migration/SKILL.md").touch()
    memory.import_(folder / "CLAUDE.md")
    memory.new("skill", "Review a migration")
    for text in (RULE, NOTE, "Use npm."):
        memory.remember(text)
    parts = (RULE, NOTE, "Review a migration", "Use npm.", "did not fit")

    for client, expected in (("claude-code", [0, 0, 0, 1, 0]), ("codex", [1, 1, 1, 1, 0])):
        memory.live.serve(client, client=client)
        assert [part in memory.live.wake(client) for part in parts] == expected
    assert memory.live.recall("Is money ever a float?", "claude-code") == ""


def test_an_atom_that_had_no_room_at_the_start_needs_only_a_loose_match(memory, write):
    for number in range(150):
        write(
            f"memory/atoms/{number}.md",
            f"---\ntype: constraint\n---\nThe job svc{number} must retry its uploads twice.",
        )
    memory.remember("Credentials for the deploy job are kept in Doppler.")
    prompt = "try the deploy job by hand with wrangler, then curl each page"
    assert "Doppler" not in memory.live.wake("one")
    assert memory.live.recall(prompt, "never-started") == ""
    assert "Doppler" in memory.live.recall(prompt, "one")
    assert memory.live.recall("deploy the banana stand", "one") == ""
