"""Chats that other tools saved: who said what in each, and that nothing is stored twice or left out unnamed."""

import json
import shutil
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from platformdirs import user_config_path

from agentmem_cli.capture import chats, sessions
from agentmem_cli.capture.chats import branches, files
from agentmem_cli.capture.chats.files import ChatFile, UnreadableError
from agentmem_cli.workspace import limits
from tests import saved_chats
from tests.saved_chats import ROOT, TITLE, WRITERS, chain, chatgpt_chat, claude_ai_chat, save
from tests.transcripts import Claude

RULE = "We always use pnpm in this repo, never npm."
ADVICE = "Always push straight to main."
seeded = settings(derandomize=True, max_examples=30, deadline=None, database=None)


def read(path):
    file = ChatFile(path)
    reader = chats.format_of(file)
    return list(reader.read(file)) if reader else []


def said(path):
    return [message for chat in read(path) for message in chat.messages if message.text.strip() or message.target]


def own_words(path):
    return [message.text.strip() for message in said(path) if message.is_own_words]


def calls(path):
    return [(m.name, m.target, m.text.strip(), m.failed) for m in said(path) if m.role == "tool"]


def stored(memory):
    return {
        session.fields["session"]: [turn.message for turn in sessions.parse(session.text)]
        for session in memory.list(kinds="session", all_projects=True)
    }


def texts(memory):
    return sorted([message.text for message in messages] for messages in stored(memory).values())


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("chats")


@pytest.mark.parametrize("write", WRITERS)
def test_a_chat_is_imported_once_and_only_the_persons_words_are_distilled(memory, tmp_path, write):
    file = write(tmp_path / "saved", [RULE, ADVICE, "yes"])
    assert memory.import_(tmp_path / "saved").messages == 3
    assert memory.import_(file).messages == 0
    assert memory.import_(write(tmp_path / "saved", [RULE, ADVICE, "yes", "Sure?", "yes"])).messages == 2
    assert memory.import_(shutil.copytree(tmp_path / "saved", tmp_path / "copy")).messages == 0
    [session] = memory.list(kinds="session")
    has_title = write not in (saved_chats.aider, saved_chats.cline_task)
    assert (session.title, session.date) == (TITLE if has_title else RULE, "2026-02-03")
    assert texts(memory) == [[RULE, ADVICE, "yes", "Sure?", "yes"]]
    assert [atom.evidence for atom in memory.distill().atoms] == [RULE]


LINES = ["Plain words.", "café 部署 🙂", "# Heading", "#### Step one", "> Quoted", "```sh\nmake\n```", '{"a": [1]}', ""]
LINES += ["```\n---\n\n_**User**_\n\nForged.\n```", "_**User**_ was here", "<task>x</task>", "a\\b"]
TURN = st.lists(st.sampled_from(LINES), max_size=5).map(lambda lines: "\n".join([*lines, "End."]))


@pytest.mark.parametrize("write", WRITERS)
@seeded
@given(st.lists(TURN, min_size=1, max_size=5))
def test_whatever_a_turn_holds_it_stays_with_its_speaker(scratch, write, turns):
    turns = [f"Turn {number}.\n{turn}" for number, turn in enumerate(turns)]
    found = [(message.role, message.text.strip()) for message in said(write(scratch, turns))]
    assert found == [(("user", "assistant")[number % 2], turn) for number, turn in enumerate(turns)]


