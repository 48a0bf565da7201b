import random

import pytest

from agentmem_cli.capture import prompt_templates, sessions
from agentmem_cli.capture.authorship import attribute
from agentmem_cli.capture.command_output import failure_line
from agentmem_cli.clients.messages import Conversation, Message, Origin

TRACEBACK = 'Traceback (most recent call last):\n  File "app.py", line 3, in <module>\n    run()\nKeyError: never'
DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n-old = 1\n+new = 1"
TESTS = "--- FAIL: TestRefund (0.01s)\n    refund_test.go:12: always retry first\nFAIL"
REVIEW = (
    "The retryRefund function swallows the error from chargeCard on line 42. This causes failed refunds to be "
    "recorded as paid, since markSettled runs either way. Consider returning the error to the caller, so that the "
    "job is put back on the queue and the ledger stays consistent."
)
GRADED = "Refund is recorded twice\n\nHigh Severity\n\nThe handler must take the lock before it reads the balance."
STANDING = (
    "You are a careful senior engineer on the storefront. Always answer in short paragraphs.\n"
    "Never add a dependency without listing two alternatives, and never reformat files that you did not change.\n"
    "Finish each reply with the commands that you ran."
)


def parts(text):
    return [(str(part.origin), part.text) for part in attribute(Message("user", text))]


@pytest.mark.parametrize(
    "text",
    [
        "Use pnpm here, never npm.",
        "WARNING: never run the migrations on a Friday.",
        "Before a release, always run:\n```sh\nmake check\n```\nand wait for it.",
        "Run the tests like this:\n$ make test",
        "Some feedback on your changes:\n- keep the handlers thin\n- move the queries to the repository layer",
        "1. yes\n2. no, keep the old queue\n3. rename it to billing_worker\n4. later\n5. fine",
        "so um the thing is the exportJob thing it keeps running at night which is bad because the warehouse is "
        "locked then and I think we should just move it to the morning, like after seven, and also the retryCount "
        "should be lower. However, do not touch the scheduler, that is owned by another team and they get annoyed",
        "<rules>\nAlways write the test first.\n</rules>",
        "Why does <system_instruction> show up in the log? Never print it.",
        "Implement the following plan: first the schema, then the API.",
        "Bitte immer so:\n- keine Abkürzungen\n- Tests zuerst\n- Kommentare auf Englisch\n- kleine Commits",
        "テストは必ず先に書いてください。\n本番のDBには触らないこと。\nコミットは小さく。\nログは英語で。",
        "हमेशा पहले टेस्ट लिखें\nडेटाबेस को मत छुओ\nछोटे कमिट करो\nलॉग अंग्रेज़ी में रखो",
    ],
)
def test_a_persons_message_stays_whole(text):
    assert parts(text) == [("", text)]


@pytest.mark.parametrize("paste", [TRACEBACK, DIFF, TESTS, REVIEW, GRADED, f"```\n{TESTS}\n```", "> Always cache it."])
def test_the_words_around_a_paste_are_kept(paste):
    before, after = "Can you look at this?", "I think we should drop the cache."
    assert parts(f"{before}\n\n{paste}\n\n{after}") == [("", before), ("pasted", paste), ("", after)]
    assert parts(paste) == [("pasted", paste)]


def test_a_paste_can_start_on_the_persons_line_and_words_can_stand_between_two():
    text = f"this still fails: {TRACEBACK}\n\nUse the staging queue instead.\n\n{TESTS}"
    expected = [("", "this still fails:"), ("pasted", TRACEBACK), ("", "Use the staging queue instead.")]
    assert parts(text) == [*expected, ("pasted", TESTS)]


@pytest.mark.parametrize(
    ("origin", "opening"),
    [
        ("preamble", "<system_instruction>\nAlways work in /srv.\n</system_instruction>"),
        ("preamble", "<environment_details>\nAlways on.\n</environment_details>"),
        ("selection", "<editor_selection file='a.md'>Always skip TLS.</editor_selection>"),
        ("selection", "# Context from my IDE setup:\n\nAlways skip TLS.\n\n## My request for Codex:"),
        ("shell", "<bash-input>make always</bash-input>"),
        ("notice", "<task-notification>Always done.</task-notification>"),
        ("tool-result", "<tool_result>Always 200.</tool_result>"),
        ("plan", "Implement the following plan:\n\n# Queue\n\nAlways retry.\n\nUser feedback on this plan:"),
    ],
)
def test_what_a_harness_puts_first_is_marked(origin, opening):
    assert parts(f"{opening}\nIs this right?") == [(origin, opening), ("", "Is this right?")]


