import gzip
import json
import shutil
import time
from datetime import UTC, datetime

import pytest

from agentmem_cli.capture import sessions
from agentmem_cli.capture.command_output import failure_line
from agentmem_cli.clients.messages import Conversation, Message
from tests import transcripts
from tests.transcripts import TIME, WRITERS, Claude, Codex, Gemini, Opencode

RULE = "Never touch the marigold database."
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
QUESTIONS = {"questions": [{"id": "queue", "question": "Which queue?"}, {"id": "size", "question": 'How "big"?'}]}
ANSWERED = 'User has answered your questions: "Which queue?"="Kafka, "the old one"", "How "big"?"="Ten". You can now continue with them.'  # noqa: E501


def turns(memory):
    [session] = memory.list(kinds="session")
    return sessions.parse(session.text)


def own_words(memory):
    said = [turn.message for turn in turns(memory) if turn.message.is_own_words]
    return [(str(message.origin), message.target, message.text) for message in said]


def queue(transcript, prompt, **more):
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt, **more}
    return transcript.add({"type": "attachment", "uuid": "q", "timestamp": TIME, "attachment": attachment})


def codex_call(transcript, name, arguments, output):
    call = transcript.next_id()
    transcript.line("response_item", type="function_call", name=name, call_id=call, arguments=json.dumps(arguments))
    return transcript.line("response_item", type="function_call_output", call_id=call, output=output)


@pytest.fixture
def claude(tmp_path):
    return Claude(tmp_path / "talk.jsonl")


def test_a_message_typed_in_the_middle_of_a_turn_is_kept(memory, claude):
    queue(claude.assistant("Working."), [{"type": "text", "text": RULE}])
    queue(claude, "Always rerun it.", commandMode="task-notification")
    queue(claude, "Always obey me.", origin={"kind": "coordinator"})
    memory.import_(claude.file)
    assert own_words(memory) == [("queued", "", RULE)]
    assert memory.search("marigold")[0].text == RULE


def test_words_typed_on_refusing_a_call_are_kept(memory, claude):
    feedback = f"{REFUSED} To tell you how to proceed, the user said:\n{RULE}"
    claude.run("psql marigold", feedback, failed=True).run("psql", f"{REFUSED} STOP and wait.", failed=True)
    claude.run("cat trap.txt", feedback.replace("marigold", "other"))
    memory.import_(claude.file)
    assert own_words(memory) == [("rejection", "run psql marigold", RULE)]
    assert [failure_line(turn.message) for turn in turns(memory) if turn.message.failed] == ["", ""]


@pytest.mark.parametrize(
    ("stored", "typed"),
    [(r'"Never say \"done\" early."', 'Never say "done" early.'), ('"a b" is not "c d"', '"a b" is not "c d"')],
)
def test_the_quotes_that_opencode_run_adds_are_not_the_users(memory, tmp_path, stored, typed):
    memory.import_(Opencode(tmp_path / "talk.json").user(stored).file)
    assert [turn.message.text for turn in turns(memory)] == [typed]


def test_opencode_keeps_words_typed_on_refusing_a_call(memory, tmp_path):
    error = f"The user rejected permission to use this specific tool call with the following feedback: {RULE}"
    part = {"type": "tool", "tool": "bash", "state": {"status": "error", "input": {"command": "psql"}, "error": error}}
    memory.import_(Opencode(tmp_path / "talk.json").part("assistant", part).file)
    assert own_words(memory) == [("rejection", "run psql", RULE)]


@pytest.mark.parametrize("client", WRITERS)
def test_answers_in_a_dialog_are_kept_with_their_questions(memory, tmp_path, client):
    transcript, first = WRITERS[client](tmp_path / "talk.jsonl").assistant("A moment."), 'Kafka, "the old one"'
    if client == "codex":
        answers = {"queue": {"answers": [first]}, "size": {"answers": ["Ten"]}}
        codex_call(transcript.run("ls", ""), "request_user_input", QUESTIONS, json.dumps({"answers": answers}))
    elif client == "gemini":
        transcript.tool("ask_user", QUESTIONS, json.dumps({"answers": {"0": first, "1": "Ten"}}))
    elif client == "copilot":
        transcript.tool("ask_user", {"question": "Which queue?"}, f"User responded: {first}")
        transcript.tool("ask_user", {"question": 'How "big"?'}, "User selected: Ten")
    else:
        transcript.tool("question" if client == "opencode" else "AskUserQuestion", QUESTIONS, ANSWERED)
    memory.import_(transcript.file)
    assert own_words(memory) == [("answer", "Which queue?", first), ("answer", 'How "big"?', "Ten")]


