"""A workspace and a project to run a release in. The caller has set a scratch home and an empty working folder."""

import contextlib
import io
import shlex
import subprocess
from pathlib import Path

from agentmem_cli.cli.app import run

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PROJECT_FILES = {
    "fees.py": "def fee(amount):\n    return amount // 100\n\n\ndef charge(amount):\n    return amount + fee(amount)\n",
    "test_fees.py": "from fees import charge\n\n\ndef test_charge():\n    assert charge(100) == 101\n",
    "docs/fees.md": "# Fees\n\nA fee is one percent of a [charge](charges.md).\n",
    "docs/charges.md": "# Charges\n\nA charge is an amount and its [fees](fees.md). See [[Refunds]].\n",
}
# So that there is a draft, with the fields that only drafts have.
DOUBTFUL_TURN = '{"role": "user", "content": "From now on, refunds should probably always wait 2 days."}\n'


def agentmem(line):
    """Run a command line in this process, and give what it printed."""
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(io.StringIO()) as notes:
        code = run(shlex.split(line))
    if code and not printed.getvalue():  # a check that finds something exits 1, and still answers
        raise RuntimeError(f"`agentmem {line}` failed: {notes.getvalue()}")
    return printed.getvalue()


def git(*arguments):
    identity = ["-c", "user.name=Asha", "-c", "user.email=asha@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@contextlib.contextmanager
def in_project():
    """Create Asha's personal workspace and a small repository, and work in the repository."""
    folder = Path("payments").resolve()
    for path, text in PROJECT_FILES.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    monday = (EXAMPLES / "monday.jsonl").read_text(encoding="utf-8")
    (folder.parent / "monday.jsonl").write_text(monday + DOUBTFUL_TURN, encoding="utf-8")
    agentmem("init --user asha")
    with contextlib.chdir(folder):
        git("init", "--template=", "-b", "main")
        git("remote", "add", "origin", "git@git.example.com:shop/payments.git")
        git("add", ".")
        git("commit", "-m", "Start")
        yield folder
