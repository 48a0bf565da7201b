import time

import pytest

from agentmem_cli import Memory
from agentmem_cli.clients.messages import Conversation, Message, Origin
from agentmem_cli.live import snapshots
from tests.transcripts import WRITERS, Claude, Codex


def sections(memory, flushed):
    parts = (memory.root / flushed.snapshot).read_text(encoding="utf-8").split("\n## ")[1:]
    return {title: text.strip() for title, _, text in (part.partition("\n") for part in parts)}


def log_of(memory):
    return "".join(log.text for log in memory.list(kinds="daily"))


@pytest.fixture
def talk(tmp_path):
    return Claude(tmp_path / "talk.jsonl")


@pytest.mark.parametrize("client", WRITERS)
def test_the_snapshot_is_read_from_the_transcript(memory, tmp_path, client):
    transcript = (
        WRITERS[client](tmp_path / "talk.jsonl").story().user("ok, go on").run("make lint", "E501", failed=True)
    )
    found = sections(memory, memory.live.flush(transcript.file))
    assert found.pop("Current Focus").startswith("Get the refund tests passing.")
    assert found == {
        "Active Decisions": "- We decided to keep the test queue.",
        "Active Subagents": "",
        "Next Actions": "- Document the fix",
        "Recent Wins": "- Run the tests\n- `QUEUE=test make refunds` works",
        "Blockers": "- `make lint` fails: E501",
        "Files Touched": "- /nowhere/refunds.py",
        "Notes to Future-Me": "- Commands that worked: `QUEUE=test make refunds`",
    }
    assert "**How:** `QUEUE=test make refunds`\n" in log_of(memory)


def test_narration_chores_and_abandoned_attempts_stay_out(memory, talk):
    talk.user("Fix the cache.").run("python probe.py", "SyntaxError", failed=True)
    for command in ("make a", "make b", "make c", "rm -rf scratch", "git -C repo add -A"):
        talk.run(command, "ok")
    talk.assistant("Let me find the root cause.\n## Root Cause\nWe chose these instead of locks:")
    found = sections(memory, memory.live.flush(talk.file))
    assert (found["Active Decisions"], found["Blockers"]) == ("", "")
    assert ["make c" in log_of(memory), "rm -rf" in log_of(memory), "git -C" in log_of(memory)] == [True, False, False]


def test_tasks_and_subagents_are_followed_from_flush_to_flush(memory, talk):
    for number, subject in enumerate(("Migrate", "Verify", "Drop"), 1):
        talk.tool("TaskCreate", {"subject": subject}, f"Task #{number} created successfully")
    for name in ("a1", "a2"):
        talk.tool(
            "Agent", {"description": f"Audit {name}"}, toolUseResult={"status": "async_launched", "agentId": name}
        )
    memory.live.flush(talk.file)
    talk.tool("TaskUpdate", {"taskId": "1", "status": "completed"}).tool(
        "TaskUpdate", {"taskId": 3, "status": "deleted"}
    )
    talk.user("<task-notification><task-id>a1</task-id></task-notification>").tool(
        "Task", {"description": "Scan"}, None
    )
    found = sections(memory, memory.live.flush(talk.file))
    assert (found["Next Actions"], found["Active Subagents"]) == ("- Verify", "- Audit a2\n- Scan")


def test_each_event_is_logged_once_in_one_commit(memory, talk, git):
    for name in ("alpha", "beta"):
        before = int(git(memory.root, "rev-list", "--count", "HEAD"))
        memory.live.flush(talk.user(f"Build {name}.").run("ls", "x").run(f"make {name}", "ok").file)
        assert memory.live.flush(talk.file).log == ""
        assert int(git(memory.root, "rev-list", "--count", "HEAD")) == before + 1
    counts = [
        log_of(memory).count(text) for text in ("make alpha", "make beta", "Flush 1", "Flush 2", "Flush 3", "`ls`")
    ]
    assert counts == [1, 1, 1, 1, 0, 0]


def test_parallel_conversations_each_wake_to_their_own(memory):
    for name in ("refunds", "invoices"):
        memory.live.flush(Conversation(name, messages=[Message("user", f"Rewrite the {name} worker.")]))
    places = {
        name: memory.live.wake(name).partition("## Other recent work")[0] for name in ("refunds", "invoices", "new")
    }
    assert [("refunds" in text, "invoices" in text) for text in places.values()] == [(1, 0), (0, 1), (0, 1)]


def test_a_snapshot_reaches_no_other_agent_or_project(memory):
    memory.as_(agent="scout").live.flush(focus="Scouting the zebra.")
    assert not (memory.root / "memory/context-snapshot.md").exists()
    memory.as_(project="shop").live.flush(focus="Selling the walrus.")
    readers = [
        memory.as_(agent="scout"),
        memory.as_(project="shop"),
        memory.as_(project="bank"),
        memory.as_(agent="bo"),
    ]
    seen = [
        reader.wake() + str(reader.as_(agent=reader.agent or "default").search("zebra walrus")) for reader in readers
    ]
    assert [("zebra" in text, "walrus" in text) for text in seen] == [(1, 0), (0, 1), (0, 0), (0, 0)]


