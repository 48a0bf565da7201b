"""How the facade and its parts get at a workspace: a fresh view for each call, under the lock if it writes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from agentmem_cli.index.caches import LONG_WAIT, Index
from agentmem_cli.index.view import View
from agentmem_cli.workspace import mirrors, roster
from agentmem_cli.workspace.access import Viewer
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.root import Workspace

T = TypeVar("T")
SHORT_WAIT = 0.2  # seconds that recall gives another process's indexing


@dataclass(frozen=True)
class WorkspaceHandle:
    index: Index
    user: str
    agent: str = ""
    project: str = ""
    task: str = ""
    in_agent_shell: bool = False
    folder: Path | None = None  # where the work is done

    @property
    def workspace(self) -> Workspace:
        return self.index.workspace

    def actor(self) -> Actor:
        """With the roles that the rosters give now, so that a removal takes effect in a running process too."""
        rosters = roster.read_all(self.workspace.root)[0]
        roles = {team: role for team, members in rosters.items() if (role := members.role_of(self.user))}
        elsewhere = set()
        for team, mirror in self.current_mirrors().items():
            if mirror.project == self.project:
                roles[team] = mirrors.ROLE
            else:
                elsewhere.add(team)
        viewer = Viewer(self.user, self.agent, roles, frozenset(elsewhere))
        return Actor(self.workspace, viewer, self.project, self.task, self.in_agent_shell)

    def current_mirrors(self) -> dict[str, mirrors.Mirror]:
        """Those of the teams that live in code repositories, with this project's brought up to date."""
        return mirrors.refresh(self.workspace, self.project, self.folder)

    def read(self, work: Callable[[View], T], wait: float = LONG_WAIT) -> T:
        self.workspace.recover()
        return self.index.with_repair(lambda: work(View(self.actor(), self.index, wait)))

    def write(self, work: Callable[[View], T]) -> T:
        """The view is taken under the workspace's lock, so that nothing changes between reading and writing."""
        with self.workspace.change("") as change:
            self.index.look_again()
            result = self.read(work)
            change.save()  # so that it can be read back, even where it is one part of a larger operation
        self.index.note_written(change.paths)
        return result
