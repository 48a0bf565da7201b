import re

import pytest

from agentmem_cli.hub.pages import filters
from agentmem_cli.hub.pages.routes import PAGES
from agentmem_cli.hub.tenants import Tenant

ADDRESSES = [(line.split()[0], re.sub(r"\{.*\}", "MEMORY.md", line.split()[1])) for line in PAGES]


def test_every_page_needs_a_sign_in(serve, memory):
    client = serve(memory)[1]
    assert client.get("/sign-in?key=wrong").status_code == 401
    client.cookies.set(f"agentmem-{client.base_url.port}", "WyIiLCBbImRlZmF1bHQiLCAiYXNoYSJdXQ.00")
    assert {client.request(method, address).status_code for method, address in ADDRESSES} == {401}


def test_every_change_needs_the_forms_own_token(hub):
    posts = [address for method, address in ADDRESSES if method == "POST"]
    assert {hub.client.post(address, data={"csrf": "é"}).status_code for address in posts} == {403}


def test_a_form_sent_from_another_site_is_refused(hub, memory):
    form = {"csrf": hub.field("/workspaces", "csrf"), "text": "Planted."}
    assert hub.client.post("/remember", data=form, headers={"Origin": "http://localhost:3000"}).status_code == 403
    assert hub.get("/", headers={"Host": "rebound.example:8420"}).status_code == 403
    assert memory.list(kinds="atom") == []


def test_pages_forbid_inline_and_foreign_scripts_and_framing(hub):
    policy = hub.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert re.findall(r"script-src[^;]*", policy) == ["script-src 'self'"]


def test_no_link_in_the_example_workspace_is_dead(visit, example):
    hub, seen = visit(example), {"/"}
    for address in (queue := ["/"]):
        response = hub.get(address)
        assert response.status_code == 200, address
        links = {link.replace("&amp;", "&") for link in re.findall(r'(?:href|src)="(/[^"#]*)', response.text)}
        new = {link for link in links - seen if not link.startswith(("/share/", "/access/", "/history/", "/edit/"))}
        seen |= new
        queue += new
    assert {f"/show/{asset.path}" for asset in example.list(kinds=["atom", "wiki", "session"], all=True)} <= seen


def test_a_token_opens_only_its_users_workspace_until_it_is_revoked(visit, memory, tokens):
    atom = memory.remember("Asha's salary review is in March.")
    hub = visit(memory, tokens.add("ravi"))
    assert "salary" not in hub.get("/browse/atoms").text
    assert hub.get(f"/show/{atom.id}").status_code == 404
    assert hub.post("/workspaces", team="default", user="asha").status_code == 404
    assert "Ravi owns mobile" in hub.post("/remember", text="Ravi owns mobile.").text
    assert len(memory.list(kinds="atom")) == 1
    tokens.revoke("ravi")
    assert hub.get("/").status_code == 401


def test_the_owner_may_open_other_workspaces_only_while_there_are_no_tokens(hub, tokens):
    hub.server.tenants.memory(Tenant("shop", "ravi"), create=True).remember("Ravi owns mobile.")
    assert "Ravi owns mobile" in hub.post("/workspaces", team="shop", user="ravi").text
    tokens.add("ravi")
    assert hub.get("/").status_code == 401


def test_an_edit_keeps_the_files_other_bytes_and_is_the_commit_of_the_command(hub, write, memory, git):
    file = write("notes/a #1?.md", "---\r\nversion: 1.10  # pinned\r\n---\r\nOld.\r\n")
    address = filters.address("edit", "notes/a #1?.md")
    assert "Saved." in hub.post(address, base=hub.field(address, "base"), text="New.\r\nTwo.").text
    assert file.read_bytes() == b"---\r\nversion: 1.10  # pinned\r\n---\r\nNew.\r\nTwo.\r\n"
    assert git(memory.root, "log", "-1", "--format=%s") == "Edit notes/a #1?"


