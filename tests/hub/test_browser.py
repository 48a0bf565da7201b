"""The main flows, in a real Chromium against a real server."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

BATCH = "The ledger export batch size is 2000 rows."


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, env=environment)


@pytest.fixture
def sign_in(browser, serve):
    """Serve a workspace and follow its link. The test fails if a page breaks its policy or asks another host."""
    complaints, asked, contexts = [], [], []

    def sign_in(memory, **browser_options):
        server, client = serve(memory)
        contexts.append(browser.new_context(base_url=str(client.base_url), **browser_options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"/sign-in?key={server.sign_in_key}")
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert [text for text in complaints if "status of 4" not in text] == []
    assert all(address.startswith("http://127.0.0.1:") for address in asked)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def test_from_a_question_to_the_original_words_by_keyboard(sign_in, example):
    page = sign_in(example)
    assert "key=" not in page.url
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.type("ledger export batch size\n")
    page.wait_for_url("**/search?*")
    for key in ("Tab", "Enter", *["Tab"] * 11, "Enter"):  # skip to the content, and past the filters
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text(BATCH)
    expect(page.locator(".trail .layer")).to_have_text(["L3", "L2", "L1", "L0"])
    follow(page, "Read in context")
    expect(page.locator("#found")).to_contain_text("2000 rows from here on")


def test_remember_edit_see_the_diff_and_forget(sign_in, memory, git):
    page = sign_in(memory)
    follow(page, "Atoms")
    page.get_by_label("Something to remember").fill("Retries stop after three attempts.")
    press(page, "Remember")
    follow(page, "Edit")
    page.get_by_label("Text").fill("Retries stop after five attempts.")
    press(page, "Save")
    follow(page, "History")
    expect(page.locator("del").last).to_have_text("-Retries stop after three attempts.")
    [atom] = memory.list(kinds="atom")
    press(page, "Retire")
    press(page, "Restore")
    follow(page, "Forget")
    press(page, "Forget it")
    expect(page.get_by_role("status")).to_have_text(f"Forgot {atom.id}.")
    subjects = git(memory.root, "log", "-4", "--format=%s").split("\n")
    assert subjects == [f"{verb} {atom.id}" for verb in ("Forget", "Restore", "Retire", "Edit")]


def test_an_edit_of_a_changed_version_is_refused_with_both_texts(sign_in, memory):
    atom, page = memory.remember("Retries stop after three attempts."), sign_in(memory)
    page.goto(f"/edit/{atom.id}")
    page.get_by_label("Text").fill("Mine: five attempts.")
    memory.edit(atom.id, "Theirs: four attempts.")
    press(page, "Save")
    expect(page.locator("#theirs")).to_have_text("Theirs: four attempts.")
    expect(page.get_by_label("Your text")).to_have_value("Mine: five attempts.")
    assert memory.show(atom.id).text == "Theirs: four attempts.\n"
    press(page, "Save mine over it")
    expect(page.get_by_role("heading", level=1)).to_have_text("Mine: five attempts.")


def test_equipping_changes_the_meter_the_exact_text_and_who_can_see(sign_in, example):
    page, before = sign_in(example), example.loadout("scout")
    page.goto("/show/atom-7f3k2mwa")
    page.get_by_label("Give it to an agent").select_option("scout")
    press(page, "Equip")
    expect(page.locator("#loadout")).to_contain_text(BATCH)
    after = example.loadout("scout")
    assert page.locator("#loadout").text_content() == after.text
    assert int(page.locator("meter").get_attribute("value")) == after.tokens > before.tokens
    page.goto("/access/atom-7f3k2mwa")
    expect(page.get_by_role("listitem").filter(has_text="scout")).to_contain_text("is equipped with it")
    expect(page.get_by_role("listitem").filter(has_text="reviewer")).to_contain_text("cannot see it")
    follow(page, "scout")
    press(page, "Unequip atom-7f3k2mwa")
    expect(page.locator("#loadout")).not_to_contain_text(BATCH)


def test_sharing_shows_what_leaves_and_the_inbox_accepts_it(sign_in, memory, shop):
    atom, page = memory.remember(BATCH), sign_in(memory)
    page.goto(f"/show/{atom.id}")
    follow(page, "Share")
    page.get_by_label("Names").fill("user:ravi")
    press(page, "Update the preview")
    expect(page.locator("pre").first).to_contain_text("visibility: restricted")
    assert not memory.teams.proposals()
    press(page, "Propose to shop")
    page.get_by_role("link", name="Inbox").click()
    press(page, "Accept")
    expect(page.get_by_role("status")).to_contain_text("Accepted")
    shop.ravi.teams.sync()
    page.goto(f"/access/{shop.ravi.show(atom.id).path}")
    expect(page.get_by_role("listitem").filter(has_text="ravi")).to_contain_text("acl names user:ravi")


def test_propose_never_sends_the_choices_of_an_earlier_preview(sign_in, memory, shop, write):
    write("memory/atoms/batch.md", f"---\nid: atom-batch\nevidence: my own words\n---\n{BATCH}\n")
    page = sign_in(memory)
    page.goto("/share/atom-batch")
    page.get_by_label("Who may read it").select_option(label="Only those named")
    page.get_by_label("Names").fill("user:ravi")
    page.get_by_label("Leave out the evidence").check()
    press(page, "Propose to shop")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was sent")
    assert not memory.teams.proposals()
    press(page, "Propose to shop")
    expect(page.get_by_role("status")).to_contain_text("Proposed to shop")
    memory.teams.accept()
    copy = memory.show("shop/atom-batch")
    assert (copy.visibility, list(copy.acl), copy.evidence) == ("restricted", ["user:ravi"], "")
    page.goto("/share/memory/atoms/batch.md")
    expect(page.get_by_label("Names")).to_have_value("user:ravi")
    expect(page.get_by_label("Leave out the evidence")).to_be_checked()


def test_a_text_corrected_after_the_preview_is_the_one_proposed(sign_in, memory, shop):
    atom, page = memory.remember(BATCH), sign_in(memory)
    memory.teams.accept(memory.teams.share(atom.id).id)
    page.goto(f"/share/{memory.show(atom.id).path}")
    text = page.get_by_label("The text that you propose")
    text.fill('The "batch" is\n700 rows.')
    press(page, "Preview")
    text.fill("")
    press(page, "Propose to shop")
    expect(page.get_by_role("alert")).to_contain_text("The new text is empty")
    text.fill('The "batch" is\n700 rows.')
    press(page, "Preview")
    text.fill('The "batch" is\n750 rows.')
    press(page, "Propose to shop")
    expect(page.get_by_role("status")).to_contain_text("Proposed to shop")
    [change] = memory.teams.proposal().changes
    assert change.text == 'The "batch" is\n750 rows.'


def test_a_change_starts_from_the_present_readers_and_warns_of_who_loses_access(sign_in, memory, shop):
    memory.teams.accept(memory.teams.add("mei").id)
    atom, page = memory.remember(BATCH), sign_in(memory)
    memory.teams.accept(memory.teams.share(atom.id, acl="user:ravi").id)
    page.goto(f"/share/{memory.show(atom.id).path}")
    expect(page.get_by_label("Who may read it")).to_have_value("restricted")
    expect(page.get_by_label("Names")).to_have_value("user:ravi")
    page.get_by_label("Names").fill("user:ravi, user:mei")
    page.get_by_label("Names").press("Enter")  # Enter previews, and never proposes
    expect(page.locator(".lede")).to_contain_text("ravi, mei")
    expect(page.locator(".notice.warn")).to_have_count(0)
    page.get_by_label("Names").fill("user:mei")
    page.get_by_label("The text that you propose").fill("The batch size is 750 rows.")
    press(page, "Propose to shop")
    expect(page.locator(".notice.warn")).to_contain_text(f"ravi would lose access to {atom.id}")
    assert not memory.teams.proposals()


def test_the_pictures_lead_to_pages_and_callers(sign_in, memory, write, payments):
    write("wiki/ledger.md", "# Ledger\n\nSee [[settlement]].\n")
    write("wiki/settlement.md", "# Settlement\n\nTwo working days.\n")
    page = sign_in(memory)
    follow(page, "Wiki")
    follow(page, "Link graph")
    expect(page.locator("svg line")).to_have_count(1)
    page.locator("svg text", has_text="Settlement").click()
    expect(page.get_by_role("article")).to_have_text("Two working days.")
    follow(page, "Code")
    page.get_by_label("Symbol").fill("post_entry")
    press(page, "Find")
    follow(page, "post_entry")
    expect(page.locator("svg text:not(.where)")).to_have_text(["post_entry", "refund", "test_refund"])
    expect(page.locator("svg path")).to_have_count(2)


def test_hostile_memory_is_shown_as_text_on_every_page(sign_in, memory, write):
    text = '</textarea></pre></title><img src="/x"><script>document.title="ran"</script> ![p](/y) [go](javascript:1)'
    atom = memory.remember(text, pinned=True, tags=['"><img src=/z>'])
    write("wiki/bad.md", f"# {text}\n\n{text}\n")
    page = sign_in(memory)
    tabs = [f"/{tab}/{name}" for tab in ("show", "history", "edit") for name in (atom.id, "wiki/bad.md")]
    for address in ("/", "/search?q=script", "/browse/atoms", "/agents/default", "/start", "/graph", *tabs):
        page.goto(address)
        assert "</textarea>" in page.locator("main").text_content(), address
        assert page.locator("main img, body script, a[href^=javascript]").count() == 0, address


def test_it_follows_the_dark_setting_and_fits_a_phone(sign_in, example):
    example.remember("x" * 300)
    page = sign_in(example)
    ink = "getComputedStyle(document.body).color"
    by_day = page.evaluate(ink)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ink) != by_day
    page.set_viewport_size({"width": 340, "height": 700})
    tabs = [f"/{tab}/atom-7f3k2mwa" for tab in ("show", "history", "access", "edit", "forget")]
    for address in ("/", "/search?q=ledger", "/browse/atoms", "/inbox", "/start", "/agents/scout", "/graph", *tabs):
        assert page.goto(address).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, address


def test_drafts_conflicts_and_stale_memories_are_each_settled_in_a_click(sign_in, memory, write):
    old = memory.remember("We test with Cypress.")
    write("memory/atoms/new.md", f"---\nstatus: draft\nconflicts: [{old.id}]\n---\nWe test with Playwright.\n")
    write("memory/atoms/fees.md", "---\nstatus: draft\n---\nThe fee table may be partitioned.\n")
    write("memory/procedures/rotate.md", "---\ndate: 2020-01-06\n---\n# Rotate the key\n\nAsk Mei.\n")
    page = sign_in(memory)
    page.get_by_role("link", name="Inbox").click()
    expect(page.locator(".rival")).to_contain_text("We test with Cypress.")
    for waiting, action in [(3, "Use the new one"), (2, "Retire"), (1, "Approve")]:
        expect(page.locator("nav .badge")).to_have_text(str(waiting))
        press(page, action)
    expect(page.locator(".empty")).to_have_text("Nothing is waiting.")
    current = sorted(atom.summary for atom in memory.list(kinds=["atom", "procedure"]))
    assert current == ["The fee table may be partitioned.", "We test with Playwright."]


def save_atoms(write, count, fields="evidence: their words"):
    for number in range(count):
        write(f"memory/atoms/{number:03}.md", f"---\nid: atom-{number:03}\n{fields}\n---\nFact number {number}.\n")


def row(page, text):
    return page.locator(".row").filter(has_text=text)


def press_for_ticked(page, name):
    page.get_by_role("group", name="For the ticked rows").get_by_role("button", name=name).click()


@pytest.mark.parametrize("with_script", [True, False])
def test_ticked_atoms_are_retired_in_one_click_and_one_commit_and_put_back(sign_in, memory, write, git, with_script):
    save_atoms(write, 25)
    page = sign_in(memory, java_script_enabled=with_script)
    page.goto("/browse/atoms")
    boxes = page.get_by_role("checkbox", name="Tick: ")
    boxes.last.press("Enter")  # It must not press the first row's button.
    boxes.last.uncheck()
    boxes.first.click()
    if with_script:
        boxes.nth(19).click(modifiers=["Shift"])
    else:
        boxes.nth(19).check()
    count = 20 if with_script else 2
    press_for_ticked(page, "Retire")
    expect(page.get_by_role("status")).to_contain_text(f"Retired {count} atoms.")
    expect(boxes).to_have_count(25 - count)
    assert len(git(memory.root, "show", "--name-only", "--format=").split()) == count
    assert "Approve" not in git(memory.root, "log", "--format=%s")
    press(page, "Undo")
    expect(boxes).to_have_count(25)


@pytest.mark.parametrize("with_script", [True, False])
def test_the_inbox_pages_counts_and_keeps_its_place(sign_in, memory, write, with_script):
    save_atoms(write, 90, "status: draft")
    page = sign_in(memory, java_script_enabled=with_script)
    page.goto("/inbox")
    follow(page, "Next →")
    row(page, "number 70.").get_by_role("button", name="Reject").click()
    expect(page.locator("nav .badge")).to_have_text("89")
    expect(page.locator(".pager")).to_contain_text("51 to 89 of 89")
    expect(row(page, "number 71.")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Undo")).to_be_in_viewport()


def test_the_start_text_is_exact_and_each_line_can_be_approved_edited_and_retired(sign_in, memory, write):
    save_atoms(write, 3, "evidence: their words\nproject: shop/payments")
    write("MEMORY.md", "# Memory\n\nI review on Fridays.\n")
    memory.as_(project="shop/mobile").remember("Mobile ships weekly.")
    memory.log("Rotated the signing key")
    agent, page = memory.as_(agent="default", project="shop/payments"), sign_in(memory)
    follow(page, "Start text")
    follow(page, "payments")
    row(page, "number 0.").get_by_role("button", name="Approve").click()
    expect(row(page, "number 0.").get_by_role("button", name="Approve")).to_have_count(0)
    row(page, "number 1.").get_by_role("button", name="Retire").click()
    expect(row(page, "number 1.")).to_have_count(0)
    row(page, "on Fridays").get_by_role("link", name="Edit").click()
    page.get_by_label("Text").fill("I review on Mondays.")
    press(page, "Save")
    expect(row(page, "on Mondays")).to_be_visible()
    expect(row(page, "signing key").get_by_role("link", name="Edit")).to_be_visible()
    text = "\n".join(page.locator(".verbatim").all_text_contents())
    assert text == agent.wake() and "Mobile" not in text
    assert memory.show("atom-000").fields["approved"] == "asha"


def test_a_double_click_does_it_once_and_shows_no_error(sign_in, memory, write):
    save_atoms(write, 3, "status: draft")
    page = sign_in(memory)
    page.goto("/inbox")
    box = row(page, "number 0.").get_by_role("button", name="Reject").bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    expect(page.locator("nav .badge")).to_have_text("2")
    page.mouse.down(click_count=2)  # a slow second click, on the row that has moved up
    page.mouse.up(click_count=2)
    page.goto("/edit/atom-001")
    page.get_by_label("Text").fill("Saved once.")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert [atom.status for atom in memory.list(kinds="atom", all=True)] == ["archived", "draft", "draft"]


def test_a_stale_tab_cannot_decide_on_what_it_does_not_show(sign_in, memory, write):
    save_atoms(write, 2, "status: draft")
    page = sign_in(memory)
    page.goto("/inbox")
    memory.approve("atom-000")
    row(page, "number 0.").get_by_role("button", name="Reject").click()
    expect(page.get_by_role("alert")).to_contain_text("atom-000 has changed since it was shown")
    memory.edit("atom-001", "Something else entirely.")
    row(page, "number 1.").get_by_role("button", name="Approve").click()
    expect(row(page, "Something else entirely.")).to_be_visible()
    assert [atom.status for atom in memory.list(kinds="atom", all=True)] == ["active", "draft"]


def test_a_mistake_is_shown_beside_its_field_with_the_input_kept(sign_in, memory, shop):
    atom, page = memory.remember(BATCH, tags=["ledger"]), sign_in(memory)
    page.goto("/agents/default")
    page.get_by_label("Selector").fill("tags:ledger")
    press(page, "Equip")
    expect(page.locator("form + .problem")).to_contain_text("Did you mean tag:ledger?")
    expect(page.get_by_label("Selector")).to_have_value("tags:ledger")
    page.goto("/agents")
    page.get_by_label("Add an agent").fill("release bot!")
    press(page, "Add")
    expect(page.locator("form + .problem")).to_be_visible()
    expect(page.get_by_label("Add an agent")).to_have_value("release bot!")
    page.goto(f"/share/{atom.id}")
    page.get_by_label("Names").fill("user:rav")
    press(page, "Update the preview")
    expect(page.locator("#acl + .problem")).to_contain_text("rav")
    expect(page.get_by_label("Names")).to_have_value("user:rav")
    page.get_by_label("Names").fill("")
    press(page, "ravi")
    expect(page.locator("pre").first).to_contain_text("user:ravi")


def test_editing_keeps_what_was_typed_and_says_what_was_saved(sign_in, memory):
    atom, page = memory.remember("Retries stop after three attempts."), sign_in(memory)
    file = memory.root / atom.path
    file.write_text(file.read_text().replace("three", "four"))
    page.goto(f"/edit/{atom.id}")
    page.get_by_label("Text").fill("Connect to postgres://app:s3cr3tPw9x@db/app first.")
    press(page, "Edit tags and other fields too")
    whole = page.get_by_label("The whole file")
    whole.fill(whole.input_value().replace("status: active", "status: actve"))
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text(["Saved.", "Removed before saving: a secret", "status: actve"])
    assert memory.show(atom.id).text.startswith("Connect to postgres://app:[redacted")


def test_search_by_meaning_groups_a_conversation_and_keeps_its_filter(sign_in, memory, chat):
    talk = ["Plan the storefront work", "Payments is not released on Fridays.", "So no deploys on a Friday.", "Right."]
    memory.import_(chat("releases", *talk, "Releases wait until Monday morning."))
    memory.index(semantic=True)
    page = sign_in(memory)
    page.goto("/search?in=records")
    page.get_by_role("searchbox").fill("which day of the week should I avoid shipping?")
    press(page, "Search")
    expect(page.locator(".hits h2")).to_have_text([talk[0]])
    expect(page.locator("#tally")).to_contain_text("passages, in 1 place")
    expect(page.locator(".chips [aria-current]")).to_have_text("Records")
    page.locator(".passages a").first.click()
    expect(page.locator("#found")).to_contain_text("day")


def test_every_dot_of_a_crowded_graph_opens_its_own_page(sign_in, memory, write):
    for number in range(40):
        title = "Limits" if number < 3 else f"A rather long title, number {number}"
        write(f"wiki/p{number}.md", f"# {title}\n\n[[p{number % 3}]] [[p{(number * 7) % 40}]]\n")
    page = sign_in(memory, viewport={"width": 1400, "height": 1400})
    page.goto("/graph")
    covered = """dots => dots.filter(dot => {
        const box = dot.getBoundingClientRect();
        return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) !== dot;
    }).length"""
    assert page.locator("circle").evaluate_all(covered) == 0
    assert sorted(page.locator("svg text", has_text="Limits").all_text_contents()) == [
        f"Limits (p{n})" for n in range(3)
    ]


def test_from_a_repeat_to_a_guard_on_the_usage_page(sign_in, memory):
    said = "Never run `npm install` in this repository."
    atom = memory.as_(agent="default").remember(said)
    memory.live.wake("<i>monday")
    memory.live.recall(said, "<i>monday")
    page = sign_in(memory)
    follow(page, "Usage")
    expect(page.locator(".chart rect")).to_have_count(1)
    expect(page.locator(".repeats")).to_contain_text("the agent had it")
    press(page, "Make it a guard")
    expect(page.get_by_role("status")).to_contain_text("It is a guard now.")
    assert "npm install" in memory.show(atom.id).fields["when"]["commands"][0]
    assert memory.show(atom.id).fields["guard"] == "ask"
    follow(page, "<i>monday")
    expect(page.locator("main")).to_contain_text("why: among the most important atoms")
