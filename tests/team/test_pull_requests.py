"""What `check` tells the reviewer of a pull request, and the workflow and hook that run it."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

PAYOUTS = "RETRY_LIMIT = 3\n\n\ndef send_payout(order):\n    return order\n\n\ndef audit():\n    return None\n"
GUARD = {"when": {"commands": ["npm install*"]}, "guard": "deny"}


@pytest.fixture
def asha(shop):
    """On a branch, after five rules were merged."""
    asha = shop.asha
    asha.write({"worker/payouts.py": PAYOUTS, "scripts/seed.sh": "echo seed\n"})
    asha.shares("`send_payout` must be idempotent.")
    asha.shares("RETRY_LIMIT stays at 3, because the bank locks us out.")
    asha.shares("Run scripts/seed.sh before the tests.")
    asha.shares("Webhook event IDs are kept for 30 days.", when={"paths": ["webhooks/**"]})
    asha.shares("Use bun here.", **GUARD)
    asha.merge()
    asha.git("switch", "-c", "work")
    return asha


def test_a_change_is_annotated_with_the_memories_that_it_touches_or_contradicts(asha, monkeypatch):
    touches, contradicts = "touches-memory", "contradiction"
    cases = [
        ("worker/payouts.py", PAYOUTS.replace("return None", "return 1"), None),
        ("worker/payouts.py", PAYOUTS.replace("return order", "return [order]"), (touches, 5, "idempotent")),
        ("worker/payouts.py", PAYOUTS.replace("send_payout", "pay"), (contradicts, 4, "idempotent")),
        ("worker/payouts.py", PAYOUTS.replace("= 3", "= 5"), (contradicts, 1, "the bank")),
        ("scripts/seed.sh", None, (contradicts, 1, "before the tests")),
        ("webhooks/new.py", "pass\n", (touches, 1, "30 days")),
        ("ci.sh", "echo npm install\ncd app && npm install left-pad\n", (contradicts, 2, "Use bun")),
        ("docs/ids.md", "# IDs\n\nWebhook event IDs are kept for 90 days.\n", (contradicts, 3, "30 days")),
    ]
    for path, content, expected in cases:
        asha.git("reset", "--hard", "origin/main")
        asha.commit({path: content})
        found = asha("check", "--base", "origin/main", "--json").json
        places = [(one["path"], one["rule"], one["line"]) for one in found]
        assert places == ([(path, *expected[:2])] if expected else [])
        assert all(expected[2] in one["message"] for one in found)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert asha("check").out.startswith("::warning file=docs/ids.md,line=3,title=contradiction::")
    assert asha("check", "--strict").code == 1


def test_a_memory_that_the_change_updates_is_not_held_against_it(asha):
    [rule] = [atom for atom in asha.memory.list(kinds="atom") if "RETRY" in atom.text]
    asha.write({"worker/payouts.py": PAYOUTS.replace("= 3", "= 5")})
    asha("share", rule.id, "--text", "RETRY_LIMIT stays at 5.", "--yes")
    assert asha.findings() == set()
    asha.shares("Webhook event IDs are kept for 7 days.")
    assert asha.findings() == {"contradiction"}


def test_a_guard_is_plain_to_see_when_it_is_set_and_when_it_is_lifted(shop):
    asha = shop.asha
    rule = asha.memory.edit(asha.memory.remember("Use bun here.").id, fields=GUARD).id
    effect = "a guard that stops every member's agent before running `npm install*`"
    assert f"sets {effect}" in asha("share", rule, "--yes").out
    checked = asha("check", "--strict")
    assert (checked.code, f"sets {effect}" in checked.out) == (0, True)
    asha.merge()
    copy = shop.ravi.memory.show(rule)
    assert {name: copy.fields[name] for name in GUARD} == GUARD
    assert "nothing to propose" in asha("share", rule, "--yes").err
    asha("share", rule, "--set", "guard=", "--yes")
    assert f"lifts {effect}" in asha("check").out


def test_a_separate_teams_review_and_description_show_a_guard(team):
    asha, mei = team.asha, team.mei
    rule = mei.memory.edit(mei.memory.remember("Use bun here.").id, fields=GUARD).id
    preview = mei.teams.preview(rule)
    assert "**It is a guard**" in preview.description and "npm install*" in preview.description
    proposed = mei.teams.propose(preview)
    assert "GUARD: it stops every member's agent before running `npm install*`" in team.ravi("review", proposed.id).out
    team.ravi.teams.accept(proposed.id)
    assert "GUARD" in asha("sync").out


def test_the_shipped_workflows_command_fails_a_stale_block_in_a_checkout_like_cis(shop, git, tmp_path):
    asha = shop.asha
    steps = yaml.safe_load(asha.read(".github/workflows/agentmem.yml"))["jobs"]["check"]["steps"]
    asha.commit({".agentmem/memory/atoms/a.md": "Amounts are cents.\n"})
    asha.git("push", "origin", "HEAD:proposal")
    git(tmp_path, "init", "ci")
    git(tmp_path / "ci", "fetch", shop.remote, "+refs/heads/*:refs/remotes/origin/*")
    git(tmp_path / "ci", "checkout", "--detach", "origin/proposal")
    command = steps[-1]["run"].replace("agentmem", f"{shlex.quote(sys.executable)} -m agentmem_cli")
    environment = os.environ | {"GITHUB_BASE_REF": "main", "GITHUB_ACTIONS": "true", "HOME": str(tmp_path / "ci")}
    done = subprocess.run(["sh", "-c", command], cwd=tmp_path / "ci", env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout.partition("::it")[0]) == (1, "::error file=AGENTS.md,line=1,title=out-of-date")


def test_the_shipped_pre_commit_hook_stops_a_commit_until_the_block_is_mended(shop):
    asha = shop.asha
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    command = hook["entry"].replace("agentmem", f"{shlex.quote(sys.executable)} -m agentmem_cli")
    asha.write({".git/hooks/pre-commit": f"#!/bin/sh\nexec {command}\n"})
    (asha.code / ".git/hooks/pre-commit").chmod(0o755)
    with pytest.raises(subprocess.CalledProcessError):
        asha.commit({".agentmem/memory/atoms/a.md": "Amounts are cents.\n"})
    asha("check", "--fix")
    asha.git("commit", "--all", "-m", "Add a rule")
    assert asha.git("status", "--porcelain") == ""