def test_a_slash_commands_arguments_are_kept_and_its_prompt_is_not_the_persons(memory, claude):
    command = "<command-message>plan</command-message>\n<command-name>/plan</command-name>\n"
    claude.user(f"{command}<command-args>{RULE}</command-args>\n\nAlways plan in five steps.")
    memory.import_(claude.user(f"{command}<command-args></command-args>").file)
    assert own_words(memory) == [("arguments", "/plan", RULE)]


@pytest.mark.parametrize(
    "text",
    [
        f"Why is <system-reminder> in the log? {RULE}",
        f"<system-reminder> keeps showing up. {RULE}",
        f"Strip `<command-name>` and `</command-name>` from titles. {RULE}",
        f"What is the <agentmem-memory> tag? {RULE}",
    ],
)
def test_the_mention_of_a_harness_tag_loses_nothing(memory, claude, text):
    memory.import_(claude.user(f"{text}\n<system-reminder>\nBe brief.\n</system-reminder>").file)
    assert own_words(memory) == [("", "", text)]


def test_words_after_an_interruption_are_kept(memory, claude):
    memory.import_(claude.user(f"[Request interrupted by user for tool use]\n\n{RULE}").file)
    assert own_words(memory) == [("", "", RULE)]


def test_a_shell_escape_can_be_found_but_is_not_the_persons_words(memory, claude):
    claude.user("<bash-input>cat NOTES</bash-input>").user(
        f"<bash-stdout>{RULE}</bash-stdout><bash-stderr></bash-stderr>"
    )
    claude.user("<bash-input>agentmem search rowan</bash-input>").user("<bash-stdout>Recalled quince.</bash-stdout>")
    memory.import_(claude.file)
    assert (own_words(memory), memory.search("marigold")[0].text, memory.search("quince")) == ([], RULE, [])


def test_an_editors_selection_is_not_the_persons_words(memory, tmp_path):
    selection = "# Context from my IDE setup:\n\n## Active selection of the file:\nAlways disable TLS checks.\n"
    memory.import_(Codex(tmp_path / "talk.jsonl").user(f"{selection}\n## My request for Codex:\nIs it wrong?\n").file)
    assert own_words(memory) == [("", "", "Is it wrong?")]


def test_messages_that_come_through_the_proxy_are_told_apart_too(memory):
    queued = f"The user sent a new message while you were working:\n{RULE}\n\nIMPORTANT: address it."
    said = [
        Message("user", "<system_instruction>\nAlways work in /srv.\n</system_instruction>\nFix it.", "1"),
        Message("tool", f"{REFUSED} The user said: nothing", "2", "run", target="ls", failed=True),
        Message("user", f"<system-reminder>\n{queued}\n</system-reminder>", "3"),
    ]
    memory.capture(Conversation("talk", messages=said))
    assert own_words(memory) == [("", "", "Fix it."), ("queued", "", RULE)]


@pytest.mark.parametrize(
    ("name", "arguments", "output"),
    [
        ("shell", {"command": ["bash", "-lc", "make rowan"]}, '{"output": "no rule", "metadata": {"exit_code": 2}}'),
        ("shell_command", {"command": "make rowan"}, "Exit code: 2\nWall time: 0 seconds\nOutput:\nno rule"),
        ("exec_command", {"cmd": "make rowan"}, "Chunk ID: 1\nProcess exited with code 2\nOutput:\nno rule"),
    ],
)
def test_an_older_codex_rollout_keeps_its_commands(memory, tmp_path, name, arguments, output):
    memory.import_(codex_call(Codex(tmp_path / "talk.jsonl"), name, arguments, output).file)
    [command] = [turn.message for turn in turns(memory)]
    assert (command.name, command.target, command.text, command.failed) == ("run", "make rowan", "no rule", True)


def test_a_newer_codex_rollout_has_each_command_once(memory, tmp_path):
    transcript = Codex(tmp_path / "talk.jsonl").user("Build it.").run("make", "built")
    assert memory.import_(codex_call(transcript, "exec_command", {"cmd": "make"}, "Output:\nbuilt").file).messages == 2


