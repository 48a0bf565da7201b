"""What a reader with no agentmem gets from a team in the code's repository, and how it is kept current."""

import random
import subprocess

import pytest
import yaml

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace.marked_blocks import LOADOUT, TEAM_RULES

BUN = "Use bun here, never npm."
FRIDAYS = "Deploys are frozen on Fridays."
SKILL = "---\nname: replay\ndescription: Replay payouts\nallowed-tools: Bash(curl:*)\n---\nRun scripts/replay.sh.\n"


def test_two_branches_that_each_add_a_rule_merge_cleanly(shop):
    asha, ravi = shop.asha, shop.ravi
    asha.merged(BUN)
    ravi.shares(FRIDAYS)
    ravi.commit()
    ravi.git("pull", "--no-rebase")
    assert BUN in ravi.read("AGENTS.md") and FRIDAYS in ravi.read("AGENTS.md") and ravi.findings() == set()


def test_one_command_mends_the_block_after_a_merge_conflict(shop):
    asha = shop.asha
    asha.write({".gitattributes": None})
    asha.merge()
    ravi = shop.ravi
    asha.merged(BUN)
    ravi.shares(FRIDAYS)
    ravi.commit()
    with pytest.raises(subprocess.CalledProcessError):
        ravi.git("pull", "--no-rebase")
    assert ravi("check").code == 1 and ravi("check", "--fix").code == 0
    text = ravi.read("AGENTS.md")
    assert BUN in text and FRIDAYS in text and "=======" not in text


def test_check_fails_on_a_stale_block_and_needs_no_workspace_to_mend_it(shop):
    shop.asha.merged(BUN)
    bot = shop.person("bot", workspace=False)
    [file] = (bot.code / ".agentmem/memory/atoms").iterdir()
    file.write_text(file.read_text().replace("bun", "pnpm"))
    assert bot.findings() == {"out-of-date"} and bot.findings("--staged") == set()
    bot.git("add", "--all")
    assert bot("check", "--fix").code == 0 and "Use pnpm here" in bot.read("AGENTS.md")
    assert bot.findings("--staged") == {"out-of-date"}


def test_spaces_at_the_ends_of_lines_are_no_edit_to_the_block(shop):
    asha = shop.asha
    asha.shares(BUN)
    asha.write({"AGENTS.md": asha.read("AGENTS.md").replace("\n", " \t\n")})
    assert asha.findings() == set()
    asha.shares(FRIDAYS)
    assert FRIDAYS in asha.read("AGENTS.md")


def test_sharing_a_plain_fact_names_nothing_as_left_behind(shop):
    result = shop.asha("share", shop.asha.memory.remember(BUN).id, "--yes")
    assert result.code == 0 and "stay home" not in result.out + result.err


def test_uncommitted_work_stays_and_an_edit_inside_the_block_is_never_written_over(shop):
    asha = shop.asha
    asha.write({"AGENTS.md": asha.read("AGENTS.md") + "\nMine, not committed.\n", "app.py": "pass\n"})
    asha.shares(BUN)
    asha.shares(FRIDAYS)
    assert asha.read("AGENTS.md").endswith("\nMine, not committed.\n")

    edited = asha.read("AGENTS.md").replace(f"- {BUN}", f"- {BUN}\n- Typed by hand.")
    asha.write({"AGENTS.md": edited})
    before = asha.git("status", "--porcelain", "--untracked-files=all")
    for refused in (asha("share", asha.memory.remember("Amounts are cents.").id, "--yes"), asha("check", "--fix")):
        assert (refused.code, "changes by hand that would be lost" in refused.err) == (1, True)
    assert (asha.read("AGENTS.md"), asha.git("status", "--porcelain", "--untracked-files=all")) == (edited, before)
    asha.git("add", "AGENTS.md")
    assert asha("check", "--fix").code == 0 and "Typed by hand" not in asha.read("AGENTS.md")


