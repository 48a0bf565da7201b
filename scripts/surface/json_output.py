"""The fields that each command prints with --json."""

import json
from pathlib import Path

from scripts.surface.fields import field_breaks, fields_of
from scripts.surface.scratch import agentmem, git, in_project

# Run in order. ATOM is the id of the atom that was remembered or distilled last.
STORY = """
import ../monday.jsonl
distill
why ATOM
log 'Replayed the payouts' --how 'replay --since 2h'
new procedure rotate-the-key
wiki add docs
wiki list
wiki lint
show wiki/fees.md
code add .
code list
remember '`fee` in fees.py rounds up.' --tag fees
remember '`fee` in fees.py rounds down.' --tag fees --supersedes ATOM
code search fee
code show fee
code callers fee
code callees charge
code impact fee
code map
search 'fee rounds webhook' --all --explain
list --all
show ATOM
edit ATOM --set pinned=true
why ATOM --agent default
history ATOM
skill new review-fees --description 'Review a change to fees.'
skill list
equip reviewer tag:fees
equip reviewer
equip reviewer --export --to ../AGENTS.md
wake
flush --focus Fees --transcript ../monday.jsonl
flush --check --transcript ../monday.jsonl
connect codex
doctor
disconnect codex
team create shop ../team.git --email asha@example.com
share ATOM --dry-run
share ATOM --yes
team add ravi --yes
review
review ATOM
review ATOM --accept --yes
sync
team list
show ATOM --access
status
check
remember 'The sandbox resets on Sundays.' --expires 2020-01-01
stale
inbox
code refresh
wiki remove docs/charges.md
forget ATOM --yes
remember 'The provider is called Zorblax.'
forget ATOM --purge --yes
serve token list
"""


def describe():
    described, atom = {}, ""
    with in_project():
        git("init", "--bare", "--template=", "-b", "main", "../team.git")
        agentmem("serve token add asha")
        for line in STORY.strip().splitlines():
            command = line.replace("ATOM", atom).replace("../team.git", Path("../team.git").resolve().as_posix())
            answer = json.loads(agentmem(f"{command} --json"))
            if line.startswith("remember"):
                atom = answer["id"]
            elif line == "distill":
                atom = [*answer["atoms"], *answer["drafts"]][0]["id"]
                answer |= {"atoms": [], "drafts": [], "summaries": []}  # what goes where is the extractor's choice
            described[line] = fields_of(answer)
    return described


def breaks(recorded):
    return field_breaks(recorded, describe())
