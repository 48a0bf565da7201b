import pytest

from agentmem_cli import AgentmemError, Memory
from agentmem_cli.workspace import registry
from agentmem_cli.workspace.projects import normal_remote, project_of

KIT = {
    "MEMORY.md": "# Memory\r\n\r\n## People\r\n- Ravi owns the storefront.",
    ".gitignore": "drafts/\nmemory/sessions\n",
    "memory/2026-02-03.md": "---\ntags: [ops]\nstatus: planning\n---\n# Daily Log — 2026-02-03\n\n"
    "## Decisions Made #decision\nMoved the storefront to blue-green.\n\n## Tag Reference\n- #win #x storefront\n",
    "memory/procedures/deploy.md": "# Procedure: Deploy\n*Status: DEPRECATED*\n\n## Steps\nPush the storefront.\n",
    "memory/procedures/_TEMPLATE.md": "# Procedure: [storefront]\n",
    "memory/daily-template-v2.md": "---\ntitle: [Name]\ndate: YYYY-MM-DD\n---\nstorefront\n",
    "memory/context-snapshot.md": "# Context Snapshot\n*Last updated: [YYYY-MM-DD]*\n## Focus\n[What are you on?]\n",
    "memory/heartbeat-state.json": "{}",
    "memory/empty.md": "",
    "drafts/idea.md": "storefront",
}


def test_a_kit_workspace_is_adopted_unchanged(tmp_path):
    root = tmp_path / "kit"
    for path, text in KIT.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())
    memory = Memory.init(root, user="asha")
    memory.index()
    assert {hit.path for hit in memory.search("storefront")} == {"MEMORY.md", "memory/2026-02-03.md"}
    assert memory.show("2026-02-03").tags == ["ops", "decision"]
    assert memory.show("deploy").status == "deprecated"
    assert "What are you on" not in memory.wake()
    assert {path: (root / path).read_bytes().decode() for path in KIT} == KIT


def test_the_workspace_is_found_in_order(memory, tmp_path, project, monkeypatch):
    repository, other, registered = project(), Memory.init(tmp_path / "other"), Memory.init(tmp_path / "registered")
    assert Memory.open(cwd=repository).root == memory.root
    registry.register(registered.root, project_of(repository))
    assert Memory.open(cwd=repository).root == registered.root
    nested = Memory.init(repository / "notes")
    assert Memory.open(cwd=nested.root / "memory").root == nested.root
    monkeypatch.setenv("AGENTMEM_WORKSPACE", str(other.root))
    assert Memory.open(cwd=nested.root).root == other.root
    assert Memory.open(memory.root).root == memory.root


def test_without_a_workspace_the_error_says_what_to_do(cli):
    result = cli("search", "x")
    advice = "run `agentmem connect CLIENT` in a project, or `agentmem init`"
    assert (result.code, result.err) == (1, f"agentmem: there is no workspace yet: {advice}\n")


def test_the_owner_is_named_after_gits_address_and_is_not_changed_silently(git, home, cli):
    git(home, "config", "--global", "user.email", "123+Ravi.K@example.com")
    assert Memory.init().user == "ravi-k"
    assert "already ravi-k's" in cli("init", "--user", "asha").err


def test_a_newer_format_is_refused(memory, write):
    write("agentmem.yaml", "format: 2\nowner: asha\n")
    with pytest.raises(AgentmemError, match="upgrade agentmem"):
        Memory.open()


@pytest.mark.parametrize("remote", ["git@git.example.com:shop/{name}.git", None])
def test_a_worktree_and_a_subfolder_are_the_same_project_and_a_namesake_is_not(project, git, tmp_path, remote):
    main = project("api", remote)
    git(main, "commit", "--allow-empty", "-m", "start")
    git(main, "worktree", "add", tmp_path / "feature")
    (main / "src").mkdir()
    assert project_of(main) == project_of(main / "src") == project_of(tmp_path / "feature")
    assert project_of(main) != project_of(project("fork/api", remote))


@pytest.mark.parametrize(
    "url",
    [
        "git@Git.example.com:shop/api.git",
        "https://u:pw@git.example.com/shop/api/",
        "ssh://git@git.example.com:22/shop/api",
    ],
)
def test_clones_agree_on_the_project(url):
    assert normal_remote(url) == "git.example.com/shop/api"


def test_recall_in_a_project_sees_that_project_and_what_has_none(memory, project):
    web, api = (Memory.open(cwd=project(name)) for name in ("web", "api"))
    for where, tool in ((web, "pnpm"), (api, "npm"), (memory, "anything")):
        where.remember(f"Install with {tool}")
        where.log(f"Install ran with {tool}")

    def tools(hits):
        return sorted(hit.text.split("\n")[0].split()[-1] for hit in hits)

    assert tools(web.search("install")) == ["anything", "anything", "pnpm", "pnpm"]
    assert len(web.search("install", all_projects=True)) == len(memory.search("install")) == 6
    assert "with npm" not in web.wake()
    assert "with pnpm" in web.wake()
    assert Memory.open(cwd=memory.root).project == ""


def test_ignored_files_and_links_are_not_memory(memory, write, tmp_path):
    write(".agentmemignore", "secret-*.md\n!secret-kept.md\n")
    write("notes/.gitignore", "/scratch/\n\\\n")
    for path in (
        "secret-a.md",
        "secret-kept.md",
        "notes/scratch/a.md",
        "notes/b.md",
        ".hidden/a.md",
        "node_modules/a.md",
    ):
        write(path, "marmalade")
    (tmp_path / "outside.md").write_text("marmalade")
    (memory.root / "link.md").symlink_to(tmp_path / "outside.md")
    (memory.root / "loop").symlink_to(memory.root)
    assert {hit.path for hit in memory.search("marmalade")} == {"secret-kept.md", "notes/b.md"}


@pytest.mark.parametrize(
    "arguments",
    [
        ("show", "../outside.md"),
        ("edit", "../outside.md", "--text", "x"),
        ("new", "procedure", "../../outside"),
        ("equip", "../outside", "kind:atom"),
        ("--agent", "../outside", "log", "x"),
        ("remember", "through a linked folder"),
    ],
)
def test_no_name_leads_outside_the_workspace(memory, cli, home, arguments):
    (home / "outside.md").write_text("mine")
    (home / "elsewhere").mkdir()
    (memory.root / "memory/atoms").symlink_to(home / "elsewhere")
    result = cli(*arguments)
    assert (result.code > 0, result.out, result.err.count("\n")) == (True, "", 1)
    assert ((home / "outside.md").read_text(), list((home / "elsewhere").iterdir())) == ("mine", [])


def test_outside_a_repository_hooks_and_commands_use_the_connected_workspace(memory, cli, home, monkeypatch):
    notes = Memory.init(home / "notes")
    (home / "thesis/chapters").mkdir(parents=True)
    monkeypatch.chdir(home / "thesis")
    assert cli("connect", "claude-code", "-w", notes.root).code == 0
    for folder in (home / "thesis", home / "thesis/chapters"):
        assert Memory.open(cwd=folder).root == registry.find_workspace(folder, registered_only=True) == notes.root
    assert (Memory.open(cwd=home).root, registry.find_workspace(home, registered_only=True)) == (memory.root, None)


def test_connecting_the_home_folder_does_not_connect_all_below_it(memory, home):
    registry.register(memory.root, registry.project_key(home))
    (home / "letters").mkdir()
    assert registry.find_workspace(home, registered_only=True) == memory.root
    assert registry.find_workspace(home / "letters", registered_only=True) is None
