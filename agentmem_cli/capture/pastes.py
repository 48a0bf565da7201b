"""Telling what a person pasted from what they wrote, by its look: logs, diffs, code and reviews.

Losing a person's words is the worse mistake, so a line counts as theirs unless something shows that it is not.
"""

import re
from itertools import groupby

# A block this short is an example inside the person's sentence, such as the command that they want run.
LONGEST_EXAMPLE_LINES = 3
SHORTEST_REVIEW = 250
SHORTEST_ANNOUNCED_REVIEW = 60
# Only the start of a line is looked at, which keeps every pattern here quick.
_EXAMINED = 600

_FENCE = re.compile(r'\s*(`{3,}|~{3,}|""")[\w+-]*\\?\s*$')
_OUTPUT_LINE = re.compile(
    r"""
    \s*(?:
        [$❯➜⎿⏺●✓✔✗✘⨯×│├└╭╰┃>]\s | PS\ [A-Z]:\\ | \S+@\S+[:\ ]\S*\ ?[$%\#]\ |   # a prompt, a quotation, a tree
        (?:={3,}|-{3}|\+{3})\ \S | @@\ | diff\ --git | index\ \w+\.\.\w+ |       # a banner, or a diff's head
        \+\s*$ | [+-](?:\t|\ {4}) | \d+\ [+|-](?!\ [^\W\d]) | \d+\ \| |          # a diff's line, a numbered line
        \[?\d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d:\d\d | \[?\d\d:\d\d:\d\d |             # a log's time
        \[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|TRACE|FATAL|FAIL(?:ED)?|PASS(?:ED)?)\b |
        (?:[Ee]rror|fatal|panic|[Ww]arning|remote|hint|Caused\ by)(?:\[\w+\])?:\  | npm\ (?:ERR!|error|warn) | E\ {3} |
        [\w.]*(?:Error|Exception|Warning):\  | Traceback\ \( | File\ ".*",\ line\ \d | at\ \S.*[(:]\S*\d\)?$ |
        [\w./\\@-]+\.\w+(?::\d+:|:\d+\s*$|\(\d+,\d+\)) | commit\ [0-9a-f]{40} |  # a compiler's place, a commit
        "[^"]+":\ | [\]\[{}()^~]+[,;]?\s*$ | //\  | \#(?:include|define)\b       # JSON and code
    )""",
    re.X,
)
_CODE_LINE = re.compile(
    r"[{}]\s*$|\);\s*$|\S {3,}\S|\S\t+\S| := |^\[[\w:-]+\] |^\s*(?:def|func|class|return|import|const|let|var) .*[(=]"
)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) +\S")
_QUOTED = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|“[^“”\n]*”")
# The range holds the vowel signs of Indic scripts and other marks, which `\w` leaves out.
_WORD = re.compile(r"[(\"'¿¡*]*(?:[^\W\d_]|[\u0300-\u1fff]|\b['’-]\b)++[)\"'*,.:;!?…\\]*")
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
# Someone speaks for themselves, asks, or lays down a rule. Neither a program nor a review bot writes so.
_PERSONAL = re.compile(
    r"\?\s*$|？|\b(?:I|i|[Ww]e|[Oo]ur|[Mm]y|me|us|[Ll]et'?s|[Cc](?:an|ould) you|[Ff]rom now on|"
    r"[Ii]ch|[Ww]ir|[Bb]itte|[Jj]e|[Nn]ous|[Yy]o|[Nn]osotros|[Ee]u|[Nn]ós|[Яя]|[Мм]ы)(?:['’]\w+)?(?=[\s,]|$)|"
    r"(?:^|[.!] )\W{0,8}(?i:always|never|remember|don'?t|do not)\b"
)
_SEVERITY = re.compile(
    r"(?i)\W*(?:(?:critical|high|medium|low|major|minor) (?:severity|priority)|severity\W+\w+|potential issue|"
    r"nitpick|refactor suggestion)\W*$|\W*\[P[0-3]\]|.{0,80}\((?-i:CRITICAL|HIGH|MEDIUM|LOW)\)\s*$"
)
_INTRODUCES_QUOTE = re.compile(
    r"(?i)\b(?:(?:this|these|got|received|address)\b.{0,30}\b(?:feedback|review|comments?|findings?)|"
    r"(?:feedback|review|comments?) (?:from|by)|"
    r"(?:you|reviewer|bot|he|she|they) (?:wrote|said|says))\b[^:]{0,100}[:：]\W*$"
)
_ONES_OWN = re.compile(r"(?i)\b(?:my|our) (?:\w+ )?(?:feedback|review|comments?|findings?)")
_IDENTIFIER = re.compile(r"\b(?:[A-Za-z][a-z]+[A-Z]\w+|[A-Za-z]+_\w+|\w{2,}\.[a-zA-Z]\w+)")
_REVIEW_PHRASE = re.compile(
    r"\b[Cc]onsider (?:\w+ing|whether|either)\b|\blines? \d+|\bHowever,|\(e\.g\.,|\b(?:in)?consisten(?:t|cy)\b|"
    r"\bThis (?:\w+ )?(?:causes|means|creates|makes|leads|results|could|can|will|would|is)\b|"
    r"\bwhich (?:causes|could|would)\b|\blacks?\b|\btest coverage\b|"
    r", (?:causing|leading to|resulting in|making|breaking)\b|\b(?:incorrectly|silently|potential(?:ly)?)\b"
)


