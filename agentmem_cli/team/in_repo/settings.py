"""`.agentmem/team.yaml`. Anyone who can open a pull request can write it, so it only chooses among fixed things."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.team.findings import line_of
from agentmem_cli.team.in_repo.instructions import RULE_FORMATS
from agentmem_cli.team.in_repo.repository import SETTINGS
from agentmem_cli.workspace import config, yamltext
from agentmem_cli.workspace.user import parse_settings


class Settings(NamedTuple):
    id: str
    name: str
    rules_for: Sequence[str] = ()  # the clients that get a file for each rule that names paths

    def as_text(self) -> str:
        fields = {"format": config.FORMAT, "id": self.id, "name": self.name}
        comment = f"# Rules that name paths also get a file each for these clients: any of {', '.join(RULE_FORMATS)}.\n"
        return yamltext.dump(fields) + comment + yamltext.dump({"rules_for": list(self.rules_for)})


def parse(text: str) -> Settings:
    fields = yamltext.lower_keys(parse_settings(text, SETTINGS))
    config.check_format(fields, SETTINGS)
    for name in fields:
        if name not in ("format", *Settings._fields):
            reason = f"`{name}` means nothing here: the settings are format, id, name and rules_for"
            raise BrokenFileError(SETTINGS, line_of(text, re.escape(name)), reason)
    if not (fields.get("id") and fields.get("name")):
        raise BrokenFileError(SETTINGS, 1, "the team needs an `id` and a `name`")
    rules_for = yamltext.as_list(fields.get("rules_for"))
    if rules_for is None or not set(rules_for) <= RULE_FORMATS.keys():
        raise BrokenFileError(SETTINGS, line_of(text, "rules_for"), f"rules_for takes {', '.join(RULE_FORMATS)}")
    return Settings(str(fields["id"]), str(fields["name"]), rules_for)
