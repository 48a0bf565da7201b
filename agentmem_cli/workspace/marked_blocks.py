"""A block of generated text, between two comment lines, in a file that is otherwise a person's own."""

import re
from dataclasses import dataclass

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace.text import Encoding, line_at, line_end_of, unix_lines

_COMMENT_LINE = re.compile(r"^[ \t]*+(<!--[^\r\n]*+)", re.M)


@dataclass(frozen=True)
class MarkedBlock:
    """Each method raises BrokenFileError for a file with damaged markers, where the block's end would be a guess."""

    label: str = ""  # tells two blocks of one file apart

    @property
    def begin(self) -> str:
        return self._marker("begin")

    @property
    def end(self) -> str:
        return self._marker("end")

    def around(self, body: str) -> str:
        """The body between the markers. It cannot hold a marker of its own."""
        return "\n".join([self.begin, body.replace("<!-- agentmem:", "&lt;!-- agentmem:"), self.end])

    def body_in(self, data: bytes, path: str) -> str | None:
        """Without spaces at the ends of its lines, which no reader sees. None if the file has no such block."""
        text = Encoding.of(data).decode(data)
        markers = self._markers_in(text, path)
        if not markers:
            return None
        lines = unix_lines(text[markers[0].end() : markers[1].start()]).split("\n")
        return "\n".join(line.rstrip() for line in lines).strip("\n")

    def written_into(self, data: bytes, body: str, path: str) -> bytes:
        """The file with this body in its block, which goes last if it is new. All other bytes stay as they are."""
        encoding = Encoding.of(data)
        text = encoding.decode(data)
        newline = line_end_of(text)
        block = self.around(body).replace("\n", newline)
        if markers := self._markers_in(text, path):
            text = text[: markers[0].start()] + block + text[markers[1].end() :]
        elif text:
            text = text.removesuffix(newline) + 2 * newline + block + newline
        else:
            text = block + newline
        return encoding.encode(text)

    def _marker(self, word: str) -> str:
        return " ".join(filter(None, ("<!--", f"agentmem:{word}", self.label, "-->")))

    def _markers_in(self, text: str, path: str) -> list[re.Match[str]]:
        resembles = re.compile(rf"<!--\s*+agentmem:(?:begin|end)\s*+{self.label}(?!\w)")
        markers = [line for line in _COMMENT_LINE.finditer(text) if resembles.match(line[1])]
        if markers and [line[1].strip() for line in markers] != [self.begin, self.end]:
            reason = f"its markers are damaged: mend it by hand to have one line {self.begin} and later one {self.end}"
            raise BrokenFileError(path, line_at(text, markers[-1].start()), reason)
        return markers


LOADOUT = MarkedBlock()  # written by `equip --export`
TEAM_RULES = MarkedBlock("team")  # written by `share` and `check --fix`
GENERATED = re.compile(r"^<!-- agentmem:begin( team|) -->.*?^<!-- agentmem:end\1 -->", re.M | re.S)  # either of them
