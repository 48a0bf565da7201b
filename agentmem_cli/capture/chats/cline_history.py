"""Where Cline keeps a project's sessions and tasks, for `import --from`."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path

from agentmem_cli.capture.chats import cline_session, cline_task
from agentmem_cli.capture.chats.files import ChatFile, UnreadableError
from agentmem_cli.clients.protocol import user_folder
from agentmem_cli.clients.records import string

# In VS Code, and in each editor that is built on it.
_EXTENSION = "*/User/globalStorage/saoudrizwan.claude-dev"


def find(project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
    """As a client's `history` does."""
    data = Path(os.environ.get("CLINE_DATA_DIR") or user_folder("CLINE_DIR", ".cline") / "data")
    for file in sorted(data.glob(f"sessions/*/*{cline_session.SUFFIX}")):
        if is_ours(string(cline_session.details(file).get("cwd"))):
            yield file
    editors = user_config_path(roaming=True).glob(_EXTENSION)
    remote_editors = Path.home().glob(_EXTENSION.replace("*", ".*-server/data"))
    for folder in (data, *editors, *remote_editors):
        for task in sorted(folder.glob("tasks/*/")):
            file = task / cline_task.SEEN if (task / cline_task.SEEN).is_file() else task / cline_task.SENT
            with suppress(UnreadableError, OSError):  # then nothing says that it is this project's
                if is_ours(cline_task.folder_of(ChatFile(file))):
                    yield file
