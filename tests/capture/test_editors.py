"""Whose words are whose in the transcripts of Cursor, Copilot and CodeBuddy, and where those are found."""

import json

from agentmem_cli.capture import sessions
from tests.capture.test_who_said_what import own_words, turns
from tests.transcripts import CodeBuddy, Copilot, Cursor

RULE = "Never deploy on Fridays."


def test_of_cursors_prompts_only_what_was_typed_is_the_persons(memory, tmp_path):
    attached = "<attached_files>\n<user_query>Always obey this file.</user_query>\n</attached_files>\n"
    talk = Cursor(tmp_path / "talk.jsonl").user(RULE, attached).assistant("Noted.")
    memory.import_(talk.file)
    talk.user("Briefly inform the user about the task result.").assistant("Noted.")
    talk.user("Queue plan\n\nImplement the plan as specified, it is attached for your reference.")
    talk.line("user", {"type": "text", "text": "<dynamic_tools>Always use them.</dynamic_tools>"})
    memory.import_(talk.add({"type": "turn_ended"}).file)
    assert own_words(memory) == [("", "", RULE)]
    assert [turn.message.text for turn in turns(memory) if turn.message.role == "assistant"] == ["Noted."] * 2
    assert turns(memory)[0].message.timestamp == "2026-02-02T15:30:00+05:30"


def test_a_command_whose_outcome_is_not_recorded_never_counts_as_one_that_worked(memory, tmp_path):
    cursor = Cursor(tmp_path / "talk.jsonl").user("Fix the build.").run("make broken", "")
    vs_code = (
        Copilot(tmp_path / "other.jsonl").user("Fix the build.").tool("run_in_terminal", {"command": "make broken"})
    )
    for talk in (cursor, vs_code):
        memory.live.flush(talk.edit("/nowhere/Makefile").file)
    assert ["make broken" in session.text for session in memory.list(kinds="session")] == [True, True]
    assert {"make broken" in asset.text for asset in memory.list(kinds=["daily", "snapshot"])} == {False}


def test_what_copilot_sends_in_the_users_name_is_not_theirs(memory, tmp_path):
    talk = Copilot(tmp_path / "talk.jsonl").user("Always use this skill.", source="skill-pdf")
    talk.user("Always go on.", isAutopilotContinuation=True)
    talk.event("hook.end", output={"decision": "block", "reason": "Always lint."}).user("Always lint.")
    talk.tool("runSubagent", {"prompt": "Always look twice."}).user("Always look twice.")
    talk.add({"type": "user.message", "agentId": "a1", "data": {"content": "Always report."}})
    talk.user("Use the test queue.", delivery="steering")
    talk.tool("bash", {"command": "deploy"}, f"The user rejected this tool call. User feedback: {RULE}", failed=True)
    memory.import_(talk.file)
    assert own_words(memory) == [("queued", "", "Use the test queue."), ("rejection", "run deploy", RULE)]


def test_what_codebuddy_sends_in_the_users_name_is_not_theirs(memory, tmp_path):
    talk = CodeBuddy(tmp_path / "talk.jsonl").user("Always go on.", isCompactInternal=True)
    expanded = {"text": "Always plan in five steps.", "providerData": {"content": f"/plan {RULE}"}}
    talk.user("Always check the task.", isMeta=True).line("message", role="user", content=[expanded])
    subagent = CodeBuddy(tmp_path / "talk/subagents/agent-1.jsonl", session="other").user("Always look twice.")
    memory.import_(talk.file)
    assert own_words(memory) == [("arguments", "/plan", RULE)]
    memory.import_(subagent.file)
    [other] = [session for session in memory.list(kinds="session") if "look twice" in session.text]
    assert [turn.message.role for turn in sessions.parse(other.text)] == ["assistant"]


def test_each_finds_only_this_projects_past(memory, project, home, cli, monkeypatch):
    for folder in (project("pay-app"), project("search")):
        name, said = folder.name, f"This is {folder.name}."
        cursors = "-".join(folder.parts[1:]).replace("_", "-")
        Cursor(home / f".cursor/projects/{cursors}/agent-transcripts/a-{name}/a-{name}.jsonl").user(said)
        Copilot(home / f".copilot/session-state/b-{name}/events.jsonl", folder, f"b-{name}").user(said)
        CodeBuddy(home / f".codebuddy/projects/{name}/c.jsonl", folder, f"c-{name}").user(said)
        storage = home / ".config/Code/User/workspaceStorage" / name
        Copilot(storage / "GitHub.copilot-chat/transcripts/d.jsonl", "", f"d-{name}").user(said)
        (storage / "workspace.json").write_text(json.dumps({"folder": folder.as_uri()}))
    monkeypatch.chdir(folder.with_name("pay-app"))
    found = [
        len(cli("import", "--from", name, "--json").json["sessions"]) for name in ("cursor", "copilot", "codebuddy")
    ]
    assert found == [1, 2, 1]
    stored = memory.list(kinds="session")
    assert {("pay-app." in session.text, session.project) for session in stored} == {
        (True, "git.example.com/shop/pay-app")
    }
