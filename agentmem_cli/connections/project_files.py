"""`memory.live.project_files`: what a project has already, in its repository and in its clients' folders."""

from contextlib import AbstractContextManager
from pathlib import Path

from agentmem_cli import clients
from agentmem_cli.capture import project_documents
from agentmem_cli.connections import past_conversations
from agentmem_cli.errors import UsageError
from agentmem_cli.index import documents
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope


class ProjectFiles:
    """For the project in which the memory was opened."""

    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle, self._workspace = handle, handle.workspace

    @property
    def is_in_repository(self) -> bool:
        return self._workspace.checkout is not None

    def documents(self) -> project_documents.Found:
        """Its instruction files, rules, skills, README and docs, and those that are left out."""
        return project_documents.find(self._checkout())

    def is_decided(self) -> bool:
        return self._workspace.project_at(self._checkout()) in documents.choices(self._workspace)

    def search_documents(self, is_wanted: bool = True) -> None:
        """Have searches cover the documents, where they lie, or no longer."""
        checkout = self._checkout()
        documents.choose(self._workspace, self._workspace.project_at(checkout), checkout if is_wanted else None)
        if is_wanted and self.documents().files:  # so that the first search does not have to read them
            self._handle.read(lambda view: view.count(Scope(["document"], documents=True)))

    def past(self, client: str) -> AbstractContextManager[past_conversations.Past]:
        """A client's conversations and memory, as paths for `Memory.import_` that last as long as the context."""
        chosen = clients.named(client)
        project = chosen.own_workspace() or self._workspace.checkout or Path.cwd().resolve()
        return past_conversations.past(self._workspace, chosen.name, project)

    def count_new(self, past: past_conversations.Past) -> int:
        """How many of those conversations are still to be imported."""
        return self._handle.read(lambda view: past_conversations.count_new(view, past))

    def _checkout(self) -> Path:
        if self._workspace.checkout is None:
            raise UsageError("this folder is not in a project's repository")
        return self._workspace.checkout
