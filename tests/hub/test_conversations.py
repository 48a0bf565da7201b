import html
import re

from tests.transcripts import Claude


def test_a_conversation_is_found_outlined_and_resumed(hub, memory, tmp_path):
    talk = Claude(tmp_path / "talk.jsonl").user("Fix the <b>refunds</b>.", gitBranch="fix/a&b").edit("/nowhere/a.py")
    for number in range(25):
        talk.assistant(f"Step {number}.")
    other = Claude(tmp_path / "other.jsonl", session="other").user("Describe the refunds.")
    memory.import_(talk.user("Now ship the refunds.").assistant("Shipped.").file, other.file)

    def follow(page, words):
        return hub.get(html.unescape(re.search(rf'href="([^"]*)"[^>]*>{words}', page)[1])).text

    outline = hub.get("/show/talk-1").text
    assert ("Shipped." in outline, "Step 7." in outline, "<b>refunds" in outline) == (True, False, False)
    assert "Step 7." in follow(outline, "Read it all")
    assert re.search(r'(?s)id="found">(?:(?!</li>).)*Now ship', follow(outline, "Now ship"))
    assert "Carry on the work of session-" in follow(outline, "Resume")
    for narrowed in (
        follow(outline, "fix/a&amp;b"),
        follow(outline, r"a\.py"),
        hub.get("/search?q=refunds&file=a.py").text,
    ):
        assert ("Fix the " in narrowed, "Describe the" in narrowed) == (True, False)
    assert "No stored conversation changed it." in hub.get("/file?path=b.py").text