@pytest.mark.parametrize("meanwhile", ["changed by hand", "deleted", "nothing"])
def test_a_refused_edit_gives_the_text_back(hub, write, meanwhile):
    file = write("notes/plan.md", "No version here.\n")
    base = hub.field("/edit/notes/plan.md", "base")
    {"changed by hand": lambda: file.write_text("Theirs.\n"), "deleted": file.unlink, "nothing": str}[meanwhile]()
    response = hub.post("/edit/notes/plan.md", base=base, whole="1", text="---\nacl: [\n---\nMy long text")
    assert response.status_code == {"changed by hand": 409, "deleted": 404, "nothing": 400}[meanwhile]
    assert "My long text" in response.text
    assert not file.exists() or "My long text" not in file.read_text()


@pytest.mark.parametrize(
    "address",
    ["/show/..%2F..%2Fagentmem.yaml", "/edit/.git/config", "/show/%00", "/browse/none", "/agents/a%20b"],
)
def test_a_bad_address_is_an_error_page(hub, address):
    response = hub.get(address)
    assert response.status_code in (400, 404) and "That did not work" in response.text


def test_a_hit_deep_in_a_long_conversation_opens_at_its_message(hub, memory, chat):
    memory.import_(chat("long", *(f"turn number {n}" for n in range(450)), "the zeppelin landed"))
    link = re.search(r'href="(/show/[^"#]*)#found', hub.get("/search?q=zeppelin").text)[1]
    page = hub.get(link).text
    assert "401 to 451 of 451" in page and "zeppelin" in page.partition('id="found"')[2].partition("</li>")[0]


def test_only_what_was_previewed_is_proposed(hub, memory, shop):
    atom = memory.remember("Keep event IDs for 90 days.")
    digest = hub.field(f"/share/{atom.id}", "digest")
    memory.edit(atom.id, "Keep event IDs for 90 days, and my password is in the drawer.")
    response = hub.post(f"/share/{atom.id}", digest=digest)
    assert response.status_code == 409 and "in the drawer" in response.text
    assert not memory.teams.proposals()


def test_a_teams_asset_is_changed_and_unshared_by_proposal(hub, memory, shop):
    atom = memory.remember("Keep event IDs for 90 days.")
    memory.teams.accept(memory.teams.share(atom.id).id)
    address = f"/share/{memory.show(atom.id).path}"
    for choices, expected in [({"text": "Keep them a year."}, ["Keep them a year."]), ({"unshare": "1"}, [])]:
        digest = re.search(r'name="digest" value="(\w+)"', hub.post(address, **choices).text)[1]
        assert "Proposed to shop" in hub.post(address, digest=digest, **choices).text
        [proposal] = memory.teams.proposals()
        assert "Accepted" in hub.post(f"/review/{proposal.commit}", team="shop", action="accept").text
        assert [found.summary for found in memory.list("team:shop", kinds="atom")] == expected


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) [b](JaVaScRiPt&#58;alert(1)) <data:text/html,x> [c](//host.invalid)",
        '![a"><img src=x>](https://host.invalid/pixel.png)',
        '[[<img src=x>]] [[ledger|"><img src=x>]] <!-- <img src=x> -->',
        '```"><img src=x>\ncode\n```\n[a](/\\host.invalid "x\\" onclick=\\"y")',
    ],
)
def test_markdown_yields_no_tag_or_link_of_its_own(text):
    page = filters.rendered(text, "wiki/a.md", {"ledger": "wiki/ledger.md"})
    assert set(re.findall(r"<(\w+)", page)) <= {"p", "a", "span", "pre", "code"}
    assert all(link.startswith("/show/") for link in re.findall(r'href="([^"]*)', page))


def test_links_between_files_stay_inside_the_hub():
    page = filters.rendered(
        "[up](../notes/on%20call.md#x), [[ledger#fees|the books]]", "wiki/a.md", {"ledger": "wiki/l.md"}
    )
    assert re.findall(r'href="([^"]*)">([^<]*)', page) == [
        ("/show/notes/on%20call.md", "up"),
        ("/show/wiki/l.md", "the books"),
    ]
