"""What the pages say has happened, and that a form is done once."""

import html
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentmem_cli.hub.pages import filters

BATCH = "The ledger export batch size is 2000 rows."


def words(response):
    """The text of a page, without its tags."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


@pytest.fixture
def message(memory, chat, write):
    """One long message, and two atoms that each rest on one of its last sentences."""
    said = "The log is long. " * 100 + "Zeppelins dock at mast four. Blimps refuel on Sundays. That is all."
    memory.import_(chat("airships", said))
    [session] = memory.list(kinds="session")
    for name, text in {"dock": "Zeppelins dock at mast four.", "fuel": "Blimps refuel on Sundays."}.items():
        write(
            f"memory/atoms/{name}.md",
            f"---\nid: atom-{name}\nsources: [{session.path}#m1]\nevidence: {text}\n---\n{text}\n",
        )
    return session


@pytest.mark.parametrize("verb", ["remember", "edit", "retire", "forget"])
def test_a_form_that_is_sent_twice_at_once_is_done_once(hub, memory, git, verb):
    atom = memory.remember(BATCH)
    form = {name: hub.field(f"/edit/{atom.id}", name) for name in ("csrf", "once", "base")} | {"text": "Retries stop."}
    address = "/remember" if verb == "remember" else f"/{verb}/{atom.id}"
    commits = int(git(memory.root, "rev-list", "--count", "HEAD"))
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: hub.client.post(address, data=form, follow_redirects=False), range(3)))
    assert {(answer.status_code, answer.headers["location"]) for answer in answers} == {
        (303, answers[0].headers["location"])
    }
    assert int(git(memory.root, "rev-list", "--count", "HEAD")) == commits + 1
    assert hub.get("/").text.count('class="notice ') == 1
    assert hub.client.post(address, data=form).text.count('class="notice good') == 1


def test_a_cookie_ends_with_its_sign_in_and_typed_text_is_given_back(hub):
    cookies, csrf = dict(hub.client.cookies), hub.field("/workspaces", "csrf")
    hub.post("/sign-out")
    hub.client.cookies.update(cookies)
    response = hub.client.post("/remember", data={"csrf": csrf, "text": "My long text."})
    assert response.status_code == 401 and "My long text." in response.text


@pytest.mark.parametrize("back", ["//host.invalid/", "/\\host.invalid", "https://host.invalid/", "/\t/host.invalid"])
def test_a_form_returns_only_to_a_page_of_the_hub(hub, memory, back):
    atom = memory.remember(BATCH)
    form = {"csrf": hub.field("/workspaces", "csrf"), "back": back}
    response = hub.client.post(f"/retire/{atom.id}", data=form, follow_redirects=False)
    assert response.headers["location"] == f"/show/{atom.path}"


def test_remembering_warns_of_a_duplicate_and_a_contradiction(hub, memory):
    atom = memory.remember(BATCH)
    assert f"{atom.id} says this already" in words(hub.post("/remember", text=BATCH))
    page = words(hub.post("/remember", text=BATCH.replace("2000", "500")))
    assert BATCH in page.partition("It may contradict")[2]


def test_forgetting_shows_the_sentence_that_goes_and_the_atoms_that_stay(hub, memory, message):
    page = words(hub.get("/forget/atom-dock"))
    assert "Zeppelins dock at mast four. will read: [forgotten]" in page
    assert "Blimps refuel" in page.partition("same message, and stay")[2]
    assert len(memory.list(kinds="atom")) == 2
    hub.post("/forget/atom-dock")
    assert "[forgotten] <mark>Blimps refuel on Sundays.</mark> That is all." in hub.get("/show/atom-fuel").text


def test_ticked_atoms_are_forgotten_only_after_a_look_at_them(hub, memory, message):
    form = {"action": "forget", "ticked": ["atom-dock", "atom-fuel"], "back": "/browse/atoms"}
    assert "Forget these 2?" in words(hub.post("/ticked", **form)) and len(memory.list(kinds="atom")) == 2
    page = words(hub.post("/ticked", confirmed="1", **form))
    assert "Forgot 2 atoms." in page and "Undo" not in page and memory.list(kinds="atom") == []


def test_a_conversation_opens_with_its_atoms_and_is_found_as_before_once_they_are_retired(hub, memory, message):
    page = words(hub.get(f"/show/{message.path}"))
    assert page.index("Remembered from it 2") < page.index("That is all.")
    memory.batch("retire", "kind:atom")
    best = memory.search("zeppelins dock")[0]
    assert (best.path, best.status, best.notes) == (message.path, "active", ())


def test_a_quote_without_its_evidence_starts_at_the_start_and_stays_text():
    assert filters.quoted("<b>One.</b> " * 500, "not in it").startswith("&lt;b&gt;One.")
    assert (
        filters.quoted("<i>. The <b> tag is bold.", "The <b> tag is bold.")
        == "&lt;i&gt;. <mark>The &lt;b&gt; tag is bold.</mark>"
    )


def test_a_file_whose_copy_is_merged_says_who_reads_it_and_what_is_recalled(hub, cli, memory, shop):
    atom = memory.remember(BATCH)
    proposed = memory.teams.share(atom.id)
    assert "Proposed to shop" in words(hub.get(f"/show/{atom.path}"))
    memory.teams.accept(proposed.id)
    memory.teams.accept(memory.teams.share(f"shop/{atom.id}", text="The batch size is 750 rows.").id)
    page = words(hub.get(f"/access/{atom.path}"))
    assert "ravi" in page and "750 rows" in page and "no team's repository" not in page
    assert "Agents still recall the team's copy" in words(hub.post(f"/retire/{atom.path}"))
    memory.restore(atom.path)
    assert "Agents still recall the copy" in cli("retire", atom.id).err


def test_a_sync_tells_of_a_rejection_a_removal_and_a_failure(visit, memory, shop):
    ravi, atom = visit(shop.ravi), shop.ravi.remember(BATCH)
    shop.ravi.teams.share(atom.id)
    inbox = words(ravi.get("/inbox"))
    assert "Withdraw" in inbox and "Accept" not in inbox and "Only an admin or a reviewer" in inbox
    memory.teams.reject()
    assert "was closed, and not merged" in words(ravi.post("/sync"))
    assert not re.search("Shared with|Proposed to", words(ravi.get(f"/show/{atom.path}")))

    memory.teams.remove("ravi")
    assert "Remove ravi" in words(visit(memory).get("/inbox"))
    memory.teams.accept()
    assert "removed member ravi" in words(ravi.post("/sync"))
    shutil.rmtree(shop.remote)
    assert re.search(r'notice bad"[^/]*Could not sync shop', ravi.post("/sync").text)


def test_equipment_is_shown_in_words_with_a_warning_where_it_gives_nothing(hub, memory):
    atom = memory.remember(BATCH)
    assert "tag:ledgre matches nothing" in words(hub.post("/equip", agent="bot", selector="tag:ledgre"))
    memory.equip("bot", atom.id)
    memory.retire(atom.id)
    assert f"{BATCH} {atom.id} It is not recalled while its status is deprecated" in words(hub.get("/agents/bot"))
    assert "Describe the role" not in hub.get("/agents").text


def test_the_address_of_an_impact_outlives_an_edit_of_its_file(hub, payments):
    address = html.unescape(re.search(r'href="(/impact[^"]*)', hub.get("/code?symbol=post_entry").text)[1])
    file = payments / "pay/ledger.py"
    file.write_text("def first():\n    pass\n" + file.read_text())
    assert "<h1>post_entry</h1>" in hub.get(address).text
    file.write_text("def post_entries():\n    pass\n")
    response = hub.get(address)
    assert response.status_code == 404 and 'value="post_entry"' in response.text


def test_an_empty_overview_says_where_to_start(hub, memory):
    assert "agentmem connect claude-code" in hub.get("/").text
    memory.remember(BATCH)
    assert "agentmem connect claude-code" not in hub.get("/").text
