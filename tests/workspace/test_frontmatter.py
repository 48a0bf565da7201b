import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace import assets, frontmatter, yamltext

FUSSY = "---\r\n# who to ask\r\nversion: 1.10\r\nstatus:   active  # for now\r\ntags: [a, b]\r\n---\r\nText"


def parse(text, path="memory/atoms/a.md"):
    return assets.parse(path, text, "asha")


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_changing_a_field_changes_only_its_line(memory, write, codec):
    file = write("note.md", FUSSY.encode(codec))
    memory.edit("note.md", fields={"status": "archived"})
    assert file.read_bytes() == FUSSY.replace("active", "archived").encode(codec)


def test_bytes_of_another_encoding_survive_an_edit(memory, write):
    mixed = "---\nstatus: active\n---\n上午\n".encode() + "下午讨论了部署\n".encode("gbk")
    file = write("note.md", mixed)
    assert memory.edit("note.md", fields={"status": "archived"}).status == "archived"
    assert file.read_bytes() == mixed.replace(b"active", b"archived")


def test_invalid_yaml_is_reported_searchable_and_never_rewritten(cli, write):
    text = "---\nname: rule\ndescription: Rule: read this\n---\nAlways squash before merging.\n"
    file = write("rule.md", text)
    result = cli("edit", "rule.md", "--set", "status=archived")
    assert (result.code, file.read_text()) == (1, text)
    assert "rule.md:3:" in result.err
    assert [hit["path"] for hit in cli("search", "squash", "--json").json] == ["rule.md"]
    assert "rule.md:3:" in cli("status").out


def test_a_block_list_keeps_its_style_and_comments():
    text = "---\nequip:\n  - a  # first\n  # why b\n  - b\nother: 1\n---\n"
    changed = frontmatter.set_fields(text, {"equip": ["a", "b", "c"]}, "x.md")
    assert changed == text.replace("  - b\n", "  - b\n  - c\n")


def test_a_leading_rule_is_not_frontmatter():
    text = "---\nSome thoughts on the day.\n---\nMore.\n"
    assert (parse(text).text, parse(text).problem) == (text, "")


def test_a_first_key_may_have_spaces():
    assert parse("---\ndate created: 2026-02-03\nstatus: archived\n---\n").status == "archived"


def test_fields_are_read_flat_or_under_metadata_in_any_case():
    asset = parse("---\nMetadata:\n  Type: Lesson\nTags: Ops, '#db'\nnote: |\n  two\n  lines\nstatus: planning\n---\nx")
    assert (asset.type, asset.tags[0], asset.status) == ("lesson", "ops", "planning")
    assert asset.to_json()["note"] == "two\nlines\n"


@pytest.mark.parametrize(
    ("path", "text", "date"),
    [
        ("memory/2026-02-04_slug.md", "", "2026-02-04"),
        ("memory/c-20260204-0930.md", "", "2026-02-04"),
        ("memory/archive/weekly-2026-W06.md", "", "2026-02-02"),
        ("日记.md", "## 2/27/2025 - Title", "2025-02-27"),
        ("a.md", "---\ndate: Feb 4th, 2026\n---\n", "2026-02-04"),
        ("a.md", "---\ndate: 04.02.2026\n---\n", "2026-02-04"),
        ("a.md", "---\ndate: 2026-02-04T09:00:00Z\n---\n", "2026-02-04"),
        ("a.md", "no date here", ""),
    ],
)
def test_dates_come_from_names_headings_and_fields(path, text, date):
    assert parse(text, path).date == date


def test_an_ambiguous_date_is_reported_not_guessed():
    asset = parse("---\nid: a\ndate: 03/04/2026\n---\n")
    assert asset.date == ""
    assert asset.problem.startswith("memory/atoms/a.md:3: date is unclear")


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 5000,
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        "a: " + "x" * 300_000,
        "a: 1\nA: 2\n",
    ],
    ids=["nesting", "aliases", "size", "twice"],
)
def test_yaml_past_a_limit_is_refused(text):
    with pytest.raises(BrokenFileError):
        yamltext.load(text, "x.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n\tb: 1\n", "x:2: .*not tabs"),
        ("a:\xa01\nb: 2\n", "non-breaking space"),
        ("```yaml\na: 1\n```", "code fence"),
    ],
)
def test_a_yaml_error_names_its_cause(text, message):
    with pytest.raises(BrokenFileError, match=message):
        yamltext.load(text, "x")


texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=30) | st.text("ab1 :#-.,['", max_size=8)
values = texts | st.integers(-5, 10**6) | st.booleans() | st.lists(texts, max_size=3)
LINES = {
    "status": "status: active  # for now",
    "version": "version: 1.10",
    "tags": "tags:\n  - one\n  - two",
    "note": "note: |\n  a block\n  of text",
    "empty": "empty:",
    "quoted": "quoted: 'it''s'",
    "": "# a comment",
}


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.permutations(list(LINES)),
    st.sampled_from([*filter(None, LINES), "new"]),
    values,
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_edit_reads_back_and_leaves_the_other_lines(order, key, value, newline):
    before = ("---\n" + "".join(LINES[name] + "\n" for name in order) + "---\nbody").replace("\n", newline)
    after = frontmatter.set_fields(before, {key: value}, "x.md")
    assert yaml.safe_load(frontmatter.split(after).yaml)[key] == value
    assert frontmatter.split(after).body == "body"
    for name in set(order) - {key}:
        assert (LINES[name] + "\n").replace("\n", newline) in after


@pytest.mark.parametrize(
    "line",
    [
        "- visibility: private",
        "  * acl: user:ravi",
        "| visibility | private |",
        "> visibility: private",
        "**Visibility:** private",
        "visibility: private",
        "~~~yaml\nvisibility: private\n~~~",
    ],
)
def test_prose_about_visibility_does_not_remove_the_profile(memory, write, line):
    write("MEMORY.md", f"# Memory\n\nI make new repositories like this:\n{line}\n")
    assert "new repositories" in memory.as_(agent="default").wake()
    assert memory.status().problems == []


@pytest.mark.parametrize("head", ["", "\n---\n", "# Title\n\n---\ntags:\n  - a\n", "+++\n", "<!--\n"])
def test_access_fields_that_just_miss_being_frontmatter_are_reported(head):
    assert frontmatter.read(f"{head}visibility: private\n---\nText\n", "note.md").access_unclear
