"""Atoms whose words turn out not to count: the person rewound past them, or they were a template's or a secret."""

from collections.abc import Iterator

from agentmem_cli.clients.messages import Origin
from agentmem_cli.distill.edits import is_unreviewed
from agentmem_cli.distill.neighbours import MOST_COMPARED
from agentmem_cli.distill.reconcile import Reconciler
from agentmem_cli.distill.sources import Source
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import one_line


def archive_withdrawn(view: View, reconciler: Reconciler, sources: list[Source]) -> None:
    if not view.count(Scope.everything("atom")):
        return
    found = [(atom, "its turn was rewound") for source in sources for atom in _rewound(view, source)]
    found += [(atom, "it came from a template") for atom in _from_templates(view, sources)]
    found += [(atom, "its words held a secret") for source in sources for atom in _since_redacted(view, source)]
    for atom, reason in found:
        if atom.kind == "atom" and atom.status in ("active", "draft") and is_unreviewed(atom):
            reconciler.edit_of(atom).archive(reason)
            for older in filter(None, map(view.find, atom.supersedes)):
                if older.fields.get("status") == "superseded" and not older.team:
                    reconciler.edit_of(older).make_current()


def _rewound(view: View, source: Source) -> Iterator[Asset]:
    if source.asset.kind != "session" or not source.abandoned:
        return
    gone = {f"{source.asset.path}#{anchor}" for anchor in source.abandoned}
    for atom in view.citing(source.asset.path):
        is_said_elsewhere = any(not citation.startswith(source.asset.path) for citation in atom.sources)
        if atom.sources[0] in gone and not is_said_elsewhere:
            yield atom


def _since_redacted(view: View, source: Source) -> Iterator[Asset]:
    """A later message showed that a word of this one is a secret. It is now read again, without that word."""
    redacted = {source.cite(turn) for turn in source.new_turns if "[redacted " in turn.message.text}
    if source.asset.kind != "session" or not redacted:
        return
    stored = one_line(source.asset.text)
    for atom in view.citing(source.asset.path):
        if atom.sources[0] in redacted and one_line(atom.evidence) not in stored:
            yield atom


def _from_templates(view: View, sources: list[Source]) -> Iterator[Asset]:
    """The first copies of a template were distilled before anything showed it to be one."""
    messages = (turn.message for source in sources for turn in source.new_turns)
    for template in {message.text for message in messages if message.origin == Origin.TEMPLATE}:
        for atom in view.similar(template, Scope.everything("atom"), MOST_COMPARED):
            if atom.evidence and atom.evidence in template:
                yield atom
