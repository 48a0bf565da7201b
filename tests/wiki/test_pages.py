import hashlib
import shutil

import pytest

from agentmem_cli import Memory
from agentmem_cli.errors import NotFoundError
from agentmem_cli.wiki import merge

FILLER = "Every step is written down so that anyone can follow it. " * 30
HANDBOOK = f"""# Handbook

How the shop is run.

## Deploying

Ship on Tuesdays. See [rolling back](#rolling-back) and the [status page][status].

```sh
## not a heading, and [[ -f x ]] is no link
```

{FILLER}

## Rolling back

Redeploy the last tag. The refund policy is not affected.

{FILLER}

[status]: https://status.example.com
"""
REFUNDS = (
    "# Refund policy\n\nRefunds take five days.\n\nAsk finance first.\n\nRead the [guide](handbook.md#deploying).\n"
)


@pytest.fixture
def shop(docs):
    docs.add({"handbook.md": HANDBOOK, "refunds.md": REFUNDS})
    return docs


def test_a_long_document_is_cut_at_its_headings_and_each_page_cites_it(shop):
    assert shop.names() == {"index", "handbook", "handbook-deploying", "handbook-rolling-back", "refund-policy"}
    page = shop.memory.show("handbook-deploying")
    assert page.sources == ["docs/handbook.md"]
    assert page.fields["source_hashes"] == ["sha256:" + hashlib.sha256(HANDBOOK.encode()).hexdigest()]
    assert "## not a heading, and [[ -f x ]] is no link" in page.text
    assert "- [[handbook-rolling-back|Rolling back]]: Redeploy the last tag." in shop.text("handbook")
    assert "- [[handbook|Handbook]]: How the shop is run." in shop.text("index")
    assert shop.wiki.lint() == []


def test_links_and_names_become_wikilinks(shop):
    assert "[[handbook-rolling-back|rolling back]] and the [status page](https://status.example.com)" in shop.text(
        "handbook-deploying"
    )
    assert "[[handbook-deploying|guide]]" in shop.text("refund-policy")
    assert "The [[refund-policy|refund policy]] is" in shop.text("handbook-rolling-back")
    links = shop.wiki.links("refund-policy")
    assert [page.name for page in links.links] == ["handbook-deploying"]
    assert [page.name for page in links.backlinks] == ["handbook-rolling-back", "index"]
    assert ("wiki/refund-policy.md", "wiki/handbook-deploying.md") in shop.wiki.graph().edges


def test_a_name_is_linked_once_in_prose_in_any_script(docs):
    docs.add({"a.md": "# Notes\n\n`the ledger`\n\nThe ledger, the ledger. 先看部署方案再说。\n\n| [x](b.md) |\n|---|"})
    docs.add({"b.md": "# Ledger\n\nRows.", "c.md": "# 部署方案\n\n内容", "d.md": "# Day\n\nThe ledger, the ledger."})
    assert "`the ledger`" in docs.text("notes") and "先看[[部署方案]]再说" in docs.text("notes")
    assert "| [[ledger\\|x]] |" in docs.text("notes")
    assert "The [[ledger]], the ledger." in docs.text("day")


def test_search_follows_links_for_as_many_hops_as_asked(docs):
    docs.add(
        {
            "a.md": "# Alpha\n\nZebras are billed [monthly](b.md).",
            "b.md": "# Beta\n\nInvoices go to [finance](c.md).",
            "c.md": "# Gamma\n\nThey pay late.",
            "d.md": "# Delta\n\nUnrelated.",
        }
    )
    found = [
        [hit.path for hit in docs.memory.search("zebras", hops=hops) if "index" not in hit.path] for hops in (0, 1, 2)
    ]
    assert found == [["wiki/alpha.md", "wiki/beta.md", "wiki/gamma.md"][:count] for count in (1, 2, 3)]


def test_adding_again_changes_only_what_changed(shop, git):
    before, commit = shop.files(), git(shop.memory.root, "rev-parse", "HEAD")
    shop.add({})
    assert git(shop.memory.root, "rev-parse", "HEAD") == commit
    shutil.rmtree(shop.memory.workspace.cache)
    report = shop.add({"handbook.md": HANDBOOK.replace("last tag", "previous tag")})
    assert report.updated == ["wiki/handbook.md", "wiki/handbook-rolling-back.md"]
    assert {name for name, data in shop.files().items() if data != before[name]} == {
        "handbook.md",
        "handbook-rolling-back.md",
    }
    assert shop.memory.show("handbook-rolling-back").version == 2
    assert git(shop.memory.root, "status", "--porcelain") == ""


def test_hand_edits_survive_changes_to_the_source(shop):
    shop.edit("refund-policy", "Ask finance first.", "Ask Mei first.")
    shop.edit("refund-policy", "status: active", "status: active  # checked")
    for days in ("six", "seven"):
        assert shop.add({"refunds.md": REFUNDS.replace("five", days)}).conflicts == []
        assert f"Refunds take {days} days.\n\nAsk Mei first." in shop.text("refund-policy")
    assert b"# checked" in shop.files()["refund-policy.md"]


def test_where_both_changed_one_line_both_are_kept_and_lint_says_so(shop):
    shop.edit("refund-policy", "five days", "three days")
    assert shop.add({"refunds.md": REFUNDS.replace("five", "ten")}).conflicts == ["wiki/refund-policy.md"]
    assert f"three days.\n\n{merge.CONFLICT}\n> Refunds take ten days." in shop.text("refund-policy")
    assert [finding.rule for finding in shop.wiki.lint()] == ["conflict"]


