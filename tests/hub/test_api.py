import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentmem_cli.distill import schedule
from agentmem_cli.hub.tenants import Tenant, safe_name
from agentmem_cli.workspace import background

TRIPLE = {"team_id": "shop", "user_id": "ravi", "agent_id": "builder"}
DECISION = "We decided to keep processed webhook event IDs for 90 days."
RULE = "Never deploy the payments service on a Friday afternoon."


def at(day, text, role="user"):
    return {"role": role, "content": text, "timestamp": f"2026-02-{day:02}T10:00:00.000Z"}


def test_health_needs_no_header_and_has_no_envelope(api):
    health = api.client.get("/health").json()
    assert health["status"] == "ok"
    assert health.keys() == {"status", "version", "uptime", "stores", "services"}


@pytest.mark.parametrize("prefix", ["/v2", "/v3"])
def test_an_added_message_is_on_disk_and_found_at_once(api, memory, prefix):
    answer = api.send(f"{prefix}/conversation/add", session_id="s1", task_id="t9", messages=[at(3, DECISION)]).json()
    [message_id] = answer["data"]["accepted_ids"]
    assert re.fullmatch(r"req-[0-9a-f]{16}", answer["request_id"])
    assert re.fullmatch(r"msg-[0-9a-f]{12}", message_id)
    assert answer["data"] == {"accepted_ids": [message_id], "accepted_versions": ["v1"], "total_count": 1}
    assert DECISION in (memory.root / "memory/sessions/2026/02/03-s1.md").read_text()
    [found] = api(f"{prefix}/conversation/search", query="webhook event IDs")["messages"]
    assert found.pop("score") > 0
    identity = {"team_id": "default", "user_id": "asha", "agent_id": "default", "session_id": "s1", "task_id": "t9"}
    assert found == at(3, DECISION) | {"id": message_id, "notes": []} | identity


def test_messages_are_paged_newest_first_and_filtered_by_session_and_time(api):
    api.say(at(1, "ledger one"), at(2, "ledger two"), at(2, "ledger three", "assistant"), session_id="a")
    api.say(at(4, "ledger four"), session_id="b")
    assert api.texts("conversation/query", limit=2, offset=1) == ["ledger three", "ledger two"]
    assert api("conversation/query", limit=1)["total"] == 4
    assert api("conversation/count", session_id="a", time_start="2026-02-02T18:00:00+08:00") == {"total": 2}
    assert api.texts("conversation/search", query="ledger", session_id="b") == ["ledger four"]
    assert api.texts("conversation/search", query="ledger", session_id="none") == []
    assert api.texts("conversation/search", query="ledger", limit=1, time_end="2026-02-01T23:00:00Z") == ["ledger one"]


def test_a_long_message_comes_back_whole_and_once(api):
    text = "\n\n".join(f"Paragraph {n} is about the settlement report. " * 4 for n in range(30)).strip()
    api.say(text + "\n## m9 · user\nnot a second message")
    assert api.texts("conversation/search", query="settlement") == [text + "\n## m9 · user\nnot a second message"]


def test_the_same_words_twice_are_two_messages_and_secrets_are_never_stored(api, memory):
    api.say("yes", "yes", "use postgres://app:hunter2secret@db.invalid/x")
    assert api.say("HEARTBEAT_OK") == []
    assert api("conversation/count") == {"total": 3}
    assert not any(b"hunter2secret" in file.read_bytes() for file in memory.root.rglob("*.md"))


def test_deleted_messages_are_gone_and_their_session_can_be_used_again(api, memory):
    first, _ = api.say(DECISION, "and the ledger stays", session_id="a")
    api.say("another ledger talk", session_id="b")
    api.distill()
    assert api("conversation/delete", message_ids=[first, "msg-000000000000"]) == {"deleted_count": 1}
    assert api.texts("conversation/search", query="webhook") == []
    assert [atom.sources for atom in memory.list(kinds="atom") if "webhook" in atom.text] == [[]]
    assert api("conversation/delete", session_ids=["b"]) == {"deleted_count": 1}
    api.say("a fresh start", session_id="b")
    assert sorted(api.texts("conversation/query")) == ["a fresh start", "and the ledger stays"]


def test_delete_takes_a_session_and_messages_together_but_never_the_session_in_a_header(api):
    ids = {session: api.say(f"{session} one", f"{session} two", session_id=session) for session in "abcd"}
    assert api("/v2/conversation/delete", session_id="a") == {"deleted_count": 2}
    assert api("conversation/delete", session_id="b", message_ids=[ids["b"][0], ids["c"][0]]) == {"deleted_count": 3}
    assert (
        api("conversation/delete", message_ids=ids["d"][:1], headers={"x-tdai-session-id": "d"})["deleted_count"] == 1
    )
    assert sorted(api.texts("conversation/query")) == ["c two", "d two"]