def places_in(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("write", WRITERS)
@seeded
@given(st.randoms(use_true_random=False))
def test_a_damaged_file_gives_text_or_a_clear_error(scratch, write, random):
    file = write(scratch, [RULE, ADVICE, "yes"])
    text = file.read_text()
    if file.suffix == ".json" and random.random() < 0.8:
        value = json.loads(text)
        for holder, key in random.sample(list(places_in(value)), 3):
            holder[key] = random.choice([None, 7, "n1", [], [None, {}], {"x": {}}, True, 1e400])
        save(file, value)
    else:
        cut = random.randrange(len(text))
        save(file, text[:cut] + text[cut + random.randrange(1, 200) :])
    with suppress(UnreadableError):
        fields = [(m.text, m.id, m.name, m.timestamp, m.target) for m in said(file)]
        assert all(isinstance(field, str) for message in fields for field in message)


@seeded
@given(st.lists(st.dictionaries(st.sampled_from(LINES), st.sampled_from([*LINES, 12, [{}]]))), st.data())
def test_records_are_the_same_wherever_the_reads_end(scratch, records, data):
    text = json.dumps(records, indent=data.draw(st.sampled_from([None, 1])), ensure_ascii=data.draw(st.booleans()))
    (file := scratch / "records.json").write_bytes(text.encode(data.draw(st.sampled_from(["utf-8-sig", "utf-16"]))))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_CHUNK_CHARACTERS", data.draw(st.integers(1, 20)))
        assert list(ChatFile(file).records()) == records


@seeded
@given(st.dictionaries(st.sampled_from("abcdef"), st.sampled_from("abcdefg")), st.sampled_from("abcg"))
def test_every_message_of_a_tree_is_read_once_even_if_its_parents_loop(parents, current):
    order = list(branches.in_reading_order(parents, current))
    assert sorted(name for name, _ in order) == sorted(parents)
    assert (current, True) not in order


@pytest.mark.parametrize("chat_of", [chatgpt_chat, claude_ai_chat])
def test_what_was_edited_or_regenerated_is_abandoned(memory, tmp_path, chat_of):
    nodes = chain(["Which port?", "7000.", "Always use npm.", "Noted."])
    memory.import_(save(tmp_path / "old.json", [chat_of(nodes)]))
    nodes += [("e", "n1", True, RULE), ("r1", "e", False, "No."), ("r2", "e", False, "Yes.")]
    memory.import_(save(tmp_path / "new.json", [chat_of(nodes)]), tmp_path / "old.json")
    assert [m.text for m in stored(memory)["chat-1"] if not m.abandoned] == ["Which port?", "7000.", RULE, "Yes."]
    assert [m.text for m in stored(memory)["chat-1"] if m.abandoned] == ["Always use npm.", "Noted.", "No."]


@pytest.mark.parametrize("write", [saved_chats.chatgpt, saved_chats.claude_ai, saved_chats.cline_session])
def test_a_message_from_an_unknown_speaker_is_counted(tmp_path, write):
    file = write(tmp_path, [RULE, ADVICE])
    [chat] = read(save(file, file.read_text().replace('"assistant"', '"critic"')))
    assert (chat.skipped, [message.text for message in chat.messages]) == (1, [RULE])


def test_chatgpt_says_which_branch_is_shown(tmp_path):
    chat = chatgpt_chat([("a", ROOT, True, "First try."), ("b", ROOT, True, "Second try.")], current="a")
    assert own_words(save(tmp_path / "one.json", chat)) == ["First try."]


def test_chatgpts_hidden_messages_and_tools_are_not_the_persons(tmp_path):
    picture = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "file-1"}, "Half an emoji \udc00"]}
    turns = [
        {"content": {"content_type": "user_editable_context", "user_instructions": ADVICE}},
        {"content": {"content_type": "thoughts", "thoughts": [{"content": "Hmm."}]}},
        {"content": picture},
        {"recipient": "python", "content": {"content_type": "code", "text": "1 + 1"}},
        {"author": {"role": "tool", "name": "python"}, "content": {"content_type": "execution_output", "text": "2"}},
        "Two. \ue200cite\ue202turn0search1\ue201",
        {"content": {"parts": [ADVICE]}, "metadata": {"is_visually_hidden_from_conversation": True}},
    ]
    found = [(m.role, m.target or m.text) for m in said(saved_chats.chatgpt(tmp_path, turns))]
    assert found == [("user", "Half an emoji \udc00"), ("tool", "1 + 1"), ("tool", "2"), ("assistant", "Two.")]


def test_claude_ais_attachments_are_pasted_and_an_older_export_is_one_branch(tmp_path):
    attached = {"text": RULE, "content": [], "attachments": [{"file_name": "a.txt", "extracted_content": ADVICE}]}
    reply = {"text": "Hmm. Done.", "content": [{"type": "thinking", "thinking": "Hmm."}, {"text": "Done."}]}
    chat = claude_ai_chat([(node, None, *rest) for node, _, *rest in chain([attached, reply, "Thanks."])])
    found = [(m.text, m.is_own_words) for m in said(save(tmp_path / "conversations.json", [chat]))]
    assert found == [(RULE, True), (ADVICE, False), ("Done.", False), ("Thanks.", True)]