def pasted_lines(lines: list[str]) -> set[int]:
    """The indexes of the lines that were pasted. Blank lines belong to neither side."""
    fenced = _fenced_blocks(lines)
    pasted = {index for block in fenced if not _is_example(lines, block) for index in block}
    in_fence = {index for block in fenced for index in block}
    paragraphs = _paragraphs(lines, in_fence)
    output = {index for paragraph in paragraphs for index in _output_in(lines, paragraph)}
    pasted |= output | _amid_output(lines, paragraphs, output)
    return pasted | _reviews(lines, paragraphs)


def is_output(line: str) -> bool:
    """Whether a program printed this line, by itself and beyond doubt."""
    return bool(_OUTPUT_LINE.match(line[:_EXAMINED]))


def _fenced_blocks(lines: list[str]) -> list[range]:
    blocks = []
    opened, fence = 0, ""
    for index, line in enumerate(lines):
        if fence and line.rstrip("\\ \t").endswith(fence[:2]):
            blocks.append(range(opened, index + 1))
            fence = ""
        elif not fence and (found := _FENCE.match(line[:_EXAMINED])):
            opened, fence = index, found[1]
    return blocks


def _is_example(lines: list[str], block: range) -> bool:
    inside = [lines[index] for index in block[1:-1]]
    if len(inside) > LONGEST_EXAMPLE_LINES or sum(map(len, inside)) > SHORTEST_REVIEW:
        return False
    is_quotation = '"""' in lines[block[0]]
    return not is_quotation and not any(is_output(line.removeprefix("$ ")) for line in inside)


def _paragraphs(lines: list[str], left_out: set[int]) -> list[list[int]]:
    runs = groupby(range(len(lines)), lambda index: index not in left_out and bool(lines[index].strip("\\ \t")))
    return [list(indexes) for is_text, indexes in runs if is_text]


def _is_prose(line: str) -> bool:
    """Mostly words, in any language."""
    line = _QUOTED.sub("x", line[:_EXAMINED])
    if len(_UNSPACED_SCRIPT.findall(line)) >= 4:
        return True
    words = line.split()[1:] if _LIST_ITEM.match(line) else line.split()
    return sum(bool(_WORD.fullmatch(word)) for word in words) >= 0.7 * len(words)


def _is_personal(line: str) -> bool:
    return not is_output(line) and bool(_PERSONAL.search(_QUOTED.sub("x", line)))


def _looks_printed(line: str) -> bool:
    """A weaker sign than `is_output`, which counts only among other such lines."""
    if _is_personal(line) or _LIST_ITEM.match(line):
        return False
    return bool(_CODE_LINE.search(line[:_EXAMINED])) or not _is_prose(line)


def _output_in(lines: list[str], paragraph: list[int]) -> list[int]:
    """From its first printed line to its last. The person's words often stand right above or below those."""
    certain = {index for index in paragraph if is_output(lines[index])}
    likely = [index for index in paragraph if index in certain or _looks_printed(lines[index])]
    if not certain and (len(likely) <= LONGEST_EXAMPLE_LINES or len(likely) < 0.6 * len(paragraph)):
        return []
    if len(likely) == 1 and _only_looks_printed(lines[likely[0]], is_last=likely[0] == paragraph[-1]):
        return []
    output = []
    for index in paragraph:
        line = lines[index]
        is_indented = line.startswith(("  ", "\t"))
        if likely[0] <= index <= likely[-1]:
            is_reply = (index > 0 and lines[index - 1].startswith("> ")) or (_is_personal(line) and _is_prose(line))
            if is_output(line) or is_indented or not is_reply:
                output.append(index)
        elif index > likely[-1] and is_indented and not _is_personal(line):
            output.append(index)
    return output