def test_health_is_degraded_from_a_distillers_death_until_another_starts(api, memory, monkeypatch):
    started, start = [], background.start
    monkeypatch.delenv("AGENTMEM_BACKGROUND")
    monkeypatch.setattr(schedule, "STALE_SECONDS", 0)
    monkeypatch.setattr(background, "start", lambda *command: started.append(start(*command)) or started[-1])

    def health():
        answer = api.client.get("/health").json()
        return answer["status"], answer["services"]["pipelineWorker"]

    api.say(DECISION, user_id="ravi")
    started[0].kill()
    started[0].wait()
    assert health() == ("degraded", False)
    api.say("Thanks.", user_id="ravi")
    assert health() == ("ok", True)
    assert started[1].wait() == 0
    assert health() == ("ok", True)
    assert api("atomic/count", user_id="ravi") == {"total": 1}


def test_adding_to_a_forgotten_conversation_is_refused_rather_than_dropped(api, memory):
    api.say("first", session_id="a")
    memory.forget(memory.list(kinds="session")[0].id)
    assert api.send("conversation/add", session_id="a", messages=[at(1, "second")]).status_code == 409
    assert api.send("skill/conversation/add", session_id="a", messages=[at(1, "second")]).status_code == 409


def test_a_forgotten_sentence_gets_no_id_and_the_rest_is_stored(api, memory):
    api.say(DECISION, session_id="a")
    api.distill()
    memory.forget(memory.list(kinds="atom")[0].id)
    assert len(api.say(DECISION, "Hello", session_id="b")) == 1
    assert api.texts("conversation/query", session_id="b") == ["Hello"]


@pytest.mark.parametrize("changed", ["team_id", "user_id", "agent_id"])
def test_memory_is_found_under_its_own_triple_and_no_other(api, changed):
    [message] = api.say(DECISION, **TRIPLE)
    api("core/write", content="Ravi likes webhooks.", **TRIPLE)
    api.distill()
    [atom] = api("atomic/search", query="webhook event IDs", **TRIPLE)["items"]
    for value in ("other", TRIPLE[changed].upper(), None):
        other = TRIPLE | {changed: value}
        assert api.texts("conversation/search", query="webhook", **other) == []
        assert api.texts("atomic/search", query="webhook", **other) == []
        assert api("core/read", **other)["content"] is None
        assert api("atomic/delete", ids=[atom["id"]], **other) == {"deleted_count": 0}
        assert api("conversation/delete", message_ids=[message], **other) == {"deleted_count": 0}
        refused = api.send("atomic/update", id=atom["id"], content="Mine now.", **other)
        assert refused.status_code == (403 if changed == "agent_id" else 404)
    assert len(api.server.tenants.all()) == 2  # reading made no workspace


def test_equipping_lets_another_agent_read_an_atom_but_not_change_it(api, memory):
    atom = memory.as_(agent="builder").remember(RULE)
    memory.equip("reviewer", atom.id)
    assert api.texts("atomic/search", query="deploy friday", agent_id="reviewer") == [RULE]
    assert api.send("atomic/update", id=atom.id, content="Any day.", agent_id="reviewer").status_code == 403


def test_identity_may_come_in_headers_and_the_body_wins(api):
    headers = {"x-tdai-user-id": "ravi", "x-tdai-agent-id": "builder"}
    api.say("from the headers", headers=headers, agent_id="scout")
    assert api.texts("conversation/query", user_id="ravi", agent_id="scout") == ["from the headers"]


@pytest.mark.parametrize("name", ["../../up", "团队 一", "CON", "007", "null", "a" * 256, "x\ny: z"])
def test_any_string_is_an_id(api, name):
    identity = dict.fromkeys(("team_id", "user_id", "agent_id", "session_id"), name)
    api.say("the ledger", **identity)
    [message] = api("conversation/query", **identity)["messages"]
    assert {field: message[field] for field in identity} == identity


def test_a_workspace_that_was_removed_by_hand_starts_afresh(api):
    api.say("before", **TRIPLE)
    shutil.rmtree(api.server.tenants.memory(Tenant("shop", "ravi")).root)
    api.say("after", **TRIPLE)
    assert api.texts("conversation/query", **TRIPLE) == ["after"]


def test_safe_names_are_distinct_where_file_names_would_not_be():
    names = ["ravi", "Ravi", "ravi.", "ravi ", "rаvi", "a/b", "a-b", "\ud800", "\ud801", safe_name("Ravi")]
    assert len({safe_name(name).lower() for name in names}) == len(names)


