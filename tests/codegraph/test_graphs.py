import os
import shutil

import pytest

from agentmem_cli.codegraph import languages
from agentmem_cli.errors import NotFoundError, UsageError
from agentmem_cli.workspace.text import count_tokens


def names(entries):
    return [entry.symbol.name for entry in entries]


def test_adding_registers_the_repository_once_and_never_its_local_path(shop, cli):
    assert cli("code", "add", ".", "--json").json["symbols"] == 5
    cli("code", "add", shop.folder)
    [asset] = shop.memory.list(kinds="code")
    assert (asset.path, asset.fields["repository"]) == ("code/payments.md", "git.example.com/shop/payments")
    assert str(shop.folder) not in (shop.memory.root / asset.path).read_text()


def test_each_command_answers(shop, cli):
    cli("code", "add")
    assert cli("code", "search", "verifying", "tokens", "--json").json[0]["name"] == "verify_token"
    assert 'return token == "ok"' in cli("code", "show", "verify_token").out
    assert cli("code", "callers", "verify_token").out.split() == ["shop/views.py:5", "login"]
    assert cli("code", "callees", "shop/views.py:5").out.split() == ["shop/auth.py:1", "verify_token"]
    assert "tests/test_views.py:4" in cli("code", "impact", shop.folder / "shop/auth.py").out
    assert "def login(request)" in cli("code", "map").out
    assert "5 symbols in 5 files" in cli("code", "list").out
    assert shop.code.files("tests") == shop.code.files("**/test_*.py") == ["tests/test_views.py"]


def test_mistakes_get_one_line_that_says_what_to_do(shop, cli):
    assert "agentmem code add" in cli("code", "callers", "login").err
    assert cli("code", "add", "nowhere").code == 2
    cli("code", "add")
    assert "did you mean verify_token" in cli("code", "callers", "verify_tokens").err
    assert cli("code", "impact").code == cli("code", "impact", "--diff", "--base=--output=x").code == 2
    shop.save({f"many/m{number}.py": "def run(): ..." for number in range(9)})
    with pytest.raises(UsageError, match=r"9 definitions: name one, such as many/m0\.py:run"):
        shop.code.callers("run")


def test_a_query_parses_only_what_has_changed_and_never_sees_what_is_gone(shop, monkeypatch):
    shop.index({})
    parsed, parse = [], languages.parse
    monkeypatch.setattr(languages, "parse", lambda path, text: parsed.append(path) or parse(path, text))
    shop.save({"shop/api.py": "from .auth import verify_token\ndef api(): verify_token(1)"})
    (shop.folder / "shop/views.py").unlink()
    assert shop.callers("verify_token") == {"api"}
    assert parsed == ["shop/api.py"]


@pytest.mark.parametrize("in_git", [True, False])
def test_bad_files_are_skipped_with_a_reason_and_ignored_ones_are_not_read(repo, tmp_path, in_git):
    if not in_git:
        shutil.rmtree(repo.folder / ".git")
    (tmp_path / "outside.py").write_text("def outside(): ...")
    (repo.folder / "link.py").symlink_to(tmp_path / "outside.py")
    (repo.folder / "self.py").symlink_to("self.py")
    (repo.folder / "loop").symlink_to(".")
    info = repo.index(
        {
            ".gitignore": "build/\n",
            "build/made.py": "def made(): ...",
            "good.py": f"open({str(tmp_path / 'ran')!r}, 'w')\ndef good(): ...",
            "utf16.py": "def wide(): ...\r\n".encode("utf-16"),
            "latin.py": "# café\ndef latin(): ...".encode("latin-1"),
            "broken.py": "def (:",
            "binary.py": bytes(range(256)) * 4,
            "bundle.js": "var a=1;" * 1000,
            "huge.py": "a = 1\n" * 200_000,
            "deep.py": "a = " + "[\n" * 3000 + "]\n" * 3000,
        }
    )
    assert info.skipped == {
        "binary": ["binary.py"],
        "larger than 1 MiB": ["huge.py"],
        "minified": ["bundle.js"],
        "nested too deeply": ["deep.py"],
        "symbolic link": ["link.py", "self.py"],
        "syntax error": ["broken.py"],
    }
    assert (info.symbols, repo.code.files()) == (3, ["good.py", "latin.py", "utf16.py"])
    assert not (tmp_path / "ran").exists()


def test_a_damaged_or_deleted_cache_is_built_again(shop):
    shop.index({})
    [file] = (shop.memory.workspace.cache / "code").glob("*.db")
    file.write_bytes(b"not a database" * 100)
    assert shop.callers("verify_token") == {"login"}
    shutil.rmtree(file.parent)
    assert shop.callers("verify_token") == {"login"}


def test_impact_goes_to_a_depth_and_names_the_tests(shop):
    shop.index({})
    near, far = shop.code.impact("verify_token", depth=1), shop.code.impact("verify_token", depth=2)
    assert (names(near.reached), near.tests) == (["login"], [])
    assert (names(far.reached), names(far.tests)) == (["login", "dispatch"], ["test_login"])


def test_impact_of_a_diff_starts_from_the_lines_that_changed(shop, git):
    shop.index({})
    assert shop.code.impact(diff="HEAD").changed == []
    git(shop.folder, "switch", "-c", "work")
    file = shop.folder / "shop/auth.py"
    file.write_text(file.read_text().replace('"ok"', '"fine"'))
    assert [symbol.name for symbol in shop.code.impact(diff="HEAD").changed] == ["verify_token"]
    shop.commit()
    assert shop.code.impact(diff="HEAD").changed == []
    assert names(shop.code.impact(diff="main").tests) == ["test_login"]


