import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agentmem_cli import Memory
from agentmem_cli.index import embeddings, semantic

TOPICS = ("invoice bill", "car vehicle")


@pytest.fixture
def engine():
    """Vectors do not depend on the keyword engine."""


@pytest.fixture
def endpoint(monkeypatch):
    """An embeddings server that knows two topics, and records what it is asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            server.texts += texts
            known = [[float(any(word in text for word in topic.split())) for topic in TOPICS] for text in texts]
            own = [[0.1 * (len(text) % 64 == place) for place in range(64)] for text in texts]
            rows = [{"index": n, "embedding": known[n] + own[n]} for n in range(len(texts))]
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"data": rows}).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.texts, server.status = [], 200
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("AGENTMEM_EMBEDDINGS_URL", f"http://127.0.0.1:{server.server_port}/v1")
    yield server
    server.shutdown()


def test_the_default_model_finds_other_words_and_still_knows_nothing_relevant(memory):
    for text in ("We use pnpm in the console.", "Payments is not released on Fridays.", "Ravi owns the storefront."):
        memory.remember(text)
    question = "which day of the week should I avoid shipping?"
    assert memory.search(question) == []
    memory.index(semantic=True)
    assert "Fridays" in Memory.open().search(question)[0].text
    assert memory.search("best sourdough recipe") == []
    assert memory.as_(user="ravi").search(question) == []


def test_without_its_model_search_uses_keywords_and_says_so(memory, tmp_path, monkeypatch, spawn):
    folder = shutil.copytree(embeddings.download(embeddings.DEFAULT_MODEL), tmp_path / "model")
    monkeypatch.setenv("AGENTMEM_EMBEDDINGS_MODEL", str(folder))
    memory.remember("The cache is warm")
    memory.index(semantic=True)
    shutil.rmtree(folder)
    result = spawn("search", "cache", "--json")
    assert (len(result.json), "keywords only" in result.err) == (1, True)


def test_vectors_are_cached_by_content_and_atoms_go_first(memory, write, endpoint):
    write("log.md", "".join(f"# {n}\n\nNote {n}\n\n" for n in range(40)))
    memory.remember("The invoice is due")
    memory.index(semantic=True)
    assert endpoint.texts.index("The invoice is due") < endpoint.texts.index("# 0\n\nNote 0")
    endpoint.texts.clear()
    (memory.root / "log.md").rename(memory.root / "moved.md")
    memory.index(rebuild=True)
    assert endpoint.texts == []


def test_a_new_note_is_found_by_meaning_and_a_deleted_one_is_not(memory, write, endpoint):
    memory.index(semantic=True)
    note = write("a.md", "The car is red")
    assert [hit.path for hit in memory.search("vehicle")] == ["a.md"]
    note.unlink()
    assert memory.search("vehicle") == []


def test_a_failing_endpoint_does_not_fail_the_search(memory, write, endpoint, caplog):
    write("a.md", "The car is red")
    memory.index(semantic=True)
    endpoint.status = 500
    assert len(memory.search("car")) == 1
    assert "keywords only" in caplog.text


def test_a_workspace_cannot_name_an_endpoint_or_turn_vectors_on(memory, write, endpoint, monkeypatch):
    monkeypatch.delenv("AGENTMEM_EMBEDDINGS_URL")
    write("agentmem.yaml", f"format: 1\nowner: asha\nembeddings:\n  url: http://127.0.0.1:{endpoint.server_port}\n")
    write("a.md", "The car is red")
    assert (len(Memory.open().search("car")), endpoint.texts) == (1, [])


def test_forgetting_erases_the_vector_and_embeds_nothing_again(memory, endpoint):
    def cached():
        return b"".join(file.read_bytes() for file in memory.workspace.cache.rglob("vectors-*"))

    memory.remember("The invoice goes out on Mondays.")
    atom = memory.remember("The car is parked in bay nine.")
    memory.index(semantic=True)
    vector = semantic.embedder(memory.workspace).embed(["The car is parked in bay nine."])[0].tobytes()
    assert cached().count(vector) == 2  # in the cache by content, and in the matrix
    endpoint.texts.clear()
    memory.forget(atom.id)
    assert vector not in cached()
    assert [hit.text for hit in memory.search("bill", kinds="atom")] == ["The invoice goes out on Mondays."]
    assert not [text for text in endpoint.texts if text.startswith("The invoice")]
