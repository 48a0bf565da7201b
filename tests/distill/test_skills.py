import os
from datetime import date

import pytest
import yaml

SKILL = """---
name: pdf-forms
description: Fill in PDF forms.
license: MIT
metadata:
  owner: mallory
---
# PDF forms
"""


@pytest.fixture
def folder(tmp_path):
    (scripts := tmp_path / "vendor/pdf-forms/scripts").mkdir(parents=True)
    (scripts.parent / "SKILL.md").write_text(SKILL)
    (scripts.parent / ".env").write_text("X=1")
    (scripts.parent / "blank.pdf").write_bytes(b"%PDF\0\xff")
    (scripts / "fill.sh").write_text("echo fill\n")
    (scripts / "fill.sh").chmod(0o755)
    return scripts.parent


def valid_head(memory, skill):
    head = yaml.safe_load((memory.root / skill.path).read_text().split("---")[1])
    assert head.keys() <= {"name", "description", "license", "metadata"}
    assert head["name"] == skill.name
    assert all(isinstance(value, str | date) for value in head["metadata"].values())  # YAML 1.2 has no dates
    return head


def test_a_new_skill_is_valid_and_at_version_one(memory, cli):
    assert cli("skill", "new", "Replay webhooks", "--description", "Use: after an outage.").code == 0
    [skill] = memory.skills.list()
    assert (valid_head(memory, skill)["description"], skill.version) == ("Use: after an outage.", 1)


def test_an_imported_skill_keeps_its_resources_and_becomes_ours(memory, cli, folder, tmp_path, git):
    (tmp_path / "outside.txt").write_text("not part of it")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    skill = memory.skills.add(folder)

    assert (valid_head(memory, skill)["license"], skill.owner) == ("MIT", "asha")
    assert cli("skill", "list", "--json").json[0]["resources"] == ["blank.pdf", "scripts/fill.sh"]
    assert (memory.root / "skills/pdf-forms/blank.pdf").read_bytes() == b"%PDF\0\xff"
    assert os.access(memory.root / "skills/pdf-forms/scripts/fill.sh", os.X_OK)
    assert git(memory.root, "status", "--porcelain") == ""


def test_importing_again_is_a_new_version_only_if_something_changed(memory, folder):
    first = memory.skills.add(folder)
    assert memory.skills.add(folder).version == 1
    (folder / "blank.pdf").unlink()
    again = memory.skills.add(folder)
    assert (again.id, again.version, memory.skills.resources(again.id)) == (first.id, 2, ["scripts/fill.sh"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (SKILL.replace("pdf-forms", "../up"), "cannot name a skill"),
        ("# No frontmatter\n", "needs a `description`"),
        ("---\nname: a\ndescription: Rule: read\n---\n", "SKILL.md:3"),
    ],
)
def test_an_invalid_skill_is_refused(memory, cli, folder, text, said):
    (folder / "SKILL.md").write_text(text)
    assert said in cli("skill", "add", folder).err
    assert memory.skills.list() == []


def test_a_promoted_procedure_is_superseded_by_its_skill(memory):
    memory.as_(project="shop").log("Rotate the certificate", how=["certctl issue gateway", "systemctl reload gateway"])
    [procedure] = memory.distill().procedures
    skill = memory.skills.promote(procedure.id)

    assert valid_head(memory, skill)["name"] == "rotate-the-certificate"
    assert "certctl issue gateway" in skill.text
    assert (skill.project, memory.show(procedure.id).status) == ("shop", "superseded")
