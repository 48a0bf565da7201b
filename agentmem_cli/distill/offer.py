"""What a user is told before they agree to distill with their own client: what is sent, to whom, and how much."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from agentmem_cli.distill import llm
from agentmem_cli.distill.llm.agents import AgentModel
from agentmem_cli.distill.pending import sources_in
from agentmem_cli.distill.prompted import rounds
from agentmem_cli.distill.sources import Source
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import user
from agentmem_cli.workspace.dates import today

RECENT_DAYS = 30
MOST_CONVERSATIONS = 100  # the estimate reads whole days, newest first, until it has this many
USUAL_TOKENS = 1200  # for a conversation
USUAL_CONVERSATIONS = 10  # in a day


@dataclass(frozen=True)
class DistillOffer:
    client: str  # its title
    model: str
    recipient: str
    tokens_a_day: int  # if a day's conversations share their calls
    most_tokens_a_day: int  # if each ends by itself, and has something to consolidate
    conversations: int  # the user's own that the figure comes from; with none it is a usual figure
    daily_cap: int
    is_installed: bool


def offer_of(view: View, chosen: AgentModel) -> DistillOffer:
    limits, one_shot = llm.limits_in(user.settings("llm")), chosen.one_shot
    days = _recent_days(view)
    least = most = USUAL_TOKENS * USUAL_CONVERSATIONS
    if days:
        together = [rounds.estimate(sources, limits["batch_tokens"]) for sources in days]
        apart = [rounds.estimate([source], limits["batch_tokens"]) for sources in days for source in sources]
        least, most = round(sum(together) // len(days), -2), round(sum(apart) // len(days), -2)
    return DistillOffer(
        client=chosen.client.title,
        model=chosen.model or one_shot.CHEAP_MODEL,
        recipient=one_shot.RECIPIENT,
        tokens_a_day=least,
        most_tokens_a_day=most,
        conversations=sum(map(len, days)),
        daily_cap=limits["daily_tokens"],
        is_installed=chosen.program() is not None,
    )


def _recent_days(view: View) -> list[list[Source]]:
    """The user's conversations, as if all were new, for each recent day that had any."""
    since = date.fromisoformat(today()) - timedelta(RECENT_DAYS)
    by_day: dict[str, list[Source]] = defaultdict(list)
    for file in reversed(view.files(Scope(["session"], since=since.isoformat(), all_projects=True))):
        asset = view.load([file.id]).get(file.id)
        if asset is None or asset.team or asset.sealed or asset.owner != view.viewer.user:
            continue
        if asset.date not in by_day and sum(map(len, by_day.values())) >= MOST_CONVERSATIONS:
            break
        by_day[asset.date] += [source for source in sources_in(asset, lambda _: True) if source.turns]
    return [sources for sources in by_day.values() if sources]
