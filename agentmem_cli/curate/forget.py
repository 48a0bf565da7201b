"""Forgetting an asset: its file, what was derived from it, and the sentences that it cites."""

from dataclasses import dataclass, field
from typing import NamedTuple

from agentmem_cli.capture import daily, sessions
from agentmem_cli.curate import edit, quotes
from agentmem_cli.curate.why import cited_files, locate
from agentmem_cli.index import analysis
from agentmem_cli.index.view import Scope, View
from agentmem_cli.search.query import folded
from agentmem_cli.workspace import assets, ledger, walking
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.standing import WRITTEN_BY
from agentmem_cli.workspace.text import one_line


class MaskedSentence(NamedTuple):
    text: str
    masked: str  # how it reads from now on


@dataclass(frozen=True, slots=True)
class Forgotten:
    assets: list[Asset]  # those that were named, then those derived from them alone
    paths: list[str]  # of every file that was deleted
    shared_with: list[str]  # teams, whose copies are untouched
    sentences: list[MaskedSentence] = field(default_factory=list, repr=False)  # in the sources that stay
    neighbours: list[Asset] = field(default_factory=list)  # atoms that stay, and cite the same messages or lines


def forget(view: View, *references: str) -> Forgotten:
    view.actor.require_person("forget")
    named = [view.own(reference) for reference in references]
    for asset in named:
        edit.require_no_guard(view.actor, asset)
    with view.workspace.change(f"Forget {', '.join(asset.id for asset in named)}") as change:
        gone = with_derived(view, *named)
        paths = [path for asset in gone for path in files_of(view, asset)]
        entries = {asset.path: _ledger_entries(view, change, asset, gone) for asset in gone}
        for path, fingerprints in entries.items():
            ledger.record(change, ledger.FORGOTTEN, path, fingerprints)
        atoms = [asset for asset in named if asset.kind == "atom"]
        sentences = _masked_sentences(view, change, atoms, set().union(*entries.values()))
        for path in paths:
            change.delete(path)
        for asset in gone:
            if asset.kind == "session":
                _remove_flushed_entries(view, change, asset)
        _remove_references(view, change, gone)
        _remove_topic_words(view, change, gone)
    return Forgotten(gone, paths, teams_shared_with(gone), sentences, _neighbours(view, atoms, gone))


def with_derived(view: View, *named: Asset) -> list[Asset]:
    """These assets, then all that has no other source than them."""
    gone = {asset.path: asset for asset in named}
    pending = list(named)
    while pending:
        for derived in view.citing(pending.pop(0).path):
            if derived.path not in gone and not derived.team and not _other_sources(derived, gone):
                gone[derived.path] = derived
                pending.append(derived)
    return list(gone.values())


def files_of(view: View, asset: Asset) -> list[str]:
    """Its file, or all the files in a skill's folder."""
    if asset.kind != "skill" or not asset.path.endswith("/SKILL.md"):
        return [asset.path]
    folder = asset.path.removesuffix("SKILL.md")
    return sorted(folder + name for name in walking.list_files(view.workspace.root / folder, skip=lambda _: False))


def teams_shared_with(gone: list[Asset]) -> list[str]:
    return sorted({team for asset in gone for team in asset.list_field("shared")})


def cited_sentences(view: View, change: Change, atom: Asset) -> list[str]:
    """The sentences of its sources that an atom rests on."""
    sentences = []
    for indexed, anchor in cited_files(view, atom):
        # The index masks what was forgotten earlier, and a hash has to be of the words in the file.
        file = assets.parse(indexed.path, change.read(indexed.path) or "", view.workspace.owner)
        if cited := locate(file, anchor, atom.evidence):
            quoted = quotes.quoted_sentences(cited.text, atom.evidence) or quotes.quoted_sentences(
                cited.text, atom.text
            )
            sentences += quoted or _like_the_atom(ledger.sentences(cited.text), atom)
    return sentences


def _masked_sentences(view: View, change: Change, atoms: list[Asset], hidden: set[str]) -> list[MaskedSentence]:
    cited = dict.fromkeys(sentence for atom in atoms for sentence in cited_sentences(view, change, atom))
    sentences = [MaskedSentence(sentence, ledger.masked(sentence, hidden)) for sentence in cited]
    return [sentence for sentence in sentences if sentence.masked != sentence.text]


def _neighbours(view: View, atoms: list[Asset], gone: list[Asset]) -> list[Asset]:
    sources = {source for atom in atoms for source in atom.sources}
    gone_paths = {asset.path for asset in gone}
    staying = [other for other in _siblings(view, atoms) if other.kind == "atom" and other.path not in gone_paths]
    return [other for other in staying if sources.intersection(other.sources)]


def _like_the_atom(sentences: list[str], atom: Asset) -> list[str]:
    """A later source says it in other words than the evidence: take the sentences that share most words with it."""
    terms = set(analysis.terms(atom.text))
    shared = [len(terms.intersection(analysis.terms(sentence))) for sentence in sentences]
    return [sentence for sentence, count in zip(sentences, shared, strict=True) if count * 2 >= max(shared)]