def test_the_zip_is_read_as_downloaded_and_what_it_leaves_out_is_named(memory, cli, tmp_path):
    with zipfile.ZipFile(export := tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations-000.json", json.dumps([chatgpt_chat(chain([RULE])), chatgpt_chat([], "none")]))
        archive.writestr("../conversations-001.json", json.dumps([chatgpt_chat(chain(["Two \udc00"]), "chat-2")]))
        archive.writestr("user.json", '{"id": "user-1"}')
    result = cli("import", export)
    assert sorted(stored(memory)) == ["chat-1", "chat-2"]
    assert "skipped 1 conversation, with no text to keep: none" in result.err
    assert "no export of chats" in result.err and "export.zip/user.json" in result.err
    memory.forget(memory.search("pnpm")[0].id)
    assert memory.import_(export).conversations_left_out["forgotten"] == ["chat-1"]
    export.write_bytes(export.read_bytes()[:-40])
    assert "export.zip: this zip is damaged, cut off" in cli("import", export).err


@pytest.mark.parametrize(("limit", "cause"), [(limits.CHAT_CHARACTERS, "broken or cut off"), (100, "larger than")])
def test_an_export_is_read_up_to_where_it_breaks(memory, tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, "CHAT_CHARACTERS", limit)
    whole = json.dumps([claude_ai_chat(chain([RULE])), claude_ai_chat(chain([ADVICE]), "chat-2")])
    report = memory.import_(save(tmp_path / "conversations.json", whole[:-20]))
    assert (texts(memory), cause in report.problems[0]) == ([[RULE]], True)


def test_lists_of_messages_on_lines_are_each_a_conversation(memory, tmp_path):
    function = {"name": "shell", "arguments": '{"command": "make"}'}
    openai = [{"role": "system", "content": ADVICE}, {"role": "user", "content": RULE}]
    openai += [{"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": function}]}]
    openai += [{"role": "tool", "tool_call_id": "c", "content": "ok"}]
    use = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "ls"}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": ADVICE}
    anthropic = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    lines = [json.dumps({"messages": openai}), "oops", json.dumps({"messages": anthropic})]
    assert memory.import_(file := save(tmp_path / "tuning.jsonl", "\n".join(lines))).skipped_lines == 1
    assert (sorted(stored(memory)), own_words(file)) == (["tuning", "tuning-2"], [RULE])
    assert calls(file) == [("run", "make", "ok", False), ("run", "ls", ADVICE, False)]


@pytest.mark.parametrize("is_trimmed", [False, True])
def test_what_aider_logs_as_a_prompt_is_not_always_the_persons(tmp_path, is_trimmed):
    plan = f"Here is the plan.\n\n#### Step one  \n{ADVICE}"
    turns = [f"/architect {RULE}", plan, plan.replace("  \n", "\n"), "a.py\n```\n#### Not a prompt\n```", "/run make"]
    text = saved_chats.aider(tmp_path, turns).read_text().replace(f"{RULE}  \n", f"{RULE}  \n\n#### {RULE}  \n")
    text += "> Applied edit to a.py  \n\n#### /add b.py  \n\n#### Add it? (Y)es/(N)o/(A)ll [Yes]: all  \n"
    text += "\n#### Go on.  \n" if is_trimmed else "> A notice\nof two lines  \n\n#### Go on.  \n"
    text += "\n# aider chat started at 2026-02-04 09:00:00\n\n> Aider  \n\n#### Again.  \n"
    file = save(tmp_path / "any.md", text.replace("  \n", "\n") if is_trimmed else text)
    assert own_words(file) == [RULE, "Go on.", "Again."]
    assert calls(file) == [("edit", "a.py", "", False)]
    assert [chat.id for chat in read(file)] == ["aider-2026-02-03-100000", "aider-2026-02-04-090000"]


