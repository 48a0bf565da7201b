"""A guard stops the removal of a folder that holds a file which it guards."""

import pytest

from agentmem_cli.triggers.action import Action

FILES = "db/migrations/1.sql db/seeds/a.csv build/a.js node_modules/x/2.sql .github/workflows/ci.yml app/[id]/page.tsx"


@pytest.mark.parametrize(
    ("globs", "stopped", "passed"),
    [
        (
            ["db/migrations/**"],
            "rm -rf db; rm -R db/; rm --recursive d?; rm -rf db/*; rm -rf *; rm -rf .; rm -rf ../payments; rm -rf /; "
            "mv db old; mv db/* build; mv -t build db; git mv db old; git -C db rm -r .; rm -r alias/migrations",
            "rm -rf build; rm -rf db/seeds; rm -rf db/s*; rm db; mv build db; mv -t db build; cp -r db old; "
            "git rm -r --cached db; rm -r alias; rm -rf gone",
        ),
        (["*.sql"], "rm -rf db; mv db/migrations old", "rm -rf build; rm -rf db/seeds; rm -rf node_modules/x"),
        (["*.{sql,csv}", "!db/seeds/*"], "rm -rf db", "rm -rf db/seeds"),
        (["**/migrations/"], "rm -rf db", "rm -rf build"),
        (["{gone,db}/*/1.sql"], "rm -rf db/migrations", "rm -rf db/seeds"),
        ([".github/workflows/*.yml"], "rm -rf .github", "rm -rf *"),
        (["app/\\[id\\]/page.tsx"], "rm -rf app; rm -rf app/[id]; rm -rf app/[id]/*", "rm -rf db"),
        (["~/.ssh/*"], "rm -rf ~/.ssh; mv ~ old", "rm -rf db"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_folder_counts_by_the_files_that_it_holds(memory, project, home, globs, stopped, passed):
    top = project()
    for file in [*(top / name for name in FILES.split()), home / ".ssh/config"]:
        file.parent.mkdir(parents=True)
        file.touch()
    (top / "alias").symlink_to("db")
    memory.remember("Frozen.", paths=globs, guard="deny")
    lines = f"{stopped}; {passed}".split("; ")
    assert [line for line in lines if memory.live.actions.guard(Action(top, line))] == stopped.split("; ")


def test_a_projects_guard_leaves_another_projects_folder_alone(memory, project):
    other = project("search")
    (other / "db").mkdir()
    (other / "db/1.sql").touch()
    here = memory.as_(project="git.example.com/shop/payments")
    here.remember("Frozen.", paths=["db/*.sql"], guard="deny")
    assert here.live.actions.guard(Action(project(), "rm -rf ../search/db")) is None
