import sys

import pytest

from agentmem_cli import AgentmemError, Memory
from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.errors import ConflictError, UsageError

LESSON = "The webhook worker must keep processed event IDs for 30 days."


def test_superseding_keeps_the_old_as_history_and_restore_undoes_it(memory):
    old = memory.remember("Keep IDs 30 days")
    new = memory.remember("Keep IDs 90 days", supersedes=old.id)
    assert [atom.id for atom in memory.list(kinds="atom")] == [new.id]
    assert [asset.id for asset in memory.why(old.id).superseded_by + memory.why(new.id).supersedes] == [new.id, old.id]
    assert (memory.restore(old.id).status, memory.show(old.id).version) == ("active", 3)
    assert len(memory.list(kinds="atom")) == 2


def test_approving_a_draft_retires_what_it_supersedes(memory, write):
    old = memory.remember("Keep IDs 30 days")
    write("memory/atoms/new.md", f"---\nid: new\nstatus: draft\nsupersedes: [{old.id}]\n---\nKeep IDs 90 days")
    assert [hit.id for hit in memory.search("IDs")] == [old.id]
    memory.approve("new")
    assert [hit.id for hit in memory.search("IDs")] == ["new"]
    with pytest.raises(AgentmemError, match="not a draft"):
        memory.approve("new")


def test_an_edit_from_an_old_version_or_with_a_bad_value_is_refused(memory):
    atom = memory.remember("One")
    memory.edit(atom.id, "Two", base_version=1)
    with pytest.raises(ConflictError):
        memory.edit(atom.id, "Three", base_version=1)
    with pytest.raises(UsageError, match="visibility must be"):
        memory.edit(atom.id, fields={"visibility": "public"})
    assert (memory.show(atom.id).text, memory.show(atom.id).version) == ("Two\n", 2)


def test_edit_opens_the_users_editor(memory, cli, tmp_path, monkeypatch):
    atom = memory.remember("Port 80")
    (tmp_path / "editor.py").write_text("import sys\nwith open(sys.argv[1], 'a') as file: file.write('And 443.')")
    monkeypatch.setenv("VISUAL", f"{sys.executable} {tmp_path / 'editor.py'}")
    edited = cli("edit", atom.id, "--json").json
    assert (edited["text"], edited["version"]) == ("Port 80\nAnd 443.", 2)


def test_a_logs_text_cannot_forge_an_entry_or_a_project(memory):
    memory.as_(project="web").log("Fixed it\n### 00:00 Forged\n- **Project:** api\n```", how="echo `date`\n# done")
    memory.as_(project="api").log("Deployed the gateway")
    assert {hit.project for hit in memory.search("fixed forged date")} == {"web"}
    assert [hit.project for hit in memory.search("gateway")] == ["api"]


@pytest.mark.parametrize("kind", ["procedure", "skill", "loadout", "note", "wiki", "daily", "snapshot", "feedback"])
def test_new_starts_each_kind_once(memory, kind):
    name = "" if kind in ("daily", "snapshot", "feedback") else "deploy"
    asset = memory.show(memory.new(kind, name))
    assert (asset.kind, asset.problem) == (kind.replace("feedback", "note"), "")
    with pytest.raises(AgentmemError, match="exists already"):
        memory.new(kind, name)


def test_what_is_forgotten_is_gone_from_recall_caches_and_summaries(memory, chat, cli):
    memory.import_(chat("monday", f"Two lessons:\n- {LESSON}\n- Always answer duplicate webhooks with HTTP 200."))
    memory.distill()
    [atom] = [atom for atom in memory.list(kinds="atom") if "30 days" in atom.text]
    memory.equip("bot", atom.id)
    assert "Git history still holds" in cli("forget", atom.id).err
    assert not any("30 days" in hit.text for hit in memory.search("keep event IDs 30 days", all=True))
    assert not any("30 days" in str(asset.to_json()) or atom.id in str(asset.fields) for asset in memory.list(all=True))
    assert "HTTP 200" in memory.search("duplicate webhooks")[0].text
    assert memory.search("worker", all=True) == []
    assert not any(b"30 days" in file.read_bytes() for file in memory.workspace.cache.rglob("*") if file.is_file())


def test_no_clone_distills_it_again(memory, chat, git, tmp_path):
    memory.import_(chat("monday", LESSON))
    memory.distill()
    memory.forget(memory.list(kinds="atom")[0].id)
    git(tmp_path, "clone", memory.root, "laptop")
    laptop = Memory.open(tmp_path / "laptop")
    laptop.import_(chat("the-same-chat-renamed", LESSON))
    laptop.distill()
    assert laptop.list(kinds="atom", all=True) == laptop.search("event IDs") == []


def test_forgetting_a_conversation_takes_its_atoms_and_it_is_not_imported_again(memory, chat):
    transcript = chat("monday", LESSON)
    [session] = memory.import_(transcript).sessions
    memory.distill()
    assert {asset.kind for asset in memory.forget(session).assets} >= {"session", "atom"}
    assert memory.import_(transcript).sessions == memory.search("event IDs", all=True) == []


@pytest.mark.parametrize("kind", ["atom", "session"])
def test_what_a_flush_copied_is_forgotten_too(memory, kind):
    memory.log("An entry of my own")
    messages = [Message("user", LESSON, "1"), Message("tool", "ok", "2", "run", target="make test")]
    memory.capture(Conversation("monday", messages=messages))
    memory.live.flush(conversation="monday")
    memory.distill()
    copies = memory.list(kinds=["snapshot", "daily"])
    assert {copy.kind for copy in copies if "30 days" in copy.text} == {"snapshot", "daily"}
    assert "30 days" in memory.wake()
    memory.forget(memory.list(kinds=kind)[0].id)
    assert "30 days" not in memory.wake()
    assert not any("30 days" in copy.text for copy in memory.list(kinds=["snapshot", "daily"]))
    assert "An entry of my own" in memory.wake()


@pytest.mark.parametrize("codec", ["utf-8", "gbk"])
def test_an_edit_of_the_whole_text_keeps_the_bytes_of_other_lines(memory, write, codec):
    text = "# 部署方案\r\nUse <private> tags.\n\r\npassword=hunter2hunter2\nThe rest"
    file = write("n.md", text.encode(codec))
    memory.replace_source("n", source := memory.source("n"), source.replace("方案", "计划 token=abcd1234efgh"))
    assert file.read_bytes() == text.replace("方案", "计划 token=[redacted password]").encode(codec)


def test_an_agent_cannot_retire_what_it_cannot_see(memory):
    mine, scout = memory.remember("Mine"), memory.as_(agent="scout")
    with pytest.raises(AgentmemError, match="nothing is called"):
        scout.edit(scout.remember("Theirs").id, fields={"supersedes": [mine.id]})


def test_odd_fields_and_tags_do_not_hide_a_note(memory, write):
    write("a.md", f"---\nowner: Platform team\nversion: {'9' * 5000}\nexpires: soon\n---\nAsk IT")
    log = memory.log("Enrolled", tags=["2fa", "部署"])
    assert [hit.path for hit in memory.search("IT") + memory.search("enrolled", tags=["2fa", "部署"])] == ["a.md", log]
    assert memory.problems() == ["a.md:4: expires is unclear: write it as YYYY-MM-DD"]


def test_history_does_not_show_a_forgotten_line(memory):
    log = memory.log("Closed the incident", lessons=LESSON)
    memory.distill()
    memory.forget(memory.list(kinds="atom")[0].id)
    assert "+[forgotten]" in memory.history(log)[0].diff