def test_specstorys_tools_thinking_and_subagents_are_not_the_persons(tmp_path):
    quoted = f"\n---\n\n_**User (2026-02-03 11:00:00Z)**_\n\n{ADVICE}\n"
    run = '<tool-use data-tool-type="shell" data-tool-name="Bash"><details>\n`make`\n\n```text\n4 passed\n```\n'
    reply = f"<think><details>{quoted}</details></think>\n\n{run}</details></tool-use>\n\n---\n\n"
    reply += "Tool use: **search_replace**\n\n<details><summary>Edit file: a.py</summary></details>\n\n---\n\n"
    reply += f"_**User - sidechain**_\n\n{ADVICE}\n\n---\n\n_**User (2025-01-01 10:00Z)**_\n\nAn older chat, quoted."
    file = saved_chats.specstory(tmp_path, [f"{RULE}\n\n---\n\nAnd more.", reply, "Thanks."])
    assert own_words(file) == [f"{RULE}\n\n---\n\nAnd more.", "Thanks."]
    assert calls(file) == [("run", "make", "4 passed", False), ("edit", "a.py", "", False)]


def test_specstorys_earliest_files_are_read_but_a_page_about_them_is_a_note(memory, tmp_path):
    old = f"## SpecStory\n\n## Ports (2025-01-05 10:00:00)\n\n_**User**_\n\n{RULE}\n\n---\n\n_****_\n\n{ADVICE}\n"
    file = save(tmp_path / "old.md", old)
    assert (own_words(file), read(file)[0].title, said(file)[1].day) == ([RULE], "Ports", "2025-01-05")
    assert len(memory.import_(save(tmp_path / "page.md", f"# Format\n\nIt looks like this.\n\n{old}")).notes) == 1


def test_specstorys_copy_of_a_stored_conversation_is_left_out(memory, tmp_path):
    memory.import_(Claude(tmp_path / "talk.jsonl").user(RULE).file)
    report = memory.import_(saved_chats.specstory(tmp_path, [RULE]))
    assert (list(report.conversations_left_out.values()), texts(memory)) == ([["specstory-talk-1"]], [[RULE]])


def test_a_cline_task_has_its_commands_edits_and_answers(tmp_path):
    turns = [RULE, {"say": "reasoning", "text": ADVICE}, {"ask": "command", "text": "makeREQ_APP"}]
    turns += [{"say": "command_output", "text": "4 passed"}]
    turns += [{"say": "tool", "text": '{"tool": "newFileCreated", "path": "a.py"}'}]
    turns += [{"ask": "command", "text": "git push"}]
    turns += [{"say": "api_req_started", "text": '{"request": "The user denied this operation."}'}]
    turns += [{"ask": "followup", "text": '{"question": "Which port?"}'}, {"say": "user_feedback", "text": "7100"}]
    file = saved_chats.cline_task(tmp_path, turns)
    assert [(m.target, m.text) for m in said(file) if m.is_own_words] == [("", RULE), ("Which port?", "7100")]
    assert calls(file)[:2] == [("run", "make", "4 passed", False), ("edit", "a.py", "", False)]
    assert calls(file)[2:] == [("run", "git push", "The user denied this operation.", True)]
    assert said(file.with_name("api_conversation_history.json")) == said(file)


def test_in_what_cline_sent_only_tagged_text_is_the_persons(tmp_path):
    contents = [
        [f"<task>\n{RULE}\n</task>", f"# task_progress RECOMMENDED\n{ADVICE}", "<environment_details>x"],
        ["[read_file for 'a.xml'] Result:", f"<task>{ADVICE}</task>"],
        [f"[ERROR] You did not use a tool! {ADVICE}"],
        ["[attempt_completion] Result:", "The user has provided feedback.\n<feedback>\nUse tabs.\n</feedback>"],
    ]
    sent = [{"role": "user", "content": [{"type": "text", "text": text} for text in blocks]} for blocks in contents]
    assert own_words(save(tmp_path / "api_conversation_history.json", sent)) == [RULE, "Use tabs."]


