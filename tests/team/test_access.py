"""The access table, written out again from the manual, against random teams that are synced from a real remote."""

import itertools
import json
import random

import pytest

from agentmem_cli.errors import NotFoundError

USERS, AGENTS = ("asha", "ravi", "mei"), ("", "default", "builder", "auditor")
ROLES = ("admin", "reviewer", "member")
SUBJECTS = [*(f"user:{user}" for user in USERS), *(f"role:{role}" for role in ROLES), "agent:builder", "agent:auditor"]


def table_allows(asset, user, role, agent):
    if asset["owner"] == user:
        return asset["visibility"] != "garbled" or not agent
    named = {"restricted": {f"user:{user}", f"role:{role}", f"agent:{agent}"}, "agent": {f"agent:{agent}"}}
    return bool(role) and (
        asset["visibility"] == "team" or bool(named.get(asset["visibility"], set()) & {*asset["acl"]})
    )


def agent_allows(asset, user, agent):
    """`builder` is equipped with one tag, and `auditor` with every atom."""
    captured = (asset["agent"], asset["owner"]) == (agent, user)
    return agent != "builder" or captured or asset["tags"] == "build"


@pytest.mark.parametrize("seed", range(2))
def test_the_access_table_holds_on_every_way_of_reading(team, seed):
    dice, users = random.Random(seed), [getattr(team, name) for name in USERS]
    for _ in range(2):  # the second round changes every audience and role of the first
        roles = {user: dice.choice([*ROLES, None]) for user in USERS}
        assets = {
            f"atom-{number}x": {
                "owner": dice.choice([*USERS, "zoe", "zoe"]),
                "visibility": dice.choice(["private", "team", "restricted", "restricted", "agent", "garbled"]),
                "acl": dice.sample(SUBJECTS, dice.randrange(4)),
                "agent": dice.choice(["", "builder"]),
                "tags": dice.choice(["build", "other"]),
            }
            for number in range(16)
        }
        members = [{"id": user, "role": role} for user, role in roles.items() if role]
        files = {"team.yaml": json.dumps({"format": 1, "id": "team-test", "members": members})}
        for name, fields in assets.items():
            cited = f"[memory/atoms/{dice.choice(list(assets))}.md]"
            files[f"memory/atoms/{name}.md"] = team.atom(name, f"Quokka {name} lives.", **fields, sources=cited)
        team.push(files)
        for user, agent in itertools.product(users, AGENTS):
            if not agent:
                user.write("agents/builder.md", "---\nequip: [tag:build]\n---\n")
                user.write("agents/auditor.md", "---\nequip: [kind:atom]\n---\n")
                news = {change.id for change in user.teams.sync()[0].changes if change.text}
            expected = {
                name
                for name, asset in assets.items()
                if table_allows(asset, user.name, roles[user.name], agent) and agent_allows(asset, user.name, agent)
            }
            memory, case = user.memory.as_(agent=agent), (seed, user.name, agent)
            assert {hit.id for hit in memory.search("quokka", limit=100)} == expected, case
            assert {asset.id for asset in memory.list(kinds="atom", all=True)} == expected, case
            assert memory.status().counts.get("atom", 0) == len(expected), case
            assert agent or news <= expected, case
            if agent:
                loadout = memory.loadout(budget=5000).text
                assert {name for name in assets if name in loadout} == expected, case
            for name in assets:
                if name not in expected:
                    for read in (memory.show, memory.why, memory.history, memory.teams.access):
                        with pytest.raises(NotFoundError):
                            read(name)
                    continue
                assert memory.show(name).id == name
                assert {source.text.split()[1] for source in memory.why(name).sources} <= expected, case
                readers = {(reader.user, reader.agent) for reader in memory.teams.access(name).readers}
                assert readers & {(user.name, ""), (user.name, agent)}, case
