"""Finishing, or undoing, the team commands that were killed part way.

Before a command pushes or checks out, it writes what it is about to do in the clone's state, and it removes that entry
when it is done. It holds the clone's lock throughout, so whoever gets the lock and finds an entry knows that it died.
"""

import logging

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.team import clones, join, propose, review, status, sync
from agentmem_cli.workspace import git_locks

log = logging.getLogger("agentmem")


def finish_interrupted(handle: WorkspaceHandle) -> None:
    join.finish_interrupted(handle.actor())
    for clone in clones.find_all(handle.workspace.root):
        unfinished = status.unfinished(clone.state)
        if not unfinished:
            continue
        try:
            with clone.locked():
                git_locks.wait_for_git(clone.folder)  # The killed command's push may still be on its way.
                if clone.state.get("share") and not handle.agent:  # Only a person may share.
                    propose.finish_interrupted(handle, clone)
                if clone.state.get("review"):
                    review.finish_interrupted(clone)
        except AgentmemError as error:
            log.warning("an interrupted command of %s cannot be finished yet: %s", clone.name, error)
            continue
        if "review" in unfinished or "sync" in unfinished:
            sync.sync(clone, handle.actor().viewer, report=False, fetch=False)
