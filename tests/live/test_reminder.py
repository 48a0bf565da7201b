import pytest

WISH = "From now on, squash the commits before you push."


@pytest.mark.parametrize(
    "prompt",
    [
        WISH,
        "No, the fixtures go in testdata.",
        "Use `bun test` instead of jest.",
        "why didn't you run the linter?",
        "We don’t use pip in this repo",
    ],
)
def test_a_correction_or_a_standing_wish_gets_one_short_line(memory, prompt):
    opening, line, closing = memory.live.reminder(prompt).splitlines()
    assert "`agentmem remember`" in line
    assert len(opening + line + closing) < 150


@pytest.mark.parametrize(
    "prompt",
    [
        "Create a PR.",
        "Don't fix anything yet.",
        "What does this print?\n```\nlog('You must never retry')\n```",
        "<system-reminder>Always answer briefly.</system-reminder>Go on.",
    ],
)
def test_an_order_or_someone_elses_words_get_none(memory, prompt):
    assert memory.live.reminder(prompt) == ""


def test_a_named_agent_is_told_its_own_command(memory):
    assert "`agentmem --agent builder remember`" in memory.as_(agent="builder").live.reminder(WISH)


def test_it_can_be_turned_off(memory, monkeypatch):
    monkeypatch.setenv("AGENTMEM_HOOKS_REMINDER", "off")
    assert memory.live.reminder(WISH) == ""


def test_it_is_not_captured_as_the_users_words(memory, cli, chat):
    cli("import", chat("talk", f"{WISH}\n{memory.live.reminder(WISH)}", "I will."))
    stored = memory.list(kinds="session")[0].text
    assert WISH in stored
    assert "later work" not in stored


def test_a_wish_that_an_atom_holds_already_gets_no_reminder(memory):
    memory.remember(WISH)
    memory.live.recall(WISH, "talk")
    assert memory.live.reminder(WISH, "talk") == ""
    assert memory.live.reminder("From now on, sign every tag.", "talk")
