"""A proposal's title and description. A host mails both to every watcher, so neither quotes restricted text."""

import re
from collections.abc import Iterable

from agentmem_cli.team import contradictions
from agentmem_cli.team.effects import Effect
from agentmem_cli.team.trees import Tree
from agentmem_cli.workspace.markdown import code_block
from agentmem_cli.workspace.text import one_line

NOTHING = "Nothing."
TITLE_WIDTH = 72
LONGEST_QUOTE = 1500
LONGEST_SECTION = 7000  # `glab` takes the description as an argument, and four sections fit on any command line.
_VERBS = {"added": "Add", "changed": "Change", "retired": "Retire", "removed": "Remove"}
_WITHHELD = "Its audience is limited, so it is not quoted here: read it with `agentmem review`."


def main_effects(effects: list[Effect]) -> list[Effect]:
    """What a proposal is about: its members, else its assets, without the side effects of changing them."""
    members = [effect for effect in effects if effect.kind == "member"]
    assets = [effect for effect in effects if effect.kind != "file" and not effect.replaced_by]
    return members or assets or effects


def title(effects: list[Effect]) -> str:
    members = [effect for effect in effects if effect.kind == "member"]
    main = main_effects(effects)
    verbs = {_VERBS[effect.action] for effect in main}
    verb = verbs.pop() if len(verbs) == 1 else "Change"
    if members:
        noun = "member" if len(members) == 1 else "members"
        return one_line(f"{verb} {noun} {', '.join(effect.id for effect in members)}", TITLE_WIDTH)
    if len(main) != 1:
        return f"{verb} {len(main)} assets"
    [only] = main
    is_quotable = only.visibility == "team" and only.summary
    return one_line(f"{verb}: {only.summary}" if is_quotable else f"{verb} {only.id}", TITLE_WIDTH)


def description(effects: list[Effect], after: Tree) -> str:
    claims = [effect for effect in effects if effect.action in ("added", "changed") and effect.kind != "file"]
    removals = [effect for effect in effects if effect.action in ("retired", "removed") and effect.kind != "file"]
    rewritten = [effect for effect in claims if effect.diff]
    files = [effect for effect in effects if effect.kind == "file"]
    assets = [after.assets[effect.path] for effect in claims if effect.path in after.assets]
    sections = {
        "What is claimed": [*map(_claim, claims), *(f"{_name(file)} is {file.action}." for file in files)],
        "What it replaces": [_replaced(effect) for effect in removals + rewritten],
        "What it may contradict": [
            f"{_code(new.id)} may contradict {_code(old.id)}.\n\n{_quote(old.text, old.visibility)}"
            for new, old in contradictions.pairs(after, assets)
        ],
        "Who will see it": [_audience(effect) for effect in claims if effect.audience],
    }
    return "\n\n".join(f"## {heading}\n\n{_section(parts)}" for heading, parts in sections.items()) + "\n"


def condensed(description: str) -> str:
    """For a terminal: without blank lines, and without the sections that hold nothing."""
    filled = re.sub(rf"(?m)^## What it (?:replaces|may contradict)\n\n{re.escape(NOTHING)}$", "", description)
    return "\n".join(filter(None, filled.split("\n")))


def _claim(effect: Effect) -> str:
    if effect.kind == "member":
        return f"{_name(effect)} is {effect.action}: {_code(effect.summary)}"
    parts = [f"{_name(effect)} is {effect.action}, as version {_code(str(effect.version))}."]
    parts.append(_quote(effect.text, effect.visibility))
    if effect.guard:
        parts.append("**It is a guard**" + (f": {_code(effect.guard)}" if effect.visibility == "team" else "."))
    if effect.visibility == "team":
        parts += [f"- {_code(detail)}" for detail in effect.details]
        if effect.evidence:
            parts += ["In the words of its source:", _quote(effect.evidence)]
    return "\n\n".join(parts)


def _replaced(effect: Effect) -> str:
    if effect.action == "changed":
        return f"The earlier text of {_code(effect.id)}.\n\n{_quote(effect.diff, effect.visibility, 'diff')}"
    successor = f", in favour of {_code(effect.replaced_by)}" if effect.replaced_by else ""
    # Removed text is not quoted, since that would publish it again.
    quote = f"\n\n{_quote(effect.text, effect.visibility)}" if effect.action == "retired" else ""
    return f"{_name(effect)} is {effect.action}{successor}.{quote}"


def _audience(effect: Effect) -> str:
    warning = " **The audience is wider than before.**" if effect.widened else ""
    return f"- {_code(effect.id)}: {_code(effect.audience)}{warning}"


def _name(effect: Effect) -> str:
    return f"The {effect.kind} {_code(effect.id)}"


def _quote(text: str, visibility: str = "team", language: str = "text") -> str:
    """In a fence, where it can neither mention anyone nor pass for the description's own words."""
    text = text.strip("\n")
    clipped = text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "…"
    return code_block(clipped, language) if visibility == "team" else _WITHHELD


def _code(text: str) -> str:
    return "`" + one_line(text, 300).replace("`", "'") + "`"


def _section(parts: Iterable[str]) -> str:
    kept: list[str] = []
    length = 0
    for part in parts:
        length += len(part)
        if length > LONGEST_SECTION:
            return "\n\n".join([*kept, "There is more: `agentmem review` shows all of it."])
        kept.append(part)
    return "\n\n".join(kept) or NOTHING
