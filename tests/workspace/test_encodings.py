import json
import os

import pytest

from agentmem_cli import Memory
from agentmem_cli.workspace.text import decode_text

NOTES = {
    "shift_jis": "本番環境へのデプロイは金曜日には行わないでください。障害が起きたら当番に連絡します。",
    "euc_kr": "운영 서버에는 금요일에 배포하지 않습니다. 장애가 나면 당직자에게 연락하세요.",
    "cp1251": "Не выкладывайте изменения на рабочий сервер в пятницу. При сбое звоните дежурному.",
    "gbk": "星期五不要部署到生产环境。如果出现故障，请联系值班的工程师。",
    "cp1252": "Ne déployez pas en production le vendredi. En cas de panne, prévenez l’équipe.",
}


@pytest.mark.parametrize("codec", NOTES)
def test_an_older_encoding_is_read_and_an_edit_keeps_it(memory, write, codec):
    text = f"---\r\nstatus: active\r\n---\r\n{NOTES[codec]}\r\n"
    file = write("note.md", text.encode(codec))
    assert memory.show("note.md").text == NOTES[codec] + "\n"
    memory.edit("note.md", text=NOTES[codec] * 2)
    assert file.read_bytes() == text.replace(NOTES[codec], NOTES[codec] * 2).encode(codec)


def test_a_character_that_the_encoding_lacks_makes_the_file_utf8(memory, write):
    file = write("note.md", NOTES["cp1251"].encode("cp1251"))
    memory.edit("note.md", text=NOTES["cp1251"] + " 日本")
    assert file.read_text(encoding="utf-8") == NOTES["cp1251"] + " 日本\n"


@pytest.mark.parametrize(
    "text", ["", "é", "a → b — c", "├── ✓ 🎉", "\x1b[31m½ µs\x1b[0m", "+/v8 ~{ a ~}", '<meta charset="gbk">é']
)
def test_utf8_is_never_taken_for_anything_else(text, caplog):
    assert decode_text(text.encode()) == decode_text(text.encode("utf-8-sig")) == text
    assert caplog.text == ""


def test_a_session_that_an_editor_saved_with_a_mark_keeps_its_fields(memory, write):
    write("memory/sessions/a.md", "---\nid: session-a\nproject: shop\n---\nText\n".encode("utf-8-sig"))
    assert memory.show("session-a").project == "shop"


def test_utf16_without_its_mark_is_reported(memory, write):
    write("note.md", "Deploy on Mondays".encode("utf-16-le"))
    [problem] = memory.status().problems
    assert problem.startswith("note.md:1:") and problem.endswith("save it as UTF-8")


def test_settings_are_read_in_each_encoding_that_they_are_saved_in(memory, write):
    for codec in ("utf-16", "utf-8-sig", "cp1252", "utf-16"):
        write("agentmem.yaml", "# réglages de l’équipe\nowner: asha\ncommit: never\n".encode(codec))
        assert Memory.open().workspace.config.commit == "never"
    Memory.init(commit=True)
    assert (memory.root / "agentmem.yaml").read_bytes().decode("utf-16").endswith("commit: always\n")


def test_a_transcript_made_by_hand_may_be_in_an_older_encoding(memory, cli, tmp_path):
    line = json.dumps({"role": "user", "content": NOTES["cp1251"]}, ensure_ascii=False)
    (tmp_path / "chat.jsonl").write_bytes(line.encode("cp1251"))
    cli("import", tmp_path / "chat.jsonl")
    assert NOTES["cp1251"] in memory.list(kinds="session")[0].text


def test_a_search_and_a_hook_import_no_detector_parser_or_gitpython(memory, write, spawn, chat):
    write(".agentmemignore", "drafts/\n")
    memory.remember("The café deploys on Mondays")
    memory.search("deploys")
    event = {"session_id": "one", "cwd": str(memory.root), "prompt": "When does the café deploy?"}
    event["transcript_path"] = str(memory.root.parent / "one.jsonl")
    record = {"type": "user", "sessionId": "one", "uuid": "1", "message": {"role": "user", "content": "Café — when?"}}
    (memory.root.parent / "one.jsonl").write_text(json.dumps(record, ensure_ascii=False) + "\n", encoding="utf-8")
    runs = [(("hook", "claude-code"), name) for name in ("SessionStart", "Stop", "UserPromptSubmit")]
    for arguments, name in [*runs, (("search", "deploys"), "")]:
        stdin = json.dumps(event | {"hook_event_name": name})
        result = spawn(*arguments, stdin=stdin, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in result.err.split("\n")}
        assert "agentmem_cli.workspace.root" in imported
        assert not imported & {"bs4", "git", "markdown_it"}, name
    assert memory.list(kinds="session")
