"""A project's own instructions and docs are searched where they lie."""

import json
import shutil

import pytest

from agentmem_cli import Memory
from agentmem_cli.capture import project_documents
from agentmem_cli.workspace import git as our_git
from tests.capture.test_notes import save

RELEASING = "# Releasing\n\nBump the version, tag the commit, and push the tag. The pipeline publishes the wheel.\n"


@pytest.fixture
def shop(memory, project, cli, git, monkeypatch):
    monkeypatch.chdir(folder := project())
    save(folder / "docs/release.md", RELEASING)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    assert "cover 1 document: docs/ (1)" in cli("connect", "claude-code").err
    return folder


def paths(query, folder=None, **options):
    return [hit.path for hit in Memory.open(cwd=folder).search(query, **options)]


def test_a_document_comes_before_chat_about_the_same_thing(shop, cli, chat, memory):
    talk = "The release job failed again while building wheels, so I restarted the release and watched its log."
    turns = ["How do we release this?", "I will release it.", *[talk] * 50]
    cli("import", *(chat(f"chat-{number}", *turns) for number in range(3)))
    save(shop / "docs/release.md", RELEASING + "Then wait for each of the mirrors to catch up. " * 2)
    first = cli("search", "How do we release?", "--json").json[0]
    assert (first["path"], first["kind"], first["line"]) == (str(shop / "docs/release.md"), "document", 1)
    assert "push the tag" in cli("show", f"{first['path']}:1").out
    assert not [file for file in memory.root.rglob("*.md") if "push the tag" in file.read_text()]