@pytest.mark.parametrize(
    ("edited", "generated", "expected"),
    [
        ("abcX", "abC", "abCX"),
        ("Xabc", "Abc", "XAbc"),
        ("aBc", "abC", "aBC"),
        ("ac", "abcd", "acd"),
        ("aXc", "aXc", "aXc"),
    ],
)
def test_neighbouring_changes_merge(edited, generated, expected):
    assert merge.merged(merge.hashes("a\nb\nc"), "\n".join(edited), "\n".join(generated)) == "\n".join(expected)


def test_a_removed_source_takes_its_pages_and_the_links_to_them(shop):
    (shop.folder / "refunds.md").unlink()
    assert shop.wiki.add().removed == ["wiki/refund-policy.md"]
    assert "The refund policy is" in shop.text("handbook-rolling-back")
    assert shop.wiki.lint() == []


def test_a_page_that_was_edited_outlives_its_source(shop, cli):
    shop.edit("handbook-deploying", "Tuesdays", "Mondays")
    assert cli("wiki", "remove", "docs", "--json").json["kept"] == ["wiki/handbook-deploying.md"]
    assert shop.names() == {"handbook-deploying"}
    assert shop.wiki.add().documents == 0


def test_a_page_that_was_deleted_or_forgotten_does_not_come_back(shop):
    (shop.memory.root / "wiki/handbook-deploying.md").unlink()
    shop.memory.forget("handbook-rolling-back")
    shop.add({"handbook.md": HANDBOOK.replace("Ship", "Sail")})
    assert shop.names() == {"index", "handbook", "refund-policy"}
    assert "Redeploy" not in shop.wiki.read_source("docs/handbook.md")
    assert "[[" not in shop.text("handbook")


def test_a_page_of_the_same_name_is_never_overwritten(docs, write):
    write("wiki/index.md", "Mine.")
    write("wiki/setup.md", "Mine too.")
    docs.add(
        {
            "ios/setup.md": "# Setup\n\nXcode.",
            "web/setup.md": "# Setup\n\nNode.",
            "con.md": "Con",
            "x.md": "# ../..\n\nx",
        }
    )
    assert (docs.text("index"), docs.text("setup")) == ("Mine.", "Mine too.")
    assert "Xcode" in docs.text("setup-ios") and "Node" in docs.text("setup-web")


def test_a_page_with_broken_frontmatter_is_left_and_caught_up_once_mended(shop):
    shop.edit("refund-policy", "status: active", "status: [active")
    assert "a page with broken frontmatter" in shop.add({"refunds.md": REFUNDS.replace("five", "six")}).skipped
    shop.edit("refund-policy", "status: [active", "status: active")
    shop.add({})
    assert "six days" in shop.text("refund-policy")


def test_lint_finds_broken_links_orphans_and_changed_sources(shop, write, cli):
    write("wiki/lonely.md", "See [[Nowhere]], [[Refund Policy#Terms|this]] and `[[code]]`.")
    (shop.folder / "refunds.md").write_text("# Refund policy\n\nNone.")
    (shop.folder / "handbook.md").unlink()
    assert [(finding.rule, finding.path) for finding in shop.wiki.lint()] == [
        ("broken-link", "wiki/lonely.md"),
        ("orphan", "wiki/lonely.md"),
        ("missing-source", "wiki/handbook.md"),
        ("changed-source", "wiki/refund-policy.md"),
    ]
    assert cli("wiki", "lint").code == 1


def test_an_agents_pages_show_nowhere_to_another(shop, tmp_path):
    (secret := tmp_path / "merger.md").write_text("# Finance\n\nThe merger changes the [[refund-policy]].")
    shop.memory.as_(agent="scout").wiki.add(secret)
    other = shop.memory.as_(agent="default")
    assert "finance" in [page.name for page in shop.wiki.links("refund-policy").backlinks]
    seen = [other.wiki.links("refund-policy"), other.wiki.graph(), other.wiki.list(), other.wiki.lint()]
    seen += [other.list(), other.search("refund policy", hops=2)]
    assert "merger" not in str(seen) and "wiki/finance" not in str(seen)
    with pytest.raises(NotFoundError):
        other.wiki.read_source("merger.md")


def test_memory_is_not_copied_into_pages(shop, write):
    write("notes/open.md", "# Open\n\nFor all.")
    hidden = write("notes/hidden.md", "---\nagent: scout\n---\n# Hidden\n\nNot for all.")
    shop.memory.remember("A fact.")
    assert shop.wiki.add(shop.memory.root).added == ["wiki/open.md"]
    assert list(shop.wiki.add(hidden).skipped) == ["memory already"]


def test_clones_of_a_project_feed_the_same_pages_and_other_projects_their_own(memory, project):
    folders = [project("one"), project("clone", "https://git.example.com/shop/one"), project("two")]
    for folder in folders:
        (folder / "README.md").write_text(f"# Readme\n\nWritten in {folder.name}.")
        Memory.open(cwd=folder).wiki.add(folder)
    one, two = (Memory.open(cwd=folder).list(kinds="wiki") for folder in folders[::2])
    assert len(one) == len(two) == 2
    assert "Written in clone" in str(one) and "Written in two" not in str(one)


def test_a_cloned_workspace_reads_no_file_until_its_user_adds_it(shop):
    shutil.rmtree(shop.memory.workspace.state)
    assert {source.state for source in shop.wiki.list()} == {"elsewhere"}
    assert shop.wiki.add().documents == 0
    assert shop.add({}).added == []


def test_a_link_by_path_finds_a_page_with_either_suffix(memory, write):
    write("wiki/ops/refunds.markdown", "---\nid: wiki-refunds\n---\n# Refunds\n")
    write("wiki/start.md", "See [[wiki/ops/refunds]].\n")
    assert [page.id for page in memory.wiki.links("wiki/start.md").links] == ["wiki-refunds"]