def test_a_projects_flush_leaves_a_hand_written_snapshot(memory, write):
    file = write("memory/context-snapshot.md", "My own words.\n")
    memory.as_(project="shop").live.flush(focus="Selling.")
    assert file.read_text() == "My own words.\n"


def test_the_agents_own_words_outlast_a_later_flush(memory, talk, cli):
    memory.live.serve("talk-1", str(talk.story().file))
    assert cli("flush", "--focus", "Half way.\n## Blockers", "--next", "Ship", "--note", "Port is 5433").code == 0
    found = sections(memory, memory.live.flush(talk.assistant("More.").file))
    assert (found["Current Focus"], found["Next Actions"]) == ("Half way.\n\\## Blockers", "- Ship")
    found = sections(memory, memory.live.flush(talk.user("Now look at the invoices.").file))
    assert found["Current Focus"].startswith("Now look at the invoices.")
    assert found["Notes to Future-Me"] == "- Port is 5433\n- Commands that worked: `QUEUE=test make refunds`"


def test_a_command_flushes_the_conversation_that_ran_it(memory, cli, monkeypatch):
    for name in ("mine", "other"):
        memory.live.serve(name)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "mine")
    assert cli("flush", "--focus", "Here.", "--json").json["conversation"] == "mine"


def test_another_agents_transcript_is_not_flushed(memory, talk):
    memory.as_(agent="scout").live.serve("talk-1", str(talk.story().file))
    assert memory.as_(agent="builder").live.flush(conversation="talk-1").session == ""


def test_mere_talk_leaves_no_snapshot_at_the_end(memory, talk):
    assert memory.live.flush(talk.user("What is a monad?").file, if_worked=True).snapshot == ""
    assert memory.live.flush(talk.run("make", "ok").file, if_worked=True).snapshot


def test_with_nothing_to_go_on_flush_says_what_to_give(memory, cli):
    assert (cli("flush").code, cli("flush", "--check").code) == (2, 1)
    assert "--transcript" in cli("flush").err


@pytest.mark.parametrize(("tokens", "due"), [(159_000, False), (160_000, True), (300_000, False)])
def test_check_tells_when_four_fifths_are_spent(memory, talk, cli, tokens, due):
    talk.assistant("Early.", 190_000).assistant("Late.", tokens).add({"type": "attachment", "text": "x" * 1_500_000})
    assert cli("flush", "--check", "--transcript", talk.file, "--json").json["due"] is due
    assert cli("flush", "--check", "--transcript", talk.file, "--window", tokens).out.startswith("due: 100%")
    assert Memory.open().list(kinds="session") == []


def test_usage_starts_again_after_a_compaction(memory, talk, tmp_path):
    talk.assistant("Full.", 190_000).add({"type": "system", "subtype": "compact_boundary"})
    assert not memory.live.usage(talk.file).due
    assert memory.live.usage(Codex(tmp_path / "c.jsonl").assistant("Full.", 190_000).file).share == 0.95


def worked_on(name, timestamp):
    return [
        Message("user", f"Build {name}.", f"{name}-1", timestamp=timestamp),
        Message("tool", "ok", f"{name}-2", "run", timestamp, target=f"make {name}"),
    ]


@pytest.fixture
def in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the time zone")
def test_an_old_transcript_is_logged_under_its_own_local_days_and_is_not_where_you_were(memory, in_tokyo):
    memory.live.flush(focus="Selling the walrus.")
    messages = worked_on("alpha", "2025-03-01T10:00:00Z") + worked_on("beta", "2025-03-01T20:30:00Z")
    assert memory.live.flush(Conversation("old", messages=messages)).log == "memory/2025-03-02.md"
    assert "19:00 Build alpha." in memory.show("memory/2025-03-01.md").text
    assert "05:30 Build beta." in memory.show("memory/2025-03-02.md").text
    assert "walrus" in memory.wake()
    assert "Build" not in memory.wake()


def test_only_a_persons_own_words_are_requests_and_decisions():
    messages = [
        Message("user", "Speed up the export."),
        Message("user", "The reviewer says: you must never cache.", origin=Origin.PASTED),
        Message("user", "We decided that the job is done.", origin=Origin.NOTICE),
        Message("user", "Never touch the schema.", origin=Origin.REJECTION),
    ]
    requests = [episode.request for episode in snapshots.episodes(messages)]
    assert requests == ["Speed up the export.", "Never touch the schema."]
    assert snapshots.read(messages).decisions == ["The user: Never touch the schema."]


def test_a_command_that_failed_behind_a_pipe_is_a_blocker_and_did_not_work(memory, talk):
    talk.user("fix the refund tests").run("make build", "built").run("pytest | tail -3", "1 failed, 3 passed")
    found = "\n".join(sections(memory, memory.live.flush(talk.assistant("Not yet.").file)).values())
    assert "`pytest | tail -3` fails: 1 failed, 3 passed" in found
    assert "Commands that worked: `make build`" in found.replace("- ", "").split("\n")
