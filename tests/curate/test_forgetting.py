import shutil

import pytest

from agentmem_cli import Memory
from agentmem_cli.workspace import ledger

RULE = "Never deploy the larch service on Fridays."
QUESTION = "Why does the rowan export take so long?"


@pytest.fixture
def cite(memory, write):
    """Write an atom that rests on these words of the only conversation."""

    def cite(name, evidence, anchors=("m1",)):
        [session] = memory.list(kinds="session")
        sources = [f"{session.path}#{anchor}" for anchor in anchors]
        write(
            f"memory/atoms/{name}.md",
            f"---\nid: {name}\nsources: {sources}\nevidence: {evidence!r}\n---\nA rule: {evidence}",
        )

    return cite


def conversation(memory):
    [session] = memory.list(kinds="session")
    return session.text


@pytest.mark.parametrize(
    ("message", "evidence", "left"),
    [
        (f"{RULE} {QUESTION}", RULE, f"[forgotten] {QUESTION}"),
        (f"{QUESTION}  From now on, {RULE} Thanks!", RULE, f"{QUESTION}  [forgotten] Thanks!"),
        (
            f"Hello. Never deploy the larch\nservice on Fridays. {QUESTION}",
            RULE,
            f"Hello. [forgotten]\n[forgotten] {QUESTION}",
        ),
        (f"Use pnpm. {QUESTION}", "Use pnpm.", f"[forgotten] {QUESTION}"),
        (
            "以后周五不要部署落叶松服务。导出为什么这么慢？",
            "以后周五不要部署落叶松服务。",
            "[forgotten]导出为什么这么慢？",
        ),
    ],
)
def test_forgetting_an_atom_takes_only_its_own_sentence(memory, chat, cite, message, evidence, left):
    memory.import_(chat("monday", message))
    cite("rule", evidence)
    memory.forget("rule")
    assert conversation(memory).endswith(f"\n\n{left}\n")


def test_the_rest_is_still_found_and_a_new_import_keeps_the_sentence_out(memory, chat):
    transcript = chat("monday", f"From now on, {RULE} {QUESTION}")
    memory.import_(transcript)
    memory.distill()
    memory.forget(memory.search("larch", kinds="atom")[0].id)
    for _ in range(2):
        assert [hit.text for hit in memory.search("rowan export")] == [f"[forgotten] {QUESTION}"]
        assert memory.search("larch Fridays", all=True) == []
        shutil.rmtree(memory.root / "memory/sessions")
        [session] = memory.import_(transcript).sessions
        memory.distill()
        assert "larch" not in (memory.root / session).read_text()


@pytest.mark.parametrize("joint", [". ", ", and ", "; "])
def test_another_atoms_evidence_stays_until_it_is_forgotten_too(memory, chat, cite, joint):
    memory.import_(chat("monday", f"Never deploy larch on Fridays{joint}always lint rowan first. {QUESTION}"))
    cite("larch", "Never deploy larch on Fridays")
    cite("rowan", "always lint rowan first")
    memory.forget("larch")
    [source] = memory.why("rowan").sources
    assert "always lint rowan first" in source.text and "larch" not in source.text
    assert memory.show("rowan").evidence == "always lint rowan first"
    memory.forget("rowan")
    assert "lint" not in conversation(memory) and "larch" not in conversation(memory)
    assert QUESTION in conversation(memory)


def test_a_repeat_in_other_words_loses_only_the_sentence_that_repeats(memory, chat, cite):
    memory.import_(chat("monday", RULE, "Noted.", f"{QUESTION} And again: no larch deploys on a Friday!"))
    cite("rule", RULE, ["m1", "m3"])
    memory.forget("rule")
    assert conversation(memory).endswith(f"\n\n{QUESTION} [forgotten]\n")


def test_a_line_that_the_first_release_forgot_stays_hidden_whole(memory, chat, write):
    line = f"{RULE} {QUESTION}"
    memory.import_(chat("monday", line))
    write(f"{ledger.FORGOTTEN}/0123456789abcdef.txt", "6102680f2d3a2f85\n")  # as that release hashed the line
    assert conversation(Memory.open()).endswith("\n\n[forgotten]\n")


def test_retiring_an_atom_leaves_its_conversation_where_it_ranked(memory, chat):
    memory.import_(chat("monday", f"From now on, {RULE} {QUESTION}"))
    [before] = memory.search("rowan export")
    memory.distill()
    memory.retire(memory.search("larch", kinds="atom")[0].id)
    [after] = memory.search("rowan export", kinds="session")
    assert (after.status, after.notes) == (before.status, before.notes)
    assert after.score > 0.8 * before.score
