"""A model behind a command, which reads the prompt on stdin and prints its answer."""

import os
import shlex
import signal
import subprocess
import tempfile
from contextlib import suppress

from agentmem_cli.distill.llm.replies import NO_MEMORY, ModelError, Reply, Schema
from agentmem_cli.errors import AgentmemError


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


def run(arguments: list[str], stdin: str, folder: str, timeout: int) -> "subprocess.CompletedProcess[str]":
    """The command may be an agent, so agentmem's hooks, background work and proxy are all off for it."""
    headers = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
    headers += [f"{name}: {value}" for name, value in NO_MEMORY.items()]
    quiet = {"AGENTMEM_HOOKS": "off", "AGENTMEM_BACKGROUND": "off", "ANTHROPIC_CUSTOM_HEADERS": "\n".join(headers)}
    try:
        process = subprocess.Popen(
            arguments,
            cwd=folder,
            env=os.environ | quiet,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise ModelError(f"cannot run {arguments[0]}: {error.strerror}") from error
    with process:
        try:
            out, err = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise ModelError(f"{arguments[0]} did not answer in {timeout} s") from None
        finally:
            if process.returncode is None:
                _kill(process)
    return subprocess.CompletedProcess(arguments, process.returncode, out, err)


def _kill(process: "subprocess.Popen[str]") -> None:
    """With whatever it has started."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