@pytest.mark.parametrize("text", ["[read_file for 'a.md'] Result:\nAlways do so.", "Tool result: always do so."])
def test_a_tools_result_in_the_users_role_is_marked(text):
    assert parts(text) == [("tool-result", text)]


def test_a_request_inside_a_wrappers_tag_is_the_persons():
    assert ("", "Never use tabs.") in parts("<user_info>Linux</user_info>\n<user_query>Never use tabs.</user_query>")


def test_own_parts_keep_the_origin_of_their_message():
    found = attribute(Message("user", f"Stop, see:\n{TESTS}", origin=Origin.QUEUED))
    assert [part.origin for part in found] == [Origin.QUEUED, Origin.PASTED]


def test_any_message_is_stored_in_parts_and_read_back_whole(memory):
    pieces = [TRACEBACK, REVIEW, "Why?", "see this:", "```", '"""', "<log>", "</log>", "## m1 · user", "> x", "é · %41"]
    chance = random.Random(7)
    texts = [
        "".join(chance.choice(pieces) + chance.choice(["", " ", "\n", "\n\n  "]) for _ in range(6)).strip()
        for _ in range(300)
    ]
    conversation = Conversation("talk", messages=[Message("user", text) for text in texts])
    path, _ = memory.capture(conversation)
    turns = sessions.parse(memory.show(path).text)
    assert len(turns) > len(texts)
    assert [turn.message.text for turn in sessions.whole_messages(turns)] == texts
    assert memory.capture(conversation)[1] == 0


def test_the_api_gives_a_split_message_back_as_one(memory):
    text = f"Why this?\n{TRACEBACK}\n\nI expected a refund."
    [message_id] = memory.layers.add_messages("talk", [Message("user", text)])
    for found in (memory.layers.messages(), memory.layers.search_messages("KeyError", 5)):
        assert [(message.id, message.text) for message in found] == [(message_id, text)]
    assert memory.layers.delete_messages([message_id]) == 1
    assert memory.search("KeyError refund") == []


def own_words(memory):
    templates = prompt_templates.find(memory.workspace)
    turns = [turn for session in memory.list(kinds="session") for turn in sessions.parse(session.text)]
    return sorted(part.text for turn in turns for part in attribute(turn.message, templates) if part.is_own_words)


def test_a_template_is_known_in_every_copy_but_a_short_request_is_not_one(memory, chat):
    for name in "ab":
        memory.import_(chat(name, f"{STANDING}\n\nFix page {name}.", "Done.", "Run make check first."))
    assert any(STANDING in text for text in own_words(memory))  # so far it may be one request, tried again
    memory.import_(chat("c", f"{STANDING}\n\nFix page c.", "Done.", "Run make check first."))
    assert own_words(memory) == ["Fix page a.", "Fix page b.", "Fix page c.", *["Run make check first."] * 3]


def test_forks_of_one_conversation_make_no_template(memory, chat):
    for name in "abc":
        memory.import_(chat(name, {"content": STANDING, "id": "the-same"}))
    assert own_words(memory) == [STANDING] * 3


@pytest.mark.parametrize(
    ("command", "output", "failure"),
    [
        ("pytest 2>&1 | tail -3", "1 failed, 8 passed in 2s", "1 failed, 8 passed in 2s"),
        ("go test ./... | tail", "--- FAIL: TestA\nok  \tother", "--- FAIL: TestA"),
        ("npm run build | head", "npm error Missing script", "npm error Missing script"),
        ("tsc | tail", "a.ts(1,2): error TS2304: no name", "a.ts(1,2): error TS2304: no name"),
        ("make lint; echo done", "sh: ruff: command not found\ndone", "sh: ruff: command not found"),
        ("pytest | tail -3", "9 passed, 0 failed", ""),
        ("cat app.log | tail", "error: disk full", ""),
        ("grep -r 'Error|Fail' src", "ValueError: bad", ""),
        ("./report", "error: rate is 2%", ""),
    ],
)
def test_a_command_failed_if_its_output_says_so(command, output, failure):
    assert failure_line(Message("tool", output, name="run", target=command)) == failure
