"""Made-up memory of any size, the same for the same seed, with word frequencies that fall off as in real text."""

import random
from datetime import date, timedelta
from functools import cache
from itertools import accumulate, product
from pathlib import Path

PASSAGES_PER_LOG = 10

_COMMON = """deploy webhook retry queue worker cache index schema migration release rollback timeout latency payout
invoice ledger token session cluster database replica backup alert dashboard pipeline build test branch review config
secret certificate gateway proxy customer order refund settlement report export import batch cron lock thread memory
disk network region bucket upload search ranking email template locale currency audit policy quota limit error"""
_GLUE = "the a of to and in for with after before when because".split()  # noqa: SIM905


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    syllables = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
    invented = ["".join(parts) + "n" for parts in product(syllables, repeat=3)]
    words = _COMMON.split() + random.Random(0).sample(invented, 20_000)
    return words, list(accumulate(1 / (rank + 10) for rank in range(len(words))))


def words(rng: random.Random, count: int) -> list[str]:
    vocabulary, weights = _vocabulary()
    return rng.choices(vocabulary, cum_weights=weights, k=count)


def sentence(rng: random.Random) -> str:
    spoken = [f"{word} {rng.choice(_GLUE)}" if rng.random() < 0.4 else word for word in words(rng, rng.randint(6, 11))]
    return " ".join(spoken).capitalize() + "."


def queries(count: int, seed: int = 1) -> list[str]:
    rng = random.Random(seed)
    return [" ".join(words(rng, rng.randint(2, 5))) for _ in range(count)]


def write_daily_logs(root: Path, files: int, seed: int = 0) -> None:
    """Ten entries of three sentences in each. Past 10,000 files, a day has several."""
    rng = random.Random(seed)
    (root / "memory").mkdir(parents=True, exist_ok=True)
    for number in range(files):
        day = date(2026, 1, 1) - timedelta(number % 10_000)
        entries = [
            f"### {' '.join(words(rng, 3)).capitalize()}\n\n{' '.join(sentence(rng) for _ in range(3))}\n"
            for _ in range(PASSAGES_PER_LOG)
        ]
        suffix = f"-{number // 10_000}" if number >= 10_000 else ""
        (root / f"memory/{day}{suffix}.md").write_text("\n".join([f"# {day}\n", *entries]), encoding="utf-8")


def write_atoms(root: Path, files: int, owner: str, seed: int = 0) -> None:
    rng = random.Random(seed)
    (root / "memory/atoms").mkdir(parents=True, exist_ok=True)
    for number in range(files):
        fields = f"id: atom-{number:08}\nkind: atom\ntype: fact\nowner: {owner}\nversion: 1\nstatus: active\n"
        fields += f"visibility: private\ndate: {date(2026, 1, 1) - timedelta(number % 1000)}\n"
        (root / f"memory/atoms/fact-{number:08}.md").write_text(
            f"---\n{fields}---\n{sentence(rng)}\n", encoding="utf-8"
        )
