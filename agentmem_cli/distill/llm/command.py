"""A model behind a command, which reads the prompt on stdin and prints its answer."""

import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

from agentmem_cli.distill.llm.replies import NO_MEMORY, ModelError, Reply, Schema
from agentmem_cli.errors import AgentmemError


class TimedOut(ModelError):
    def __init__(self, program: str, timeout: int, stderr: str) -> None:
        super().__init__(f"{os.path.basename(program)} did not answer in {timeout} s: raise llm.timeout if it is slow")
        self.stderr = stderr


def arguments_of(command: object) -> list[str]:
    if isinstance(command, list):
        return [str(word) for word in command]
    try:
        if os.name == "nt":
            return [word.strip('"') for word in shlex.split(str(command), posix=False)]
        return shlex.split(str(command))
    except ValueError as error:
        raise AgentmemError(f"llm.command cannot be read: {error}") from error


def send(arguments: list[str], timeout: int, system: str, prompt: str, schema: Schema) -> Reply:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        done = run(arguments, f"{system}\n\n{prompt}\n", folder, timeout)
    if done.returncode:
        said = (done.stderr or done.stdout)[-200:]
        raise ModelError(f"{arguments[0]} exited with {done.returncode}: {said}", is_passing=True)
    return Reply(done.stdout)


def run(
    arguments: list[str], stdin: str, folder: str, timeout: int, variables: Mapping[str, str] | None = None
) -> "subprocess.CompletedProcess[str]":
    # Files and not pipes: opencode cuts long output into a pipe short, and a child that stays would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                env={**os.environ, **_without_agentmem(), "PWD": folder, **(variables or {})},
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise ModelError(f"cannot run {arguments[0]}: {error.strerror}") from error
        with process:
            try:
                process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                raise TimedOut(arguments[0], timeout, _text_in(err)) from None
            finally:
                if process.returncode is None:
                    _kill(process)
        return subprocess.CompletedProcess(arguments, process.returncode, _text_in(out), _text_in(err))


def _without_agentmem() -> dict[str, str]:
    """The command may be an agent, so agentmem's hooks, background work and proxy are all off for it."""
    headers = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
    headers += [f"{name}: {value}" for name, value in NO_MEMORY.items()]
    return {"AGENTMEM_HOOKS": "off", "AGENTMEM_BACKGROUND": "off", "ANTHROPIC_CUSTOM_HEADERS": "\n".join(headers)}


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")


def _kill(process: "subprocess.Popen[str]") -> None:
    """With whatever it has started."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
