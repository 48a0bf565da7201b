"""Labelled real conversations, for training and scoring. docs/benchmarks.md describes the folder's form."""

import json
import os
import re
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agentmem_cli import Memory

PHRASE_WORDS = 5


@dataclass
class Engineer:
    name: str
    conversations: list[Path]
    labels: list[dict]

    @property
    def project(self):
        return self.name.partition("-")[0]

    def labels_of(self, text, evidence):
        """The labelled facts that an atom states."""
        return [label for label in self.labels if _states(text, evidence, label)]

    def facts_to_keep(self):
        replaced = {label["fact"] for label in self.labels if label.get("replaced_by")}
        return {label["fact"] for label in self.labels if label["grade"] == "keep"} - replaced

    def imported(self, folder):
        """A new workspace that holds the conversations."""
        os.environ.update(AGENTMEM_HOME=str(folder / "home"), AGENTMEM_BACKGROUND="off")
        memory = Memory.init(folder / self.name, user="bench").as_(project=self.project)
        memory.import_(*self.conversations)
        return memory


def engineers(data, scratch):
    sessions = data / "sessions"
    if not sessions.is_dir():
        sessions = scratch / "sessions"
        with tarfile.open(data / "sessions.tar.xz") as archive:
            archive.extractall(sessions, filter="data")
    found = []
    for file in sorted((data / "labels").glob("*.jsonl")):
        labels = [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]
        found.append(Engineer(file.stem, sorted((sessions / file.stem).glob("*.jsonl")), labels))
    return found


def _states(text, evidence, label):
    """It names the label's subject, and either rests on the same passage or has about half of the same words."""
    if not any(word.casefold() in text.casefold() for word in label["about"]):
        return False
    ours, theirs = _stems(text), _stems(label["fact"])
    is_alike = len(ours & theirs) >= max(4, (len(ours) + len(theirs)) / 4)
    return is_alike or _share_a_phrase(evidence, label["quote"])


def _share_a_phrase(one, other):
    shorter, longer = sorted((_words(one), _words(other)), key=lambda words: len(" ".join(words)))
    length = min(PHRASE_WORDS, len(shorter))
    return length > 1 and not _phrases(shorter, length).isdisjoint(_phrases(longer, length))


def _phrases(words, length):
    return {words[start : start + length] for start in range(len(words) - length + 1)}


def _stems(text):
    return {word[:6] for word in _words(text) if len(word) > 3}


@cache
def _words(text):
    return tuple(re.findall(r"\w+", text.casefold()))
