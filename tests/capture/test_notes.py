import hashlib
import json

import pytest

from tests.transcripts import Claude, Codex, Gemini


@pytest.fixture
def shop(memory, project, monkeypatch):
    monkeypatch.chdir(folder := project())
    return folder


def save(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


def bodies(memory, kind="note"):
    return sorted(asset.text.strip() for asset in memory.list(kinds=kind))


def test_a_projects_memory_files_become_its_notes(memory, shop, cli):
    for name in ("CLAUDE.md", "AGENTS.md", ".cursorrules", "memory-bank/progress.md", ".clinerules/style.md"):
        save(shop / name, f"From {name}.")
    save(shop / ".cursor/rules/api.mdc", "---\ndescription: API rules\nglobs: *.ts\nvisibility: team\n---\nUse zod.")
    save(shop / "README.md", "Not memory.")
    save(shop / "node_modules/left-pad/AGENTS.md", "Not ours.")
    assert len(cli("import", shop, "--json").json["notes"]) == 6
    notes = memory.list(kinds="note")
    assert {(note.project, note.visibility) for note in notes} == {("git.example.com/shop/payments", "private")}
    assert memory.show(memory.search("zod")[0].id).summary == "API rules"


def test_a_note_follows_its_source_unless_it_was_edited(memory, tmp_path):
    source = save(tmp_path / "CLAUDE.md", "Use npm.")
    [path] = memory.import_(source).notes
    assert memory.import_(source).unchanged == 1
    assert memory.import_(save(source, "Use pnpm.")).notes == [path]
    memory.edit(path, "Use pnpm, version 9.")
    assert "have changed" in memory.import_(save(source, "Use bun.")).problems[0]
    assert bodies(memory) == ["Use pnpm, version 9."]


def test_an_exported_loadout_and_secrets_do_not_come_in(memory, tmp_path):
    memory.remember("Deploys are frozen on Fridays.", pinned=True)
    source = save(tmp_path / "AGENTS.md", "Use postgres://u:hunter22@db.invalid/x\n")
    memory.live.clients.export("default", tmp_path, file=source)
    memory.import_(source)
    assert bodies(memory) == ["Use postgres://u:[redacted password]@db.invalid/x"]


def test_only_this_projects_past_is_found(memory, shop, project, home, cli):
    other, claudes = project("search"), home / ".claude/projects"
    Claude(claudes / "a/one.jsonl", shop / "gone", "one").user("Ours.")
    Claude(claudes / "a/one/subagents/agent-1.jsonl", shop, "one").user("Ours.", isSidechain=True, agentId="1")
    Claude(claudes / "b/two.jsonl", other, "two").user("Theirs.")
    save(claudes / "a/memory/tests.md", "Ours.")
    save(claudes / "b/memory/tests.md", "Theirs.")
    Codex(home / ".codex/sessions/2026/02/02/rollout-1.jsonl", shop, "three").user("Ours.")
    Codex(home / ".codex/sessions/2026/02/02/rollout-2.jsonl", other, "four").user("Theirs.")
    ours = Gemini(home / ".gemini/tmp/payments/chats/session-1.jsonl", session="five").user("Ours.").file
    ours.write_text(ours.read_text().replace("0" * 64, hashlib.sha256(str(shop).encode()).hexdigest()))
    Gemini(home / ".gemini/tmp/search/chats/session-2.jsonl", session="six").user("Theirs.")
    save(shop / ".cursorrules", "Ours.")
    reports = [cli("import", "--from", name, "--json").json for name in ("claude-code", "codex", "gemini", "cursor")]
    assert [(len(report["sessions"]), len(report["notes"])) for report in reports] == [(2, 1), (1, 0), (1, 0), (0, 1)]
    assert "Theirs" not in json.dumps(bodies(memory) + bodies(memory, "session"))


def test_wrong_usage_says_what_to_do(shop, cli):
    assert "choose from claude-code" in cli("import", "--from", "emacs").err
    assert cli("import").code == 2


def test_a_folder_of_plain_notes_is_passed_over_with_the_ways_to_bring_it_in(memory, cli, tmp_path):
    save(tmp_path / "plain/deploys.md", "Deploy on Tuesdays.")
    said = cli("import", tmp_path / "plain").err
    assert "Passed over 1 markdown file" in said and "deploys.md" in said and "agentmem init DIR" in said
    assert memory.list(kinds="note") == []


def test_the_files_that_instructions_pull_in_are_imported_or_named(memory, shop, cli, tmp_path):
    outside = save(tmp_path / "mine.md", "Outside.")
    save(shop / "CLAUDE.md", f"@AGENTS.md\nSee @docs/rules.txt.\n@{outside}\n```\n@docs/example.md\n```")
    save(shop / "AGENTS.md", "Alder. @CLAUDE.md")
    save(shop / "docs/rules.txt", "Willow. @deeper.md")
    save(shop / "docs/deeper.md", "Thyme.")
    save(shop / "docs/example.md", "Tansy.")
    report = cli("import", "--from", "claude-code", "--json").json
    assert (len(report["notes"]), report["left_out"]) == (4, {"outside the project": [str(outside)]})
    assert [bool(memory.search(word)) for word in ("alder", "willow", "thyme", "tansy")] == [True, True, True, False]


@pytest.mark.parametrize("source", [(".github",), (".",), ("--from", "copilot")])
def test_copilots_instructions_are_memory(memory, shop, cli, source):
    save(shop / ".github/copilot-instructions.md", "Willow.")
    save(shop / ".github/instructions/go/api.instructions.md", "Thyme.")
    save(shop / ".github/pull_request_template.md", "Not memory.")
    save(shop / ".github/workflows/ci.yml", "on: push")
    assert cli("import", *source, "--json").json["problems"] == []
    assert bodies(memory) == ["Thyme.", "Willow."]


def test_an_imported_note_keeps_its_date_status_and_names(memory, tmp_path):
    head = "---\ncreated: 2024-05-06\nstatus: deprecated\ntags: [ops]\naliases: [Hyssop]\nowner: alice\n---\n"
    source = save(tmp_path / "plan.md", head + "Use npm.")
    [path] = memory.import_(source).notes
    note = memory.show(path)
    assert (note.date, note.status, note.tags, note.owner) == ("2024-05-06", "deprecated", ["ops"], "asha")
    assert memory.import_(save(source, head.replace("deprecated", "active") + "Use npm.")).notes == [path]
    assert [hit.path for hit in memory.search("hyssop")] == [path]
    memory.retire(path)
    assert memory.import_(source).unchanged == 1
    [dated] = memory.import_(save(tmp_path / "2023-01-02-standup.md", "Text.")).notes
    assert memory.show(dated).date == "2023-01-02"