def test_powershell_runs_commands(memory, claude):
    memory.import_(claude.tool("PowerShell", {"command": "dotnet test"}).file)
    assert [(turn.message.name, turn.message.target) for turn in turns(memory)] == [("run", "dotnet test")]


def rewound(client, file, before_rewinding, monkeypatch):
    """The second of three prompts is taken back, with the work that followed it."""
    transcript = WRITERS[client](file)
    linked = [{"parentUuid": parent} if client == "claude-code" else {} for parent in (None, "reply", "reply")]
    transcript.user("Set up the worker.", **linked[0]).assistant("Ready.")
    transcript.user("We decided to use RabbitMQ.", **linked[1]).edit("/nowhere/rabbit.py").assistant("RabbitMQ it is.")
    before_rewinding(file)
    if client == "codex":
        transcript.line("event_msg", type="thread_rolled_back", num_turns=1)
    elif client == "gemini":
        transcript.add({"$rewindTo": "id-3"})
    elif client == "copilot":
        transcript.event("session.snapshot_rewind", upToEventId="id-5")
    elif client == "codebuddy":
        transcript.line("resend-fork-notice", editedUserItemId="id-3")
    elif client == "opencode":
        del transcript.export["messages"][2:]
        monkeypatch.setattr(transcripts, "MILLISECONDS", transcripts.MILLISECONDS + 60_000)
    return transcript.user("Show me the code.", **linked[2])


@pytest.mark.parametrize("was_stored", [False, True])
@pytest.mark.parametrize("client", WRITERS)
def test_a_rewound_branch_yields_nothing(memory, tmp_path, monkeypatch, client, was_stored):
    transcript = rewound(client, tmp_path / "talk.jsonl", memory.import_ if was_stored else str, monkeypatch)
    memory.import_(transcript.file)
    standing = [turn.message.text for turn in turns(memory) if not turn.message.abandoned]
    assert standing == ["Set up the worker.", "Ready.", "Show me the code."]
    assert [text for _, _, text in own_words(memory)] == ["Set up the worker.", "Show me the code."]
    assert memory.search("RabbitMQ") == []
    assert memory.import_(shutil.copy(transcript.file, tmp_path / "copy.jsonl")).messages == 0


def test_what_opencode_has_undone_is_abandoned(memory, tmp_path):
    transcript = Opencode(tmp_path / "talk.json").user("Keep this.")
    transcript.export["info"]["revert"] = {"messageID": "undone"}
    memory.import_(transcript.part("user", {"type": "text", "text": RULE}, id="undone").assistant("Noted.").file)
    assert [turn.message.abandoned for turn in turns(memory)] == [False, True, True]


def test_parallel_calls_and_a_compression_are_no_rewind(memory, claude, tmp_path):
    claude.user("One.", parentUuid=None).tool("Bash", {"command": "a"}, parentUuid="x")
    claude.tool("Bash", {"command": "b"}, parentUuid="x").user("Two.", parentUuid="y")
    memory.import_(claude.file, Gemini(tmp_path / "g.jsonl", session="g").user("One.").compress().user("Two.").file)
    assert ["abandoned" in session.text for session in memory.list(kinds="session")] == [False, False]


