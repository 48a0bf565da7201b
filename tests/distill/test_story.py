import pytest

COMMAND = "scripts/reconcile_settlements.py --window 7d"
OPENING = (
    "The webhook worker restarted last night and we paid 12 merchants twice.",
    "After the restart the provider redelivered events, and the worker had lost its list of processed IDs.",
)
KEEP, ANSWER, RUN = (
    "keep processed event IDs for 30 days",
    "answer duplicates with HTTP 200, never 409",
    f"run `{COMMAND}` after the fix",
)
WORDINGS = {
    "semicolons": [f"Incident closed. Three lessons: {KEEP}; {ANSWER}; {RUN}."],
    "commas": [f"Lessons for next time: {KEEP}, {ANSWER}, and {RUN}."],
    "bullets": [
        f"Closing this. Lessons from the webhook incident:\n- {KEEP}\n- {ANSWER}\n- {RUN}\n\nThanks for the help!"
    ],
    "numbered": [f"What we learned:\n1. {KEEP}\n2. {ANSWER}\n3. {RUN}"],
    "numbered in a line": [f"Remember these: (1) {KEEP}, (2) {ANSWER}, and (3) {RUN}."],
    "ordinals": [f"Three takeaways. First, {KEEP}. Second, {ANSWER}. Finally, {RUN}."],
    "plain sentences": [f"We must {KEEP}. Always {ANSWER}. And {RUN}."],
    "no backticks": [f"Lessons: {KEEP}. {ANSWER}. Run {COMMAND} after the fix."],
    "a fence": [f"Lessons:\n- {KEEP}\n- {ANSWER}\n- after the fix, run:\n```sh\n{COMMAND}\n```"],
    "a postmortem": [
        f"# Postmortem\n\n## Timeline\n{'The worker restarted at 02:10. ' * 15}\n"
        f"\n## Lessons\n- {KEEP}\n- {ANSWER}\n- {RUN}"
    ],
    "several turns": [f"First lesson: {KEEP}.", "Noted.", f"Second, {ANSWER}.", "Noted.", f"And {RUN}."],
    "several bare turns": [f"From now on {KEEP}.", "Done.", f"Also {ANSWER}.", "Changed.", f"Always {RUN}."],
    "by the assistant": ["Sum up the lessons.", f"- {KEEP}\n- {ANSWER}\n- {RUN}", "Yes, exactly."],
}


@pytest.mark.parametrize("wording", WORDINGS)
def test_mondays_three_lessons_become_three_atoms(memory, tell, atoms, wording):
    tell(*OPENING, *WORDINGS[wording])

    assert len(atoms()) == 3, atoms()
    for words in ("event IDs for 30 days", "HTTP 200, never 409", COMMAND):
        assert sum(words in atom for atom in atoms()) == 1
    for atom in memory.list(kinds="atom"):
        assert atom.evidence in memory.why(atom.id).sources[0].text


def test_tuesdays_agent_gets_them_and_another_agent_does_not(memory, tell):
    tell(*OPENING, *WORDINGS["semicolons"])

    found = " ".join(hit.text for hit in memory.search("webhook restart duplicate payouts", kinds="atom"))
    assert all(words in found for words in ("30 days", "409", COMMAND))
    assert COMMAND in memory.loadout().text
    assert COMMAND not in memory.loadout("scout").text