def test_each_kind_of_file_is_found_and_nothing_else(shop, git):
    wanted = ["CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "README.rst", "CONTRIBUTING.md", "api/AGENTS.md"]
    wanted += [".claude/rules/api/v2/paging.md", "web/.cursor/rules/ts.mdc", ".cursorrules", "doc/deep/er.mdx"]
    wanted += [".github/copilot-instructions.md", ".github/instructions/go.instructions.md"]
    wanted += [".claude/skills/ship/SKILL.md", "team/style.txt", "team/more.md"]
    wanted += ["docs/a.txt", "docs/vendor/stripe.md", "pkg/a/README.md", "pkg/a/docs/x.md"]
    others = [
        "docs/requirements.txt",
        "vendor/x/docs/y.md",
        "src/notes.md",
        "CHANGELOG.md",
        "vendor/x/AGENTS.md",
        "docs/_build/page.md",
        ".agentmem/memory/a.md",
    ]
    others += [".claude/skills/ours/SKILL.md", ".claude/skills/ours/.agentmem-export", "team/in-code.md"]
    for name in wanted + others:
        save(shop / name, f"The willow of {name}.")
    save(shop / "CLAUDE.md", "The willow. See @team/style.txt, ask @asha, and not `@team/in-code.md`.")
    save(shop / "team/style.txt", "The willow.\n@more.md\n@../CLAUDE.md")
    save(shop / ".gitignore", "CLAUDE.local.md\n_build/\n")
    git(shop, "add", "api", "web", "vendor", "src", "pkg", ".agentmem")
    assert sorted(paths("willow", limit=50)) == sorted(str(shop / name) for name in wanted)
    counted = {path for paths in project_documents.find(shop).left_out.values() for path in paths}
    assert counted >= {"docs/requirements.txt", "vendor/x/docs/y.md", "vendor/x/AGENTS.md", "src/notes.md"}
    assert counted.isdisjoint(wanted)


def test_what_is_left_out_is_counted_with_the_reason(shop, cli, tmp_path, monkeypatch):
    outside = save(tmp_path / "diary.md", "The willow.")
    (shop / "docs/diary.md").symlink_to(outside)
    (shop / "docs/env.md").symlink_to(save(shop / ".env", "WILLOW=1"))
    save(shop / "AGENTS.md", f"@{outside} @.env @docs/gone.md")
    (shop / "CLAUDE.md").symlink_to("AGENTS.md")
    save(shop / "docs/manual.pdf", "%PDF")
    monkeypatch.setattr(project_documents, "MOST_DOCUMENTS", 1)
    said = cli("connect", "claude-code", "--docs").err
    assert "cover 1 document: AGENTS.md" in said
    for reason in ("2 files, outside", "2 files, not markdown", "1 file, named with @", "wiki add", "past the first"):
        assert reason in said
    assert paths("willow") == []


def test_a_search_sees_the_files_as_they_are_now(shop):
    save(shop / "docs/release.md", "Ship with the heron script.")
    assert (len(paths("heron")), paths("wheel")) == (1, [])
    (shop / "docs/ops/new").mkdir(parents=True)
    assert paths("egret") == []
    save(shop / "docs/ops/new/jobs.md", "The egret job runs hourly.")
    save(shop / "AGENTS.md", "@later.md and @notes/later.md")
    assert len(paths("egret")) == 1
    save(shop / "notes/later.md", "Mind the stork.")
    assert len(paths("stork")) == 1
    shutil.rmtree(shop / "docs")
    assert paths("heron egret") == []


def test_an_unchanged_project_is_searched_without_running_git(shop, monkeypatch):
    assert paths("wheel")
    monkeypatch.setattr(our_git.subprocess, "run", lambda *_, **__: pytest.fail("git was run"))
    assert paths("wheel")


def test_each_worktree_searches_its_own_and_another_project_none(shop, git, project, tmp_path):
    git(shop, "worktree", "add", other := tmp_path / "refunds")
    save(other / "docs/release.md", "The wheel is built by hand on this branch.")
    assert paths("wheel", other) == [str(other / "docs/release.md")]
    assert paths("wheel") == paths("wheel", tmp_path) == [str(shop / "docs/release.md")]
    billing = project("billing")
    assert (paths("wheel", billing), len(paths("wheel", billing, all_projects=True))) == ([], 1)
    git(shop, "remote", "set-url", "origin", "https://git.example.com/acme/payments")
    assert paths("wheel") == [str(shop / "docs/release.md")]


def test_documents_are_never_given_unasked(shop, spawn, cli):
    save(
        shop / "CLAUDE.md", "---\npinned: true\nkind: atom\nguard: deny\n---\nPublish the wheel with the heron script."
    )
    assert len(paths("publish the wheel")) == 2
    for name in ("SessionStart", "UserPromptSubmit"):
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(shop), "prompt": "publish the wheel"}
        assert "wheel" not in spawn("hook", "claude-code", stdin=json.dumps(event)).out
    assert "wheel" not in cli("list", "--json").out
    assert len(cli("list", "--kind", "document", "--json").json) == 2


def test_every_agent_of_the_owner_finds_them_and_no_other_user(shop):
    assert Memory.open(agent="scout").search("wheel")
    assert not Memory.open(user="ravi").search("wheel")


@pytest.mark.parametrize("command", ["retire", "forget", "approve", "restore"])
def test_a_document_cannot_be_changed(shop, cli, command):
    assert cli(command, shop / "docs/release.md", "--yes").code == 1
    assert (shop / "docs/release.md").read_text() == RELEASING


def test_a_block_that_came_from_memory_is_not_found_twice(shop):
    save(shop / "AGENTS.md", "<!-- agentmem:begin team -->\nThe heron.\n<!-- agentmem:end team -->\n\nThe egret.\n")
    [hit] = Memory.open().search("heron egret")
    assert (hit.text, hit.line) == ("The egret.", 5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_are_read_as_people_save_them(shop, encoding):
    (shop / "CLAUDE.md").write_bytes("@team/café.md\r\n".encode(encoding))
    save(shop / "team/café.md", "").write_bytes("# Café\r\n\r\nThe egret.\r\n".encode(encoding))
    assert [hit.text for hit in Memory.open().search("egret")] == ["# Café\n\nThe egret."]


def test_declining_lasts(shop, cli):
    cli("connect", "claude-code", "--no-docs")
    cli("connect", "codex")
    assert paths("wheel") == []
    cli("connect", "codex", "--docs")
    assert paths("wheel")