def test_a_committed_line_by_hand_is_quoted_before_it_is_dropped(shop):
    asha = shop.asha
    rule = asha.shares(BUN)
    asha.write({".agentmem/skills/replay/SKILL.md": SKILL})
    asha("check", "--fix")
    copy = ".agents/skills/replay/SKILL.md"
    edited = asha.read("AGENTS.md").replace(f"- {BUN}", f"- {BUN}\n- Typed by hand.")
    asha.commit({"AGENTS.md": edited, copy: asha.read(copy) + "Wear gloves.\n"})
    number = edited.split("\n").index("- Typed by hand.") + 1
    new = asha.memory.remember(FRIDAYS).id
    for command in (("share", new, "--dry-run"), ("unshare", rule, "--dry-run"), ("check", "--fix")):
        said = asha(*command).err
        assert f"AGENTS.md:{number}: - Typed by hand." in said and "outside the marked block" in said
        assert "Wear gloves." in said and BUN not in said
    assert "drops" not in asha("share", new, "--yes").err


def test_an_uncommitted_edit_of_a_rules_file_survives_unshare_and_overwrite(shop):
    asha = shop.asha
    rule = asha.merged(BUN)
    [file] = (asha.code / ".agentmem/memory/atoms").iterdir()
    file.write_text(file.read_text() + "Even in CI.\n")
    assert "would be lost" in asha("unshare", rule, "--yes").err
    assert "would be lost" in asha("share", rule, "--overwrite", "--yes").err
    assert file.read_text().endswith("Even in CI.\n")


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace(TEAM_RULES.end, ""),
        lambda text: text.replace(TEAM_RULES.begin, ""),
        lambda text: text.replace(TEAM_RULES.end, TEAM_RULES.end[:-1]),
        lambda text: text.replace(TEAM_RULES.end, TEAM_RULES.end + " and my words"),
        lambda text: text + text,
    ],
)
def test_a_damaged_marker_is_named_and_nothing_is_written(shop, damage):
    asha = shop.asha
    asha.write({"AGENTS.md": damage(asha.read("AGENTS.md")) + "Mine.\n"})
    asha.commit()
    for refused in (asha("share", asha.memory.remember(BUN).id, "--yes"), asha("check", "--fix")):
        assert (refused.code, "AGENTS.md:" in refused.err, "markers are damaged" in refused.err) == (1, True, True)
    assert asha.git("status", "--porcelain") == "" and asha.findings() == {"damaged-marker"}


def test_writing_a_block_keeps_every_other_byte_or_refuses():
    pieces = [TEAM_RULES.begin, TEAM_RULES.end, LOADOUT.around("x"), "<!-- note -->", "Café.", "\n", "```"]
    chance = random.Random(18)
    written = 0
    for _ in range(400):
        newline, codec = chance.choice(["\n", "\r\n"]), chance.choice(["utf-8", "utf-8-sig", "utf-16"])
        text = "\n".join(chance.choices(pieces, k=chance.randint(1, 5))).replace("\n", newline)
        try:
            data = TEAM_RULES.written_into(text.encode(codec), f"- A rule.\n{TEAM_RULES.end}", "AGENTS.md")
        except BrokenFileError:
            continue
        written += 1
        after = data.decode(codec)
        assert after.startswith(text.partition(TEAM_RULES.begin)[0]) and after.count(TEAM_RULES.end) == 1
        assert after.endswith(text.partition(TEAM_RULES.end)[2])
        assert TEAM_RULES.body_in(data, "AGENTS.md").startswith("- A rule.\n")
    assert written > 100


def test_a_link_to_claude_md_is_followed_and_one_that_leaves_the_repository_is_not(shop, tmp_path):
    asha = shop.asha
    (asha.code / "AGENTS.md").rename(asha.code / "CLAUDE.md")
    (asha.code / "AGENTS.md").symlink_to("CLAUDE.md")
    asha.commit()
    asha.shares(BUN)
    assert (asha.code / "AGENTS.md").is_symlink() and BUN in asha.read("CLAUDE.md")
    asha.commit()
    assert asha.findings("--staged") == set()
    (asha.code / "AGENTS.md").unlink()
    (asha.code / "AGENTS.md").symlink_to(tmp_path / "outside.md")
    assert "leads out" in asha("check", "--fix").err and not (tmp_path / "outside.md").exists()


