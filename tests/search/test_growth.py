"""What a change costs is counted here in files read and files looked at. benchmarks/growth.py times it."""

import gc
import os
import random
import shutil
import subprocess
import sys

import pytest

from agentmem_cli import Memory
from agentmem_cli.index import catalog_update, engines, listing
from agentmem_cli.index.watcher import Watcher
from agentmem_cli.workspace import ledger, scan


def texts(memory, query="port"):
    return sorted(hit.text for hit in memory.search(query))


def cached_bytes(memory):
    return b"".join(file.read_bytes() for file in memory.workspace.cache.rglob("*") if file.is_file()).lower()


@pytest.fixture
def engine():
    """Most of this does not depend on the keyword engine."""


@pytest.fixture(params=engines.NAMES)
def each_engine(request, monkeypatch):
    monkeypatch.setenv("AGENTMEM_ENGINE", request.param)
    return request.param


@pytest.fixture
def files_read(monkeypatch):
    paths, read_asset = [], catalog_update.read_asset

    def recording(workspace, path, forgotten):
        paths.append(path)
        return read_asset(workspace, path, forgotten)

    monkeypatch.setattr(catalog_update, "read_asset", recording)
    return paths


@pytest.fixture
def full_scans(monkeypatch):
    roots, real_scan = [], scan.scan

    def recording(root, only=None):
        if only is None:
            roots.append(root)
        return real_scan(root, only)

    monkeypatch.setattr(scan, "scan", recording)
    return roots


@pytest.fixture
def watched(memory, write, monkeypatch):
    """A memory that has been in use for long enough to watch its files."""
    monkeypatch.setattr(listing, "FILES_WORTH_WATCHING", 1)
    write("notes/a.md", "Port 1111")
    for _ in range(listing.SCANS_BEFORE_WATCHING + 1):
        assert texts(memory) == ["Port 1111"]
    return memory


def test_forgetting_reads_no_other_file_again_and_keeps_the_engine(each_engine, memory, write, files_read):
    for number in range(30):
        write(f"notes/{number}.md", f"Port {number}")
    atom = memory.remember("The staging vault is called quokkazebra.")
    memory.index()
    folders = list(memory.workspace.cache.glob(f"index/{each_engine}-*"))
    assert folders
    files_read.clear()
    memory.forget(atom.id)
    assert texts(Memory.open(), "quokkazebra") == []
    assert not [path for path in files_read if path.startswith("notes/")]
    assert list(memory.workspace.cache.glob(f"index/{each_engine}-*")) == folders


def test_forgotten_words_leave_the_caches_files_and_so_do_those_of_earlier_versions(each_engine, memory, write):
    write("notes/other.md", "Port 1111")
    atom = memory.remember("The staging vault is called wombatlynx.")
    assert texts(memory, "wombatlynx")
    memory.edit(atom.id, "The staging vault is called quokkazebra.")
    assert texts(memory, "quokkazebra")
    assert b"quokkazebra" in cached_bytes(memory)
    memory.forget(atom.id)
    assert b"quokkazebra" not in cached_bytes(memory)
    assert b"wombatlynx" not in cached_bytes(memory)
    assert memory.suggest("quokkazebro") == ""


def test_no_word_of_a_removed_file_is_left_behind_in_a_catalog_that_has_seen_many_changes(memory, write):
    rng, words = random.Random(1), {}
    for _ in range(4):
        for _ in range(150):
            word = "".join(rng.choices("bcdfghjkmpqvxz", k=12))
            words[word] = write(f"notes/{word}.md", f"#{word} " + "port " * rng.randint(1, 60))
        memory.index()
        gone = rng.sample(sorted(words), 60)
        for word in gone:
            words.pop(word).unlink()
        memory.forget(memory.remember(f"Port {rng.random()} is closed.").id)
        left = cached_bytes(memory)
        assert [word for word in gone if word.encode() in left] == []


def test_a_line_forgotten_in_another_clone_is_masked_and_comes_back_with_a_revert(memory, write, files_read):
    write("notes/a.md", "Port 1111\nPort quokkazebra")
    write("notes/b.md", "Port 3333")
    memory.index()
    files_read.clear()
    pulled = write(ledger.path_of(ledger.FORGOTTEN, "x"), ledger.fingerprint("port  QUOKKAZEBRA"))
    assert texts(memory) == ["Port 1111\n[forgotten]", "Port 3333"]
    assert b"quokkazebra" not in cached_bytes(memory)
    pulled.unlink()
    assert texts(memory) == ["Port 1111\nPort quokkazebra", "Port 3333"]
    assert set(files_read) == {"notes/a.md"}


def test_within_one_look_a_write_is_read_back_without_another_scan(memory, write, full_scans, monkeypatch):
    write("a.md", "Port 1111")
    with memory.one_look():
        memory.remember("Port 2222")
        assert texts(memory) == ["Port 1111", "Port 2222"]
    assert len(full_scans) == 1
    with monkeypatch.context() as patched:
        patched.delattr(catalog_update, "update")  # the next process finds the catalog current
        assert texts(Memory.open()) == ["Port 1111", "Port 2222"]
    write("b.md", "Port 3333")
    assert len(texts(memory)) == 3


