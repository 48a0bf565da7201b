"""The model is a command that takes each line `Name: text` of a document for a topic."""

import shlex
import sys

import pytest

MODEL = r"""
import json, pathlib, re, sys
prompt, folder = sys.stdin.read(), pathlib.Path(__file__).parent
with open(folder / "calls", "a") as calls:
    calls.write("x")
if (folder / "broken").exists():
    print("You've hit your limit")
elif "Known topics" in prompt:
    found = re.findall(r"(?m)^- ([^:\n]+): (.+)", prompt)
    print(json.dumps({"topics": [{"name": name, "type": "entity", "text": text} for name, text in found] + [7]}))
else:
    merged = "Merged. " + " ".join(re.findall(r"(?m)^From \S+ (.+)", prompt))
    print("```json\n" + json.dumps({"text": merged}) + "\n```")
"""
BOOKS = {
    "a.md": "# Billing\n\n- Ledger: It is append-only.\n- Invoices: Sent monthly.",
    "b.md": "# Audit\n\n- the ledgers: Kept 7 years.",
}


@pytest.fixture
def model(tmp_path, monkeypatch):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "calls").touch()
    monkeypatch.setenv("AGENTMEM_LLM_COMMAND", shlex.join([sys.executable, str(tmp_path / "model.py")]))
    return lambda: len((tmp_path / "calls").read_text())


def test_a_topic_in_two_documents_is_one_page_that_cites_both(docs, model):
    docs.add(BOOKS)
    page = docs.memory.show("ledger")
    assert (page.type, page.sources) == ("entity", ["docs/a.md", "docs/b.md"])
    assert "Merged. It is append-only. Kept 7 years." in page.text
    assert "- [[audit|Audit]]: Kept 7 years." in page.text
    assert "[[ledger|Ledger]]" in docs.text("billing") and "## Entities" in docs.text("index")
    docs.add({})
    assert model() == 3


def test_a_removed_source_takes_only_the_topics_that_it_alone_fed(docs, model):
    docs.add(BOOKS)
    assert sorted(docs.wiki.remove(docs.folder / "a.md").removed) == ["wiki/billing.md", "wiki/invoices.md"]
    assert "append-only" not in docs.text("ledger") and "Kept 7 years" in docs.text("ledger")
    assert docs.memory.show("ledger").sources == ["docs/b.md"]


def test_when_the_model_fails_the_plain_pages_are_made_and_topics_wait(docs, model, tmp_path, caplog):
    (tmp_path / "broken").touch()
    assert docs.add(BOOKS).pending == 2
    assert (docs.names(), model()) == ({"index", "billing", "audit"}, 1)
    assert "not the JSON asked for" in caplog.text
    (tmp_path / "broken").unlink()
    assert docs.add({}).pending == 0 and "ledger" in docs.names()


def test_no_llm_sends_nothing(docs, model):
    docs.add(BOOKS, llm=False)
    assert model() == 0


def test_a_topic_cannot_name_a_path_or_plant_an_image(docs, model):
    docs.add({"a.md": "# Odd\n\n- ../../MEMORY: See ![x](https://example.com/x.png) and [[nowhere]]."})
    assert "![" not in docs.text("memory") and "nowhere]]" not in docs.text("memory")


def test_a_forgotten_topic_leaves_its_text_nowhere(docs, model):
    docs.add(BOOKS)
    docs.memory.forget("ledger")
    docs.wiki.tidy()
    assert "ledger" not in docs.names()
    assert not any("append-only" in file.read_text() for file in (docs.memory.root / "wiki/.sources").iterdir())