def test_skills_go_where_clients_look_without_tools_and_leave_again(shop):
    asha = shop.asha
    skill = asha.memory.root / "skills/replay"
    (skill / "scripts").mkdir(parents=True)
    (skill / "SKILL.md").write_text(SKILL)
    (skill / "scripts/replay.sh").write_text("echo replay\n")
    (skill / "scripts/replay.sh").chmod(0o755)
    asha.write({".claude/skills/replay/SKILL.md": "Someone else's.\n"})
    assert "left as it is" in asha("share", "kind:skill", "--yes").err
    header = yaml.safe_load(asha.read(".agents/skills/replay/SKILL.md").split("---")[1])
    assert header == {"name": "replay", "description": "Replay payouts"}
    assert (asha.code / ".agents/skills/replay/scripts/replay.sh").stat().st_mode & 0o100
    assert asha.findings() == {"name-taken"}
    asha.merge()
    asha("unshare", "kind:skill", "--yes")
    assert not (asha.code / ".agents").exists() and asha.read(".claude/skills/replay/SKILL.md") == "Someone else's.\n"


def test_a_rule_with_paths_gets_each_clients_scoped_form(shop):
    asha = shop.person("asha")
    clients = [word for client in ("claude-code", "cursor", "copilot") for word in ("--rules-for", client)]
    asha("team", "create", "shop", "--in-repo", *clients)
    asha.shares(FRIDAYS)
    rule = asha.shares("Never edit a migration.", when={"paths": ["*.sql", "/db/versions/"]}, guard="ask")
    name = asha.memory.show(rule).name
    globs = ["**/*.sql", "db/versions/**"]
    _, claude, body = asha.read(f".claude/rules/agentmem/{name}.md").split("---\n")
    _, copilot, _ = asha.read(f".github/instructions/agentmem/{name}.instructions.md").split("---\n")
    assert (yaml.safe_load(claude), yaml.safe_load(copilot)) == ({"paths": globs}, {"applyTo": ",".join(globs)})
    assert f"globs: {','.join(globs)}\nalwaysApply: false\n" in asha.read(f".cursor/rules/agentmem/{name}.mdc")
    line = "- Never edit a migration. (Ask before you edit `*.sql` or `/db/versions/`.)"
    assert line in body and line in asha.read("AGENTS.md") and len(list(asha.code.glob(".cursor/*/*/*"))) == 1

    asha.write({".agentmem/team.yaml": asha.read(".agentmem/team.yaml").replace("cursor, copilot]", "copilot]")})
    assert asha("check", "--fix").code == 0 and not (asha.code / ".cursor").exists()


def test_links_work_from_the_block_and_a_procedure_is_pointed_to(shop):
    asha = shop.asha
    asha.write(
        {
            ".agentmem/memory/atoms/a.md": "---\nid: atom-a\n---\nSee [the guide](../../../docs/guide.md).\n",
            ".agentmem/memory/atoms/b.md": "---\nid: atom-b\nexpires: 2020-01-31\n---\nUnlike [[atom-c]], wait.\n",
            ".agentmem/memory/atoms/c.md": "---\nid: atom-c\nstatus: archived\n---\nHurry.\n",
            ".agentmem/memory/procedures/release.md": "# How to release\n\n1. Tag it.\n",
        }
    )
    assert asha("check", "--fix").code == 0
    assert [line for line in asha.read("AGENTS.md").split("\n") if line.startswith("- ")] == [
        "- See [the guide](<docs/guide.md>).",
        '- Unlike "Hurry.", wait. (Holds until 2020-01-31.)',
        "- How to release: see `.agentmem/memory/procedures/release.md`.",
    ]


def test_importing_agents_md_does_not_capture_the_teams_rules_again(shop):
    shop.asha.merged(BUN)
    ravi = shop.ravi
    ravi.write({"AGENTS.md": ravi.read("AGENTS.md") + "Our own words.\n"})
    ravi("import", ravi.code / "AGENTS.md")
    [note] = ravi.memory.list(kinds="note")
    assert "Our own words." in note.text and BUN not in note.text
