import shutil
from datetime import date, timedelta

import pytest


def reasons(repo):
    return {entry.asset.name: [reason.text for reason in entry.reasons] for entry in repo.code.stale()}


def days_ago(days):
    return str(date.today() - timedelta(days))


def edit(repo, path, old, new):
    file = repo.folder / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture
def old(shop, write):
    """Save a memory from before today, which agentmem has never seen beside its code."""

    def old(name, text, folder="atoms", day="2025-02-01", more=""):
        write(f"memory/{folder}/{name}.md", f"---\ndate: {day}\nproject: {shop.memory.project}\n{more}---\n{text}\n")

    return old


@pytest.mark.parametrize("has_graph", [True, False])
def test_a_file_has_the_memories_that_name_it_however_they_spell_it(shop, old, has_graph):
    if has_graph:
        shop.index({})
    about = [
        "Mobile still depends on the old auth module.",
        "Leave shop/auth.py alone.",
        "See auth.py:12, it is odd.",
        "verify_token must stay constant-time.",
        "Call `shop.auth.hash_password` once.",
        "Nothing imports shop.auth lazily.",
        "Everything in shop/ is typed.",
        "The flaky one is shop/auth.py::verify_token.",
    ]
    others = ["The auth service has a token limit.", "`login` is slow.", "See https://example.com/shop/auth.py today."]
    for number, text in enumerate(about + others):
        old(f"m{number}", text)
    assert {asset.text.strip() for asset in shop.code.attached(shop.folder / "shop/auth.py")} == set(about)


def test_a_name_that_could_be_many_files_is_attached_to_none(shop):
    shop.save({"a/utils.py": "", "b/utils.py": ""})
    shop.memory.remember("utils.py is a mess.")
    exact = shop.memory.remember("a/utils.py is frozen.")
    assert shop.code.attached("a/utils.py") == [exact]


def test_only_current_memories_that_the_viewer_may_read_are_attached(shop, tmp_path):
    shop.memory.as_(project="git.example.com/shop/other").remember("shop/auth.py is another project's.")
    shop.memory.retire(shop.memory.remember("shop/auth.py was slow.").id)
    hidden = shop.memory.as_(agent="scout").remember("shop/auth.py has a trap.")
    assert shop.code.attached("shop/auth.py") == [hidden]
    assert shop.memory.as_(agent="default").code.attached("shop/auth.py") == []
    assert shop.code.attached(tmp_path / "shop/auth.py") == []


def test_impact_lists_the_memories_of_what_it_reaches(shop, cli):
    shop.index({})
    reached = shop.memory.remember("Mobile pins the signature of `dispatch`.")
    module = shop.memory.remember("Mobile still depends on the old auth module.")
    shop.memory.remember("hash_password is deliberately slow.")
    assert shop.code.impact("verify_token").memories == [module, reached]
    assert shop.code.impact("verify_token", depth=1).memories == [module]
    assert "old auth module" in cli("code", "impact", "verify_token").out


@pytest.mark.parametrize("has_graph", [True, False])
def test_git_tells_what_has_changed_or_gone_since_a_memory_was_written(shop, old, has_graph):
    old("changed", "verify_token compares in constant time.")
    old("neighbour", "hash_password in shop/auth.py is slow on purpose.")
    old("file", "shop/auth.py is frozen.")
    old("gone-file", "Routes live in shop/routes.py.")
    old("gone-symbol", "Only `login` may set the cookie.")
    old("never", "We do not use requests.get or vendor/x.py.")
    old("later", "verify_token takes 'fine' now.", day="2025-04-01")
    edit(shop, "shop/auth.py", '"ok"', '"fine"')
    edit(shop, "shop/views.py", "def login", "def sign_in")
    (shop.folder / "shop/routes.py").unlink()
    shop.commit("2025-03-01")
    if has_graph:
        shop.index({})
    before = {file: file.read_bytes() for file in shop.memory.root.rglob("*.md")}
    assert reasons(shop) == {
        "changed": ["verify_token in shop/auth.py has changed"],
        "file": ["shop/auth.py has changed"],
        "gone-file": ["shop/routes.py is gone"],
        "gone-symbol": ["login is gone from shop/views.py"],
    }
    assert before == {file: file.read_bytes() for file in shop.memory.root.rglob("*.md")}