@pytest.mark.parametrize("left", ["def hash_password(password):\n    return password[::-1]\n", None])
def test_impact_of_a_deletion_finds_who_still_calls_it_and_its_memories(shop, left):
    shop.index({})
    atom = shop.memory.remember("Mobile calls `verify_token` directly.")
    shop.save({"shop/auth.py": left}) if left else (shop.folder / "shop/auth.py").unlink()
    found = shop.code.impact(diff="HEAD")
    assert "verify_token" in [symbol.name for symbol in found.changed]
    assert (names(found.reached), found.memories) == (["login", "dispatch"], [atom])


def test_the_map_keeps_its_budget_and_starts_with_what_is_used_most(shop):
    users = {f"use{n}.py": f"from shop.auth import hash_password\ndef use{n}(): hash_password(1)" for n in range(30)}
    shop.index(users)
    assert shop.code.map(15) == "shop/auth.py\n  def hash_password(password)"
    assert all(count_tokens(shop.code.map(budget)) <= budget for budget in (1, 40, 200))
    assert "test_login" not in shop.code.map(5000)


def test_a_url_is_cloned_into_the_cache_and_fetched_on_refresh(shop, tmp_path, git, monkeypatch):
    monkeypatch.chdir(tmp_path)
    info = shop.code.add(shop.folder.as_uri(), "remote")
    assert info.folder.startswith(str(shop.memory.workspace.cache))
    shop.save({"shop/new.py": "def later(): ..."})
    shop.commit()
    assert shop.code.search("later") == []
    shop.code.refresh()
    assert [symbol.graph for symbol in shop.code.search("later")] == ["remote"]


def test_a_worktree_is_answered_from_its_own_files(shop, tmp_path, git, monkeypatch):
    shop.index({})
    git(shop.folder, "worktree", "add", tmp_path / "branch")
    (tmp_path / "branch/extra.py").write_text("def only_here(): ...")
    assert shop.code.search("only_here") == []
    monkeypatch.chdir(tmp_path / "branch")
    assert [symbol.path for symbol in shop.code.search("only_here")] == ["extra.py"]


def test_a_registration_alone_reads_no_folder_and_fetches_nothing(shop, write, tmp_path):
    private = tmp_path / "private"
    private.mkdir()
    (private / "keys.py").write_text("def keys(): ...")
    for name, fields in {
        "by-path": f"repository: {private}",
        "by-url": f"repository: {shop.folder.as_uri()}\nurl: {shop.folder.as_uri()}",
        "by-escape": f"repository: git.example.com/shop/payments\nfolder: {os.path.relpath(private)}",
    }.items():
        write(f"code/{name}.md", f"---\n{fields}\n---\n")
    shop.index({})
    assert [info.name for info in shop.code.refresh() if info.folder] == ["payments"]
    assert shop.code.search("keys") == []


def test_a_registration_from_elsewhere_works_once_the_user_adds_a_clone(shop, write):
    write("code/theirs.md", "---\nrepository: git.example.com/shop/payments\n---\n")
    with pytest.raises(NotFoundError, match=r"your clone of git\.example\.com/shop/payments"):
        shop.code.search("login")
    assert shop.index({}).name == "theirs"


def test_a_named_agent_has_the_graph_only_once_equipped(shop):
    shop.index({})
    agent = shop.memory.as_(agent="reviewer")
    assert agent.code.list() == []
    for graph in (None, "payments"):
        with pytest.raises(NotFoundError):
            agent.code.show("login", graph=graph)
    loadout = shop.memory.equip("reviewer", "code/payments.md")
    assert [source.symbol.name for source in agent.code.show("login")] == ["login"]
    assert "def verify_token(token)" in loadout.text


def test_a_secret_in_the_source_is_neither_shown_nor_cached(repo):
    token = "ghp_" + "a1B2" * 9
    repo.index({"settings.py": f'TOKEN = "{token}"\ndef connect(key="{token}"): ...'})
    assert token not in f"{repo.code.show('settings.py')}{repo.code.search('token')}{repo.code.map()}"
    assert not any(token.encode() in file.read_bytes() for file in (repo.memory.workspace.cache / "code").iterdir())


@pytest.mark.parametrize(
    "files",
    [
        {
            "__init__.py": "",
            "ledger.py": "def post(): pass",
            "refunds.py": "from pkg.sub.ledger import post\ndef refund(): post()",
        },
        {"ledger.py": "def post(): pass", "refunds.py": "from pkg.sub import ledger\ndef refund(): ledger.post()"},
        {
            "ledger.go": "package sub\nfunc post() {}",
            "x/r.go": 'package x\nimport "example.com/pkg/sub"\nfunc refund() { sub.post() }',
        },
        {
            "Ledger.java": "package pkg.sub; public class Ledger { public static void post() {} }",
            "x/R.java": "package pkg.sub.x; import pkg.sub.Ledger; class R { void refund() { Ledger.post(); } }",
        },
    ],
)
def test_imports_that_start_above_the_added_folder_are_resolved(repo, files):
    repo.save({f"pkg/sub/{name}": text for name, text in files.items()})
    repo.code.add(repo.folder / "pkg/sub")
    assert [label.rpartition(".")[2] for label in repo.callers("post")] == ["refund"]
