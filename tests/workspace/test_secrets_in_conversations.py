import json

import pytest

from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.distill.llm import LIMITS, LLM, Reply

# Put together here, so that no scanner takes this file for a leak.
PASSWORD = "Walnut/" + "4821Tree"
RANDOM = "q7Zt4" + "Kx9Wm2Lb8" + "Vn3Rc6Hs5Jd1Pf0Gy"


@pytest.fixture
def holders(home):
    """The files, in the workspace and in the user's folders, that hold the password."""
    return lambda: [file for file in home.rglob("*") if file.is_file() and b"4821tree" in file.read_bytes().lower()]


@pytest.fixture
def transcript(tmp_path, memory):
    """Add Claude Code messages to a transcript, and capture what is new, as a hook does."""
    file = tmp_path / "monday.jsonl"

    def add(*messages):
        with file.open("a") as stream:
            for role, content in messages:
                message = {"role": role, "content": content}
                record = {"type": role, "uuid": f"u{stream.tell()}", "sessionId": "monday", "message": message}
                print(json.dumps(record), file=stream, flush=True)
        memory.import_(file)

    return add


def call(name, **arguments):
    return "assistant", [{"type": "tool_use", "id": "call-1", "name": name, "input": arguments}]


def result(text):
    return "user", [{"type": "tool_result", "tool_use_id": "call-1", "content": text}]


def test_an_echo_goes_in_a_later_capture_and_no_state_holds_the_value(memory, transcript, holders):
    transcript(("user", f"The password for staging is {PASSWORD}."))
    transcript(("assistant", f"I will use {PASSWORD}, or {PASSWORD.replace('/', '%2F')} in the address."))
    transcript(call("Bash", command=f"./connect -x{PASSWORD}"))
    assert holders() == []
    transcript(result(f"connected with {PASSWORD}"))
    assert memory.list(kinds="session")[0].text.count("[redacted password]") == 5
    assert holders() == []


def test_an_earlier_stored_message_loses_it_and_is_not_imported_twice(memory, transcript, holders, tmp_path):
    transcript(("user", f"Try {PASSWORD} on the staging box."))
    assert holders() != []
    transcript(("assistant", f"It works, so the password is {PASSWORD}."))
    assert holders() == []
    memory.import_((tmp_path / "monday.jsonl").rename(tmp_path / "copy.jsonl"))
    assert memory.list(kinds="session")[0].text.count("on the staging box") == 1


def test_an_atom_that_was_made_before_the_secret_showed_is_no_longer_given(memory, transcript):
    transcript(("user", f"From now on always connect to the staging replica with {PASSWORD} for reports."))
    assert PASSWORD in memory.distill().atoms[0].text
    transcript(("assistant", "Noted."), ("user", f"the password for staging is {PASSWORD}"))
    memory.distill()
    assert [atom.text.count("[redacted password]") for atom in memory.list(kinds="atom")] == [1]
    assert PASSWORD not in memory.wake()


def test_a_secret_in_one_field_of_an_entry_leaves_the_others(memory, cli, holders):
    cli("log", "Fixed login", "--how", f"sshpass -p {PASSWORD} ssh box", "--lesson", f"Quote {PASSWORD} in a shell.")
    memory.remember(f"Staging needs the VPN, and its password is {PASSWORD}.", tags=[PASSWORD])
    assert "Quote [redacted password] in a shell." in memory.list(kinds="daily")[0].text
    assert holders() == []


def test_two_facts_do_not_conflict_for_each_having_lost_a_secret(memory):
    memory.remember(f"the password for münchen-db is {PASSWORD}")
    assert "conflicts" not in memory.remember(f"mysql --password {RANDOM}").fields


def test_a_secret_in_a_file_that_the_agent_read_is_known_though_the_file_is_not_stored(transcript, holders):
    transcript(call("Read", file_path="/app/.env"), result(f"DB_PASS={PASSWORD}"))
    transcript(("assistant", f"The settings have {PASSWORD}."))
    assert holders() == []


def test_a_lone_word_that_answers_a_request_for_a_password_goes(memory, holders):
    turns = [("assistant", "Which password should I use?"), ("user", PASSWORD), ("assistant", "Which build?")]
    for role, text in [*turns, ("user", "nightly4821")]:
        memory.capture(Conversation("monday", messages=[Message(role, text)]), only_new=True)
    assert holders() == []
    assert "nightly4821" in memory.list(kinds="session")[0].text


def test_another_conversation_keeps_the_same_word(memory, chat):
    memory.import_(chat("monday", "DB_PASSWORD=sword" + "fish"), chat("tuesday", "We had swordfish for lunch."))
    assert [hit.session for hit in memory.search("swordfish")] == ["tuesday"]


def test_a_model_is_sent_no_secret():
    sent = []
    model = LLM(lambda system, prompt, schema: sent.append(prompt) or Reply("ok"), LIMITS)
    model.complete("Summarise.", f"The gateway wants {RANDOM}.\nDB_PASS={PASSWORD}")
    assert sent == ["The gateway wants [redacted random-string].\nDB_PASS=[redacted password]"]