def test_a_renamed_folder_is_noticed_though_its_files_are_untouched(memory, write):
    write("old/a.md", "Port 1111")
    memory.index()
    (memory.root / "old").rename(memory.root / "new")
    assert [hit.path for hit in memory.search("port")] == ["new/a.md"]


def test_a_process_that_stays_up_sees_each_hand_edit_at_once_without_a_scan(watched, write, full_scans):
    for number in range(10):
        write("notes/a.md", f"Port {number}")
        assert texts(watched) == [f"Port {number}"]
    write("notes/.a.md.swp", "Port 2222").replace(watched.root / "notes/a.md")  # as an editor saves
    write("notes/b.md", "Port 3333")
    assert texts(watched) == ["Port 2222", "Port 3333"]
    (watched.root / "notes/a.md").unlink()
    (watched.root / "notes/b.md").rename(watched.root / "c.md")
    assert [hit.path for hit in watched.search("port")] == ["c.md"]
    assert full_scans == []
    assert not list(watched.root.rglob(".agentmem-watch-*"))


def test_a_watching_process_follows_folders_and_ignore_files(watched, write, tmp_path):
    (tmp_path / "outside/deep").mkdir(parents=True)
    (tmp_path / "outside/deep/b.md").write_text("Port 2222")
    shutil.move(tmp_path / "outside", watched.root / "inside")
    assert texts(watched) == ["Port 1111", "Port 2222"]
    write("inside/deep/b.md", "Port 3333")
    assert texts(watched) == ["Port 1111", "Port 3333"]
    write(".agentmemignore", "notes/\n")
    assert texts(watched) == ["Port 3333"]
    write("notes/c.md", "Port 4444")
    write("node_modules/d.md", "Port 5555")
    os.symlink(watched.root / "notes/a.md", watched.root / "link.md")
    assert texts(watched) == ["Port 3333"]
    shutil.move(watched.root / "inside", tmp_path / "outside")
    assert texts(watched) == []


def test_a_watching_process_follows_a_skills_access_to_its_other_pages(watched, write):
    write("skills/deploy/SKILL.md", "---\nname: deploy\n---\nDeploy.")
    write("skills/deploy/ports.md", "Port 2222")
    assert texts(watched) == ["Port 1111", "Port 2222"]
    write("skills/deploy/SKILL.md", "---\nname: deploy\nowner: ravi\n---\nDeploy.")
    assert texts(watched) == ["Port 1111"]


def test_a_watching_process_and_others_share_one_catalog(watched, write):
    write("notes/b.md", "Port 2222")
    subprocess.run([sys.executable, "-m", "agentmem_cli", "index", "--rebuild"], check=True, capture_output=True)
    write("notes/a.md", "Port 3333")
    assert texts(watched) == ["Port 2222", "Port 3333"]
    (watched.root / "notes/b.md").unlink()
    assert texts(watched) == texts(Memory.open()) == ["Port 3333"]
    shutil.rmtree(watched.workspace.cache)
    assert texts(watched) == ["Port 3333"]


def test_a_memory_that_is_no_longer_used_stops_watching(watched, write):
    other = Memory.open()
    for _ in range(listing.SCANS_BEFORE_WATCHING + 1):
        other.search("port")
    observer = other._handle.index._lister._watcher._observer
    del other
    gc.collect()
    write("notes/a.md", "Port 2222")
    observer.join(10)
    assert not observer.is_alive()
    assert texts(watched) == ["Port 2222"]


@pytest.mark.parametrize("reason", ["turned off", "no events"])
def test_without_a_watcher_every_search_scans(memory, write, monkeypatch, full_scans, reason):
    monkeypatch.setattr(listing, "FILES_WORTH_WATCHING", 1)
    if reason == "turned off":
        monkeypatch.setenv("AGENTMEM_WATCH", "off")
    else:
        monkeypatch.setattr("agentmem_cli.index.watcher.SYNC_SECONDS", 0.01)
        monkeypatch.setattr(Watcher, "on_any_event", lambda *_: None)
    memory = Memory.open()
    for number in range(8):
        write("a.md", f"Port {number}")
        assert texts(memory) == [f"Port {number}"]
    assert len(full_scans) >= 8


WORDS = " ".join(f"w{number}" for number in range(20_000))


@pytest.mark.parametrize(
    "text",
    [
        f"# {WORDS}\n",
        f"---\ndescription: {WORDS}\n---\n" + "## Part\n\nSome words.\n\n" * 100,
        f"---\nevidence: {WORDS}\nsources: [{', '.join(f'{number}.md' for number in range(100))}]\n---\nA fact.",
    ],
    ids=["heading", "description", "evidence"],
)
def test_a_long_field_is_not_stored_again_for_each_passage_or_link(memory, write, text):
    write("long.md", text)
    memory.index()
    stored = sum(file.stat().st_size for file in memory.workspace.cache.glob("index/catalog.db*"))
    assert stored < 30 * len(text)
