from agentmem_cli.index.view import Scope


def view_of(memory):
    return memory._handle.read(lambda view: view)


def atom(write, name, text, **fields):
    frontmatter = "".join(f"{key}: {value}\n" for key, value in fields.items())
    write(f"memory/atoms/{name}.md", f"---\nid: {name}\n{frontmatter}---\n{text}\n")


def ids(assets):
    return [asset.id for asset in assets]


def test_similar_assets_come_by_their_rarest_words_and_stay_within_the_scope(memory, write):
    for number in range(5):
        atom(write, f"common{number}", f"The worker number {number} retries.")
    atom(write, "rare", "Webhooks are signed.")
    atom(write, "both", "The worker signs webhooks.", status="superseded")
    atom(write, "hidden", "The worker signs webhooks.", owner="ravi")
    write("note.md", "The worker signs webhooks.")
    view = view_of(memory)
    assert ids(view.similar("worker webhooks", Scope.everything("atom"), 2)) == ["both", "rare"]
    assert ids(view.similar("worker webhooks", Scope(["atom"]), 1)) == ["rare"]
    assert view.similar("the of", Scope(), 5) == []


def test_the_first_assets_come_in_the_order_asked_for(memory, write):
    atom(write, "old", "A.", type="fact", date="2026-01-01", weight=3)
    atom(write, "new", "B.", type="fact", date="2026-02-01", weight=1)
    atom(write, "rule", "C.", type="constraint", date="2025-01-01", weight=2, tags="[x]")
    atom(write, "pin", "D.", pinned="true", date="2024-01-01", tags="[x]")
    atom(write, "gone", "E.", pinned="true", expires="2020-01-01")
    view, atoms = view_of(memory), Scope(["atom"])
    assert ids(view.first(atoms, 3, ["-pinned", ("type", ["constraint"]), "-date"])) == ["pin", "rule", "new"]
    assert ids(view.first(atoms, 2, ["-weight"])) == ["old", "rule"]
    assert ids(view.first(atoms, 1, selected=["tag:x"])) == ["rule"]
    assert (view.count(atoms), view.count(atoms, ["tag:x"])) == (4, 2)


def test_percent_and_underscore_are_no_wildcards_in_what_an_asset_must_contain(memory, write):
    write("a.md", "100% of A_B")
    write("b.md", "1000 of axb")
    assert ids(view_of(memory).containing(Scope(), ["0%", "a_b"])) == ["a"]


def test_derived_assets_are_found_by_a_field_that_they_lack(memory, write):
    atom(write, "old", "A.", sources="[a.md]")
    atom(write, "new", "B.", sources="[a.md]", extractor="builtin")
    atom(write, "typed", "C.")
    assert ids(view_of(memory).derived_without(Scope(), "extractor")) == ["old"]
