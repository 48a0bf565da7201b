"""`memory.distilling`: what there is to distilling beyond a run."""

from pathlib import Path

from agentmem_cli import clients
from agentmem_cli.distill import llm, recheck, skill
from agentmem_cli.distill.llm import choice
from agentmem_cli.distill.offer import DistillOffer, offer_of
from agentmem_cli.distill.prompted import handover
from agentmem_cli.distill.prompted.handover import DistillStep
from agentmem_cli.distill.report import Report
from agentmem_cli.errors import UsageError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.workspace import config, layout, yamledit


class Distilling:
    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle

    def set_mode(self, mode: str) -> None:
        """`auto`, `review` (all that is distilled waits in the inbox) or `off` (nothing is distilled unasked)."""
        self._handle.actor().require_person("change how distilling works")
        if mode not in config.DISTILL_MODES:
            raise UsageError(f"{mode!r} is not a mode: choose from {', '.join(config.DISTILL_MODES)}")
        with self._handle.workspace.change(f"Set distilling to {mode}") as change:
            settings = yamledit.set_keys(change.source(layout.CONFIG), {"distill": mode}, layout.CONFIG)
            change.rewrite(layout.CONFIG, settings)

    def offer(self, client: str, *, model: str | None = None) -> DistillOffer:
        """What distilling with this client would send, to whom, and about how much of it a day."""
        chosen = choice.named(client, model)
        return self._handle.read(lambda view: offer_of(view, chosen))

    def is_undecided(self) -> bool:
        """Whether the user has neither set up a model, nor said yes or no to distilling with a client."""
        return not choice.has_answered() and not llm.is_configured() and self._handle.workspace.config.distill != "off"

    def check_client(self, client: str) -> None:
        """Raise what `use_client` would, and change nothing."""
        if not choice.is_off(client):
            choice.require_keepable(self._handle.actor(), choice.named(client, None))

    def use_client(self, client: str, *, model: str | None = None) -> None:
        """From now on distill with this client, in every workspace and in the background too; with `off`, stop."""
        if choice.is_off(client):
            choice.turn_off()
        else:
            choice.keep(self._handle.actor(), choice.named(client, model))

    def recheck(self, *, dry_run: bool = False) -> Report:
        """Judge again what the first release distilled and no person has touched, and archive the junk."""
        return recheck.recheck(self._handle, dry_run)

    def is_recheck_due(self) -> bool:
        return recheck.is_due(self._handle)

    def install_skill(self, client: str) -> Path:
        """Give a client the skill by which its agent distills by itself. Returns the file."""
        return skill.install(clients.named(client))

    def next_step(self) -> DistillStep:
        """For an agent that distills by itself: the next prompt to answer."""
        return handover.next_step(self._handle)

    def answer(self, step: str, reply: str) -> DistillStep:
        """Check and save the answer to a step's prompt, and give the step after it."""
        return handover.answer(self._handle, step, reply)
