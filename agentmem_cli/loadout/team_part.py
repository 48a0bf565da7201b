"""The part of an agent's view that a whole team may read, which is all that may go into a file that git tracks."""

from dataclasses import replace
from functools import cached_property

from agentmem_cli.index.selection import Selection
from agentmem_cli.index.view import View
from agentmem_cli.workspace.access import Audience
from agentmem_cli.workspace.assets import Asset


def is_for_whole_team(audience: Audience) -> bool:
    return bool(audience.team) and audience.visibility == "team"


class TeamPart(View):
    def __init__(self, whole: View) -> None:
        super().__init__(whole.actor, whole.index)
        self._whole = whole

    @cached_property
    def readable(self) -> Selection:
        shared = {number for number, group in self.groups.items() if is_for_whole_team(group.audience)}
        whole = self._whole.readable
        return Selection(whole.groups & shared, whole.files, whole.reachable & shared, whole.hidden)

    @cached_property
    def loadout(self) -> Asset | None:
        """A private loadout still says what is equipped, but its text, the agent's role, stays home."""
        loadout = self._whole.loadout
        if loadout is None or is_for_whole_team(loadout.audience):
            return loadout
        return replace(loadout, text="")
