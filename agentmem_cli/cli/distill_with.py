"""Asking for, keeping and ending the user's consent to distill with their own client."""

from agentmem_cli import clients
from agentmem_cli.cli import output
from agentmem_cli.distill.llm import choice
from agentmem_cli.distill.offer import USUAL_CONVERSATIONS, DistillOffer
from agentmem_cli.memory import Memory

HOW_TO_STOP = "`agentmem distill --with off` stops it."


def use_client(memory: Memory, client: str, model: str | None, dry_run: bool) -> None:
    if choice.is_off(client):
        stop_using_client(memory, dry_run)
        return
    offer = memory.distilling.offer(client, model=model)
    if not dry_run:
        memory.distilling.use_client(client, model=model)
    output.note(f"{offer.client} {'would distill' if dry_run else 'distills'} from now on. {HOW_TO_STOP}", "green")
    output.note(_terms(offer))


def stop_using_client(memory: Memory, dry_run: bool) -> None:
    if not dry_run:
        memory.distilling.use_client(choice.OFF)
    output.note(f"No client {'would distill' if dry_run else 'distills'} from now on.", "green")


def offer_client(memory: Memory, client: str) -> None:
    """Ask once, and only a person at a terminal. Anywhere else, say how to agree."""
    if clients.named(client).one_shot() is None or not memory.distilling.is_undecided():
        return
    offer = memory.distilling.offer(client)
    if not offer.is_installed:
        return
    how_to_start = f"`agentmem connect {client} --distill-with {client}`"
    if not output.is_interactive() or clients.is_agent_shell():
        output.note(f"{offer.client} finds more worth keeping than the built-in rules do: {how_to_start} turns it on.")
        return
    output.note(f"\n{offer.client} can distill your conversations, and finds more than the built-in rules do.", "")
    output.note(_terms(offer), "")
    if output.confirm(f"Distill with {offer.client}?", yes=False):
        memory.distilling.use_client(client)
        output.note(f"{offer.client} distills from now on. {HOW_TO_STOP}", "green")
    else:
        memory.distilling.use_client(choice.OFF)
        output.note(f"Nothing is sent, and you will not be asked again. {how_to_start} turns it on.")
        output.note(f"With `agentmem distill --install-skill {client}`, its agent can distill when you ask it to.")


def _terms(offer: DistillOffer) -> str:
    basis = f"for {USUAL_CONVERSATIONS} conversations"
    if offer.conversations:
        basis = f"going by your last {output.counted(offer.conversations, 'conversation')}"
    tokens = f"{offer.tokens_a_day:,}"
    if offer.most_tokens_a_day > offer.tokens_a_day:
        tokens += f" to {offer.most_tokens_a_day:,}"
    return (
        "  Sent: excerpts of your conversations and logs (your words, replies, failed commands) and related memories,\n"
        "        without the secrets that agentmem recognises. It covers all your projects and clients.\n"
        f"  To:   {offer.recipient}, on your own account. Model: {offer.model}.\n"
        f"  Cost: about {tokens} tokens a day, {basis}. It stops at {offer.daily_cap:,} a day."
    )