def _only_looks_printed(line: str, is_last: bool) -> bool:
    """A command with no output below it, or a sentence such as "WARNING: never run this on Fridays"."""
    line = line.lstrip()
    if line.startswith("$ "):
        return is_last
    sentence = line.partition(" ")[2]
    return not line.startswith(">") and _is_prose(sentence) and _is_personal(sentence)


def _amid_output(lines: list[str], paragraphs: list[list[int]], output: set[int]) -> set[int]:
    """A log has blank lines and plain sentences too. Quotations are left out: people answer between those."""
    printed = [index for index in output if not lines[index].startswith(">")]
    if not printed:
        return set()
    first, last = min(printed), max(printed)
    amid = set()
    for paragraph in paragraphs:
        others = [index for index in paragraph if index not in output]
        if any(_is_personal(lines[index]) for index in others):
            continue
        if others == paragraph and all(_is_sentence(lines[index]) for index in paragraph):
            continue
        for index in others:
            is_trailing = index > last and (lines[index].startswith(" ") or _looks_printed(lines[index]))
            if (first < index < last or is_trailing) and not _introduces(lines[index]):
                amid.add(index)
    return amid


def _is_sentence(line: str) -> bool:
    return not line.startswith(" ") and _is_prose(line)


def _introduces(line: str) -> bool:
    return line[:1].islower() and line.rstrip("\\ ").endswith(":") and _is_prose(line) and len(line.split()) > 2


def _reviews(lines: list[str], paragraphs: list[list[int]]) -> set[int]:
    """Stretches of impersonal prose that are announced as a review, are graded as one, or read like one."""
    indexes = [index for paragraph in paragraphs for index in paragraph]
    found: set[int] = set()
    is_announced = False
    for is_theirs, run in groupby(indexes, lambda index: _is_personal(lines[index]) or _announces(lines[index])):
        stretch = list(run)
        if is_theirs:
            is_announced = _announces(lines[stretch[-1]])
        else:
            found.update(_review_in(lines, stretch, is_announced))
    return found


def _announces(line: str) -> bool:
    end = line[-_EXAMINED:]
    return bool(_INTRODUCES_QUOTE.search(end)) and not _ONES_OWN.search(end)


def _review_in(lines: list[str], stretch: list[int], is_announced: bool) -> list[int]:
    grades = [place for place, index in enumerate(stretch) if _SEVERITY.match(lines[index][:_EXAMINED])]
    text = "\n".join(lines[index] for index in stretch)
    is_announced = is_announced and len(text) >= SHORTEST_ANNOUNCED_REVIEW
    if grades and not is_announced:
        stretch = stretch[max(0, grades[0] - 1) :]  # its title stands above the grade
    elif not is_announced and not _reads_like_review(text):
        return []
    # A review is in whole sentences, so a short or careless line at either end is the person's.
    if len(stretch) > 1 and not is_announced and _is_aside(lines[stretch[0]]) and not grades:
        stretch = stretch[1:]
    ends_apart = len(stretch) > 1 and not lines[stretch[-1] - 1].strip()
    if ends_apart and _is_aside(lines[stretch[-1]]) and not _SEVERITY.match(lines[stretch[-2]][:_EXAMINED]):
        stretch = stretch[:-1]
    return stretch


def _is_aside(line: str) -> bool:
    if line.startswith(" ") or _LIST_ITEM.match(line) or not _is_prose(line):
        return False
    return len(line) < 80 or (line[0].islower() and not _IDENTIFIER.match(line))


def _reads_like_review(text: str) -> bool:
    if len(text) < SHORTEST_REVIEW:
        return False
    phrases, identifiers = len(_REVIEW_PHRASE.findall(text)), len(set(_IDENTIFIER.findall(text)))
    return phrases >= 3 or (phrases == 2 and identifiers >= 1) or (phrases == 1 and identifiers >= 3)