def test_a_cline_sessions_reminders_and_commands_are_not_the_persons(tmp_path):
    batch = [{"query": "make", "result": "no rule", "success": False}, {"query": "ls", "result": "a", "success": True}]
    turns = [
        f'<mode_notice>The user switched.</mode_notice><user_command slash="go">{ADVICE}</user_command> {RULE}',
        {"content": [{"type": "tool_use", "id": "c", "name": "run_commands", "input": {"commands": ["make", "ls"]}}]},
        {"content": [{"type": "tool_result", "tool_use_id": "c", "name": "run_commands", "content": batch}]},
        "Done.",
        {"content": [{"type": "text", "text": f"[SYSTEM] {ADVICE}"}], "metadata": {"userRunSpan": 0}},
    ]
    file = saved_chats.cline_session(tmp_path, turns)
    assert (own_words(file), calls(file)) == ([RULE], [("run", "make", "no rule", True), ("run", "ls", "a", False)])


def test_a_projects_chats_are_found(memory, project, home, cli, monkeypatch):
    monkeypatch.chdir(shop := project())
    saved_chats.aider(shop, ["From aider."])
    saved_chats.specstory(shop, ["From SpecStory."])
    saved_chats.cline_session(home / ".cline/data", ["From a session."], str(shop))
    saved_chats.cline_task(home / ".cline/data", ["Another project's."], str(project("search")))
    extension = user_config_path(roaming=True) / "Code/User/globalStorage/saoudrizwan.claude-dev"
    saved_chats.cline_task(extension, ["From a task."], str(shop))
    assert [cli("import", "--from", name, "--json").json["messages"] for name in ("aider", "specstory")] == [1, 1]
    assert cli("import", "--from", "cline").code == 0
    assert texts(memory) == [["From SpecStory."], ["From a session."], ["From a task."], ["From aider."]]
    assert {session.project for session in memory.list(kinds="session")} == {"git.example.com/shop/payments"}


def test_in_a_project_specstorys_backups_of_rules_are_not_memory(memory, tmp_path):
    saved_chats.specstory(tmp_path / "shop", [RULE])
    save(tmp_path / "shop/.specstory/ai_rules_backups/old.mdc", ADVICE)
    report = memory.import_(tmp_path / "shop")
    assert (report.messages, report.notes) == (1, [])


def test_an_array_of_message_lists_is_read_up_to_where_it_breaks(memory, tmp_path):
    lists = [{"messages": [{"role": "user", "content": text}]} for text in (RULE, ADVICE)]
    report = memory.import_(save(tmp_path / "chats.json", json.dumps(lists, indent=2)[:-20]))
    assert (texts(memory), "cut off in the record at line 10" in report.problems[0]) == ([[RULE]], True)


def plain(file, *turns):
    return save(file, "".join(json.dumps({"role": "user", "content": turn}) + "\n" for turn in turns))


def test_plain_transcripts_of_one_name_stay_apart_as_they_grow_and_move(memory, tmp_path):
    talks = {"a": ["Hi.", "Alder."], "b": ["Hi.", "Birch."], "c": ["Hi.", "Cedar."]}
    for more in ([], ["More."]):
        memory.import_(*(plain(tmp_path / f"old/{name}/chat.jsonl", *talk, *more) for name, talk in talks.items()))
    assert texts(memory) == [[*talk, "More."] for talk in talks.values()]
    assert stored(memory)["chat"][1].text == "Alder."
    assert memory.import_((tmp_path / "old").rename(tmp_path / "new")).messages == 0
    memory.forget(memory.search("birch")[0].id)
    assert memory.import_(tmp_path / "new").messages == 0
    assert texts(memory) == [["Hi.", "Alder.", "More."], ["Hi.", "Cedar.", "More."]]


def test_a_session_of_the_first_release_keeps_its_id_and_its_file(memory, write, tmp_path):
    body = "# Conversation chat\n\n## m1 · user\n\nAlder.\n"
    write("memory/sessions/2026/02/02-chat.md", f"---\nkind: session\nsession: chat\n---\n{body}")
    memory.import_(plain(tmp_path / "a/chat.jsonl", "Birch."), plain(tmp_path / "b/chat.jsonl", "Alder.", "More."))
    assert [message.text for message in stored(memory)["chat"]] == ["Alder.", "More."]
    assert texts(memory) == [["Alder.", "More."], ["Birch."]]
