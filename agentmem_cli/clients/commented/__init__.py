"""Settings files that people comment: JSON5 and YAML. An edit adds or cuts our own text, and rewrites nothing else.

Libraries parse both. They cannot write them back as they were, so `spans.py` finds where each value stands,
and `edits.py` changes the text there.
"""

from abc import abstractmethod
from collections.abc import Iterator

import json5
import yaml

from agentmem_cli.clients.commented import edits, spans
from agentmem_cli.clients.commented.edits import Keys
from agentmem_cli.clients.records import Record, mapping
from agentmem_cli.clients.settings import SERVER, Commands, SettingsFile
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.text import decode_text


class CommentedFile(SettingsFile):
    """A client subclasses one of the two below, and says what we add."""

    holds = "the entry that enables our plugin"
    blank = ""  # the text of a file without settings

    @abstractmethod
    def our_entries(self, settings: Record, commands: Commands) -> dict[Keys, object]:
        """By the keys of a mapping or a list, what our name has in it: a value, `edits.LISTED`, or None for nothing."""

    @abstractmethod
    def parse(self, text: str) -> object: ...

    @abstractmethod
    def spans(self, text: str) -> spans.Span: ...

    def settings(self) -> Record:
        try:
            return self._settings_in(decode_text(self.path.read_bytes())) if self.path.is_file() else {}
        except ValueError as error:
            raise AgentmemError(f"{self.path} cannot be read: {error}") from None

    def edit(self, text: str, commands: Commands) -> str:
        before = self._settings_in(text)
        entries = self.our_entries(before, commands)
        edited = start = text if text.strip() else self.blank
        for keys, value in entries.items():
            if commands.hook and value is not None:
                edited = edits.put(edited, self.spans, (*keys, SERVER), value, value_at(before, *keys, SERVER))
            else:
                edited = edits.remove(edited, self.spans, (*keys, SERVER))
        if edited == start:
            return text
        ours = [(*keys, SERVER) for keys in entries]
        if sorted(_values(self._settings_in(edited), ours)) != sorted(_values(before, ours)):
            raise ValueError("our entries cannot be edited without changing yours")
        return "" if edited.split() == self.blank.split() else edited

    def _settings_in(self, text: str) -> Record:
        try:
            settings = self.parse(text) if text.strip() else None
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        if not isinstance(settings, dict | None):
            raise ValueError("it is not a mapping of settings")
        return settings or {}


class Json5File(CommentedFile):
    blank = "{\n}\n"

    def parse(self, text: str) -> object:
        try:
            return json5.loads(text)
        except ValueError as error:
            raise ValueError(str(error).replace("<string>:", "line ")) from None

    def spans(self, text: str) -> spans.Span:
        return spans.of_json5(text)


class YamlFile(CommentedFile):
    def parse(self, text: str) -> object:
        try:
            return yaml.safe_load(text)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            raise ValueError(f"not valid YAML at line {mark.line + 1}" if mark else "not valid YAML") from None

    def spans(self, text: str) -> spans.Span:
        return spans.of_yaml(text)


def value_at(settings: object, *keys: str) -> object:
    for key in keys:
        settings = mapping(settings).get(key)
    return settings


def _values(value: object, ours: list[Keys], keys: Keys = ()) -> Iterator[Keys]:
    """Each of the person's own settings, as the keys that lead to it and then its value."""
    if keys in ours or value is None:
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _values(inner, ours, (*keys, str(key)))
    elif isinstance(value, list):
        yield from ((*keys, repr(item)) for item in value if (*keys, item) not in ours)
    else:
        yield (*keys, repr(value))