def test_moving_reformatting_or_a_half_made_edit_makes_nothing_stale(shop, old):
    old("moved", "hash_password is slow on purpose.")
    old("kept", "verify_token compares in constant time.")
    shop.save({"shop/auth.py": 'def verify_token( token ):\n\n  return token=="ok"'})
    shop.save({"shop/hashing.py": "def hash_password(password):\n    return password[::-1]\n"})
    assert reasons(shop) == {}
    shop.save({"shop/auth.py": "def verify_token(:"})
    assert reasons(shop) == {}


def test_a_memory_about_uncommitted_work_is_not_stale_when_that_is_committed(shop):
    edit(shop, "shop/auth.py", '"ok"', '"fine"')
    atom = shop.memory.remember("verify_token takes 'fine' now.")
    assert reasons(shop) == {}
    shop.commit()
    (shop.folder / "shop/auth.py").touch()
    shutil.rmtree(shop.memory.workspace.cache)
    assert reasons(shop) == {}
    edit(shop, "shop/auth.py", '"fine"', '"good"')
    assert list(reasons(shop)) == [atom.name]


def test_recall_labels_a_stale_memory_until_it_is_confirmed_or_reworded(shop, old, cli):
    old("first", "verify_token compares in constant time.")
    old("second", "verify_token takes any constant.")
    edit(shop, "shop/auth.py", '"ok"', '"fine"')
    assert {hit.notes for hit in shop.memory.search("constant")} == {
        ("stale: verify_token in shop/auth.py has changed",)
    }
    assert "verify_token in shop/auth.py has changed" in cli("stale").out
    cli("stale", "--confirm", "first")
    shop.memory.edit("second", "verify_token takes one constant.")
    assert cli("stale", "--json").json == []
    edit(shop, "shop/auth.py", '"fine"', '"good"')
    assert set(reasons(shop)) == {"first", "second"}


def test_a_procedure_is_untested_until_a_date_or_a_use_says_otherwise(shop, old):
    old("never", "# Never", "procedures", days_ago(100))
    old("young", "# Young", "procedures", days_ago(10))
    old("field", "# Field", "procedures", more=f"last_tested: {days_ago(5)}\n")
    old("line", f"# Line\n\n**Last tested:** {days_ago(200)}", "procedures", days_ago(300))
    old("used", "# Used", "procedures")
    old("failed", "# Failed", "procedures", days_ago(1))
    shop.memory.log("Ran it", used="used", worked=True)
    shop.memory.log("Ran it", used="failed", worked=False)
    assert reasons(shop) == {
        "never": [f"not tested since it was written on {days_ago(100)}"],
        "line": [f"last tested on {days_ago(200)}"],
        "failed": [f"failed when it was last used, on {days_ago(0)}"],
    }
    assert {entry.asset.name for entry in shop.code.stale(days=150)} == {"line", "failed"}


def test_a_missing_script_is_gone_though_git_never_had_it(shop, old, write):
    shop.save({"scripts/there.sh": "true"})
    old("deploy", "```sh\n./scripts/deploy.sh\nscripts/there.sh\n/opt/run.sh\n```", "procedures", days_ago(0))
    write("skills/lint/SKILL.md", "---\nname: lint\n---\nRun scripts/lint.py, then scripts/fix.py.")
    write("skills/lint/scripts/lint.py", "")
    assert reasons(shop) == {"deploy": ["scripts/deploy.sh is gone"], "lint": ["scripts/fix.py is gone"]}


def test_what_has_expired_is_listed_and_confirming_brings_it_back(shop, old):
    old("freeze", "Deploys are frozen.", more="expires: 2025-03-01\n")
    assert reasons(shop) == {"freeze": ["expired on 2025-03-01"]}
    assert shop.memory.as_(agent="scout").code.stale() == []
    assert shop.code.confirm("freeze").status == "active"