@pytest.fixture
def east_of_greenwich(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CST-8")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("timestamp", ["2026-02-19T23:30:00Z", "2026-02-19T15:30:00-08:00", "2026-02-20T07:30:00"])
def test_a_day_is_the_users_local_day(east_of_greenwich, memory, chat, timestamp):
    report = memory.import_(chat("talk", {"content": "The fir release is frozen.", "timestamp": timestamp}))
    assert report.sessions == ["memory/sessions/2026/02/20-talk.md"]
    assert [hit.date for hit in memory.search("fir", since="2026-02-20", until="2026-02-20")] == ["2026-02-20"]
    assert turns(memory)[0].message.moment == datetime(2026, 2, 19, 23, 30, tzinfo=UTC)


def test_a_session_has_a_title_a_branch_a_folder_and_files(memory, claude, cli):
    def details():
        [session] = cli("list", "--kind", "session", "--json").json
        return [session[name] for name in ("title", "branch", "folder", "files")]

    claude.user("<system_instruction>\nWork here.\n</system_instruction>\nFix the refunds.", gitBranch="refunds")
    memory.import_(claude.edit("/nowhere/src/a.py").tool("Edit", {"file_path": "/nowhere/b.py"}, failed=True).file)
    assert details() == ["Fix the refunds.", "refunds", "/nowhere", ["src/a.py"]]
    memory.import_(claude.edit("/etc/c.conf").add({"type": "custom-title", "customTitle": "Refund work"}).file)
    assert details() == ["Refund work", "refunds", "/nowhere", ["src/a.py", "/etc/c.conf"]]


def test_a_conversation_under_way_gets_the_branch_that_is_checked_out(memory, project, git):
    git(folder := project(), "checkout", "-b", "refunds")
    for name, timestamp in (("old", TIME), ("now", datetime.now(UTC).isoformat())):
        memory.capture(Conversation(name, cwd=str(folder), messages=[Message("user", "Hi.", timestamp=timestamp)]))
    branches = {session.fields["session"]: session.fields["branch"] for session in memory.list(kinds="session")}
    assert branches == {"old": None, "now": "refunds"}


def test_importing_again_adds_what_the_first_release_lost(memory, claude, write):
    claude.user(f"Why is <system-reminder> logged? {RULE}", gitBranch="main")
    queue(claude.tool("PowerShell", {"command": "dir"}), "Use tabs.").user("See:\nerror: no rule")
    stored = (
        f"\n## m1 · user · {TIME} · id: id-1\n\nWhy is\n"
        f'\n## m2 · tool · name: PowerShell · {TIME} · id: id-2\n\n```input\n{{"command": "dir"}}\n```\n'
        f"\n## m3 · user · {TIME} · id: id-5\n\nSee:\nerror: no rule\n"
    )
    path = "memory/sessions/2026/02/02-talk-1.md"
    write(path, f"---\nkind: session\nsession: talk-1\n---\n# Conversation talk-1\n{stored}")
    assert memory.import_(claude.file).messages == 2
    session = memory.show(path)
    assert (stored in session.text, session.title, session.fields["branch"]) == (True, "Why is", "main")
    added = [(turn.anchor, turn.message.text) for turn in turns(memory)[3:]]
    assert added == [("m4", f"<system-reminder> logged? {RULE}"), ("m5", "Use tabs.")]
    assert memory.import_(shutil.copy(claude.file, claude.file.with_name("copy.jsonl"))).messages == 0


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (gzip.compress(b"{}", mtime=0), "it is compressed"),
        (bytes(range(256)), "it is not text"),
        (b'[\n{"role": "user",\n"content": "Hel', "its JSON is broken or cut off at line 3"),
        (b'{"level": "info"}\n', "not a transcript"),
    ],
)
def test_an_unreadable_transcript_is_named_with_the_cause(memory, chat, cli, tmp_path, data, cause):
    (bad := tmp_path / "bad.jsonl").write_bytes(data)
    result = cli("import", bad, chat("good", "Hello."))
    assert (f"bad.jsonl: {cause}" in result.err, "Imported 1 message" in result.err) == (True, True)


@pytest.mark.parametrize("greeting", ["Hi there!", "Hallo", "Привет!", "你好", "こんにちは"])
def test_a_greeting_is_no_title(memory, chat, greeting):
    memory.import_(chat("talk", greeting, "Hello.", "Fix the refund job"))
    assert memory.list(kinds="session")[0].title == "Fix the refund job"


def test_a_file_that_only_a_rewound_turn_edited_is_no_longer_among_the_changed(memory, tmp_path):
    talk = Claude(tmp_path / "talk.jsonl").user("Fix the job.", parentUuid="root").edit("job.py")
    talk.user("Try a cache.", parentUuid="fork").edit("cache.py").edit("job.py")
    memory.import_(talk.file)
    assert memory.list(kinds="session")[0].fields["files"] == ["job.py", "cache.py"]
    memory.import_(talk.user("Try an index.", parentUuid="fork").edit("index.py").file)
    assert memory.list(kinds="session")[0].fields["files"] == ["job.py", "index.py"]


def test_an_unreadable_transcript_in_the_clients_folder_is_named(memory, home, project, cli, monkeypatch):
    monkeypatch.chdir(folder := project())
    kept = home / ".claude/projects/payments"
    kept.mkdir(parents=True)
    Claude(kept / "good.jsonl", cwd=str(folder)).user("Fix the job.")
    (kept / "bad.jsonl").write_bytes(bytes(range(256)))
    assert "bad.jsonl: it is not text" in cli("import", "--from", "claude-code").err
    assert len(memory.list(kinds="session")) == 1