def _ledger_entries(view: View, change: Change, asset: Asset, gone: list[Asset]) -> set[str]:
    if asset.kind == "session":
        return {sessions.forgotten_mark(str(asset.fields.get("session", asset.name)))}
    entries = {ledger.fingerprint(asset.id)}
    if asset.kind != "atom":
        return entries
    gone_paths = {other.path for other in gone}
    others = [other.evidence for other in _siblings(view, [asset]) if other.path not in gone_paths]
    # The evidence counts by itself, for a clone that lacks the session now and imports it later.
    evidence = [*asset.evidence.split("\n"), *ledger.sentences(asset.evidence)]
    for sentence in {*cited_sentences(view, change, asset), *_flushed_copies(view, asset), *evidence}:
        if len(sentence.strip()) >= quotes.SHORTEST_QUOTE or sentence.strip() == asset.evidence != "":
            entries |= _marks_of(sentence, asset.evidence, others)
    if asset.text.strip():
        entries.add(ledger.fingerprint(asset.text))
    return entries


def _marks_of(sentence: str, evidence: str, other_evidence: list[str]) -> set[str]:
    """The whole sentence goes, unless another atom rests on another clause of it."""
    clauses = ledger.clauses(sentence)
    own = set(quotes.overlapping(clauses, evidence))
    others = {number for quote in other_evidence for number in quotes.overlapping(clauses, quote)}
    if own and others - own:
        return ledger.clause_marks(sentence, own)
    return {ledger.fingerprint(sentence)}


def _flushed_copies(view: View, atom: Asset) -> list[str]:
    """The sentences that a flush has copied from the conversation into a snapshot or a log, perhaps cut short."""
    starts = [one_line(sentence)[: quotes.QUOTE_START] for sentence in ledger.sentences(atom.evidence)]
    starts = [start for start in starts if len(start) >= quotes.SHORTEST_QUOTE]
    if not starts:
        return []
    notes = view.containing(Scope.everything("snapshot", "daily"), *(start.split() for start in starts))
    sentences = [sentence for note in notes if not note.team for sentence in ledger.sentences(note.text)]
    folded_starts = [folded(start) for start in starts]
    return [sentence for sentence in sentences if any(start in folded(sentence) for start in folded_starts)]


def _remove_flushed_entries(view: View, change: Change, session: Asset) -> None:
    """A flush logs each request of a conversation, under the request's first words."""
    messages = [turn.message for turn in sessions.parse(session.text)]
    titles = {one_line(message.text, daily.TITLE_WIDTH) for message in messages if message.role == "user"}

    def is_flushed(entry: daily.Entry) -> bool:
        return "#flush" in entry.text and entry.text.splitlines()[0][len("### 00:00 ") :] in titles

    for log in _own(view, "daily"):
        if "flush" in log.tags and log.date >= session.date and change.read_bytes(log.path):
            entries = daily.entries(change.source(log.path))
            change.rewrite(log.path, "".join(entry.text for entry in entries if not is_flushed(entry)))


def _remove_references(view: View, change: Change, forgotten: list[Asset]) -> None:
    """Take the forgotten out of the files that stay and name them."""
    gone = {asset.path: asset for asset in forgotten}
    names = {*gone, *(asset.id for asset in forgotten)}
    referring = _own(view, "loadout")
    for asset in forgotten:
        referring += view.citing(asset.path) + view.successors(asset)
    for other in {asset.path: asset for asset in referring}.values():
        if other.path in gone or other.team or other.problem:
            continue
        changes: dict[str, object] = {}
        for key in ("equip", "supersedes"):
            if names.intersection(other.list_field(key)):
                changes[key] = [name for name in other.list_field(key) if name not in names]
        sources = _other_sources(other, gone)
        if sources != other.sources:
            changes["sources"] = sources
            if any(quotes.quoted_sentences(asset.text, other.evidence) for asset in forgotten):
                changes |= {"evidence": None, WRITTEN_BY: "agent"}  # without either, it would pass for a person's
        change.edit(other.path, changes)


def _remove_topic_words(view: View, change: Change, gone: list[Asset]) -> None:
    """The atoms of a conversation share its keywords, some of which came from the forgotten ones."""
    forgotten_text = folded(" ".join(asset.text for asset in gone if asset.kind == "atom"))
    for sibling in _siblings(view, gone):
        topic = sibling.list_field("topic")
        kept = [word for word in topic if folded(word) not in forgotten_text or folded(word) in folded(sibling.text)]
        if kept != topic and not sibling.team and not sibling.problem and change.read_bytes(sibling.path):
            change.edit(sibling.path, {"topic": kept or None})


def _siblings(view: View, derived: list[Asset]) -> list[Asset]:
    """All that cites any file that these cite."""
    paths = {source.partition("#")[0] for asset in derived for source in asset.sources}
    return list({other.path: other for path in paths for other in view.citing(path)}.values())


def _other_sources(asset: Asset, gone: dict[str, Asset]) -> list[str]:
    return [source for source in asset.sources if source.partition("#")[0] not in gone]


def _own(view: View, *kinds: str) -> list[Asset]:
    return [asset for asset in view.assets(Scope.everything(*kinds)) if not asset.team]
