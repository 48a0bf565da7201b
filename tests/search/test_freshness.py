import shutil
import threading

import pytest

from agentmem_cli import Memory
from agentmem_cli.index.caches import Index
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope
from agentmem_cli.search.searcher import Options, Searcher
from agentmem_cli.workspace.files import locked


def texts(memory, query="port", **options):
    return sorted(hit.text for hit in memory.search(query, **options))


def test_hand_edits_and_deletions_are_noticed(memory, write):
    file = write("a.md", "Port 1111")
    assert texts(memory) == ["Port 1111"]
    write("a.md", "Port 2222")
    assert texts(memory) == ["Port 2222"]
    file.unlink()
    assert texts(memory) == []


def test_a_hit_names_its_lines(memory, write):
    write("a.md", "---\r\ntags: [x]\r\n---\r\n# One\r\n\r\nfirst\r\n\r\n# Two\r\nthe port\r\n".encode("utf-16"))
    [hit] = memory.search("port")
    assert (hit.line, hit.end_line, hit.text) == (8, 9, "# Two\nthe port")


def test_conflict_markers_are_never_recalled(memory, write):
    write("MEMORY.md", "<<<<<<< HEAD\nPort 1\n=======\nPort 2\n>>>>>>> theirs\n")
    assert texts(memory) == ["Port 1", "Port 2"]
    assert "Port 1\n***\nPort 2" in memory.wake()
    assert memory.problems() == ["MEMORY.md:1: a merge is unfinished here: keep one side"]


@pytest.mark.parametrize("damage", ["catalog.db", "*-*/*", "*.json", "everything"])
def test_a_damaged_cache_heals(memory, write, spawn, damage):
    write("a.md", "Port 1111")
    spawn("index")
    files = list((memory.workspace.cache / "index").glob(damage))
    assert files or damage == "everything"
    for file in files:
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 3])
    if damage == "everything":
        shutil.rmtree(memory.workspace.cache)
    assert texts(Memory.open()) == ["Port 1111"]


def test_a_reader_does_not_wait_for_a_writer_and_shows_nothing_outdated(memory, write):
    write("a.md", "Port 1111")
    changed = write("b.md", "Port 2222")
    memory.index()
    changed.unlink()
    found = []
    with locked(memory.workspace.cache / "index.lock"), locked(memory.workspace.lock_path):
        reader = threading.Thread(target=lambda: found.extend(texts(Memory.open())), daemon=True)
        reader.start()
        reader.join(60)
        assert found == ["Port 1111"]


def test_a_view_survives_the_index_being_thrown_away_under_it(memory, write):
    write("a.md", "Port 1111")
    handle, attempts = WorkspaceHandle(Index(memory.workspace), "asha"), []

    def search(view):
        if not attempts:
            attempts.append(Index(memory.workspace).discard())
        return Searcher(view, Options(Scope())).search("port")

    assert [hit.text for hit in handle.read(search)] == ["Port 1111"]


def test_a_time_cap_answers_from_what_is_indexed_and_later_searches_catch_up(memory, write):
    for number in range(5):
        write(f"{number}.md", f"Port {number}")
    assert len(texts(memory, timeout=0)) == 1
    assert len(texts(memory)) == 5


def test_a_file_past_the_limit_is_reported_and_stops_nothing(memory, write):
    write("huge.md", "port " * 2_000_000)
    write("a.md", "Port 1111")
    assert texts(memory) == ["Port 1111"]
    assert memory.problems() == ["huge.md:1: larger than 8 MiB: split it, or list it in .agentmemignore"]