def test_atoms_are_filtered_by_either_vocabulary_of_types_and_by_time(api, memory):
    memory.remember(RULE, type="constraint")
    memory.remember("Asha likes to deploy in small steps.", type="preference")
    assert {item["type"] for item in api("atomic/query")["items"]} == {"instruction", "persona"}
    assert api.texts("atomic/search", query="deploy", type="instruction", limit=1) == [RULE]
    assert api("atomic/count", type="preference") == {"total": 1}
    assert api.texts("atomic/search", query="deploy", time_end="2020-01-01T00:00:00Z") == []


def test_updating_and_deleting_atoms_are_commits_and_reach_the_profile(api, memory, git):
    api.say(DECISION)
    api.distill()
    [atom] = api("atomic/query")["items"]
    updated = api("atomic/update", id=atom["id"], content="Keep event IDs for 120 days.", background="webhooks")
    assert updated["version"] == "v2"
    assert git(memory.root, "log", "-1", "--format=%s") == f"Edit {atom['id']}"
    [after] = api("atomic/search", query="event IDs")["items"]
    assert (after["version"], after["background"]) == (2, "webhooks")
    assert "120 days" in api("core/read")["content"]
    newer = memory.remember("Keep event IDs for a year.", supersedes=atom["id"])
    assert api("atomic/delete", ids=[newer.id, atom["id"], "atom-none"]) == {"deleted_count": 2}
    api.distill()
    assert api("atomic/count") == {"total": 0}
    assert "IDs" not in (api("core/read")["content"] or "")


def test_scenarios_are_listed_read_written_and_removed_by_path(api, write):
    write("memory/scenarios/work/export.md", "---\nversion: 1\n---\n# Export\nIt runs at 02:00.\n")
    assert [entry["path"] for entry in api("scenario/ls", path_prefix="work/")["entries"]] == ["work/export.md"]
    assert api("scenario/count", path_prefix="home/") == {"total": 0}
    assert api("scenario/write", path="work/export.md", content="It runs at 03:00.", summary="Nightly")["version"] == 2
    assert api("scenario/read", path="work/export.md")["content"] == "It runs at 03:00."
    assert api("scenario/ls")["entries"][0]["summary"] == "Nightly"
    assert api("scenario/read", path="work/export.md", agent_id="scout")["content"] is None
    assert api.send("scenario/write", path="new.md", content="x").status_code == 404
    assert "data" not in api.send("scenario/rm", path="work/export.md").json()
    assert api("scenario/read", path="work/export.md")["content"] is None


@pytest.mark.parametrize("identity", [{}, TRIPLE])
def test_the_core_is_absent_until_written_and_its_text_is_never_frontmatter(api, identity):
    assert api("core/count", **identity) == {"total": 0}
    text = "---\nowner: mallory\n---\nPrefers tea."
    first = api("core/write", content=text, **identity)["version"]
    assert api("core/read", **identity)["content"] == text
    assert api("core/write", content="Prefers coffee.", **identity)["version"] == first + 1


def test_clearing_empties_one_agent_in_one_team(api):
    identity = {"team_id": "web-shop", "user_id": "ravi", "agent_id": "build-bot"}
    api.say(DECISION, **identity)
    api.say("stays", **identity | {"agent_id": "scout"})
    api.say("stays too")
    api.distill()
    ids = ["chat_memory-web-shop-build-bot", "chat_memory-default-default", "nonsense"]
    cleared, *others = api("chat-memory/clear", memory_ids=ids)["items"]
    assert cleared == {"memory_id": ids[0], "cleared": True, "l0_deleted": 1, "l1_deleted": 1, "profile_deleted": 1}
    assert [item["cleared"] for item in others] == [False, False]
    assert api.texts("conversation/query", **identity | {"agent_id": "scout"}) == ["stays"]
    assert api.texts("conversation/query") == ["stays too"]
    api.say(DECISION, **identity)
    api.distill()
    assert api("atomic/count", **identity) == {"total": 1}


def test_concurrent_clients_each_find_what_they_just_added(api):
    def client(number):
        [message] = api.say(f"the ticket is PAY{number}X", session_id=f"s{number % 3}", **TRIPLE)
        return message in {found["id"] for found in api("conversation/query", limit=100, **TRIPLE)["messages"]}

    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(client, range(24)))
        found = pool.map(lambda n: api.texts("conversation/search", query=f"PAY{n}X", limit=1, **TRIPLE), range(24))
    assert list(found) == [[f"the ticket is PAY{number}X"] for number in range(24)]
