"""A model behind the user's own coding agent, whose program is run once for each call."""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agentmem_cli.clients.oneshot import PREAMBLE, Call, Done, NoAnswer, OneShot
from agentmem_cli.clients.protocol import Client
from agentmem_cli.distill.llm import command
from agentmem_cli.distill.llm.replies import ModelError, Reply, Schema
from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import user
from agentmem_cli.workspace.files import locked
from agentmem_cli.workspace.text import one_line

# Every client takes a prompt that starts with `/` for a command of its own.
PROMPT_HEADING = "The input:\n\n"

_TOO_OLD = re.compile(r"unknown (?:option|argument)|unexpected argument|unrecognized subcommand", re.I)
_SIGNED_OUT = re.compile(
    r"\b401\b|not logged in|/login|authenticat|authori[sz]|auth method|api[ _]key|provider not found", re.I
)
_RATE_LIMITED = re.compile(r"\b429\b|too many requests|rate.?limit|usage limit|hit your .{0,20}limit|quota", re.I)


@dataclass(frozen=True)
class AgentModel:
    client: Client
    model: str = ""  # "" for its cheap one
    known_path: str = ""  # where its program was when it was chosen

    @property
    def one_shot(self) -> OneShot:
        one_shot = self.client.one_shot()
        if one_shot is None:
            raise UsageError(f"{self.client.title} cannot be run as a model")
        return one_shot

    def program(self) -> str | None:
        """A background run has the PATH of whatever started it, such as an editor, which may lack the program."""
        return shutil.which(self.one_shot.PROGRAM) or shutil.which(self.known_path)

    @property
    def not_installed(self) -> str:
        return f"{self.client.title} is not installed: `{self.one_shot.PROGRAM}` is not on PATH"

    def send(self, limits: Mapping[str, int], system: str, prompt: str, schema: Schema) -> Reply:
        program = self.program()
        if program is None:
            raise ModelError(self.not_installed)
        # Always the same folder, since clients keep a record of each that they have run in. It is not in the shared
        # temporary folder, since they also read settings from the folders above theirs.
        folder = (user.state_folder() / "oneshot" / f"agentmem-{self.client.name}").resolve()
        with locked(folder.with_suffix(".lock"), timeout=2 * limits["timeout"]):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            start = partial(_start, program, folder, limits["timeout"])
            call = Call(
                f"{PREAMBLE}\n\n{system}", PROMPT_HEADING + prompt, self.model, limits["output_tokens"], folder, start
            )
            try:
                return Reply(*self.one_shot.ask(call))
            except NoAnswer as said:
                raise ModelError(self._explained(str(said))) from None
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def _explained(self, said: str) -> str:
        """None of these is worth another try now: the client has made its own."""
        title, quoted = self.client.title, one_line(said, 110)
        if _TOO_OLD.search(said):
            return f"{title} does not know an option that agentmem needs, so update it. It said: {quoted}"
        if _RATE_LIMITED.search(said):
            return f"{title} has reached a rate or usage limit, so try later. It said: {quoted}"
        if _SIGNED_OUT.search(said):
            return f"{title} is not signed in, so {self.one_shot.LOG_IN}. It said: {quoted}"
        return f"{title} gave no answer: {said}"


def _start(
    program: str, folder: Path, timeout: int, arguments: Sequence[str], stdin: str, variables: Mapping[str, str]
) -> Done:
    try:
        return command.run([program, *arguments], stdin, str(folder), timeout, variables)
    except command.TimedOut as error:
        limit = _RATE_LIMITED.search(error.stderr)
        if limit:  # it was waiting for the limit to pass
            raise NoAnswer(error.stderr[limit.start() :].partition("\n")[0]) from None
        raise
