"""A workspace as the first release wrote it. Every later release must open it whole: never regenerate it."""

import json
import shutil
from pathlib import Path

import pytest

from agentmem_cli import Memory
from agentmem_cli.workspace.templates import shipped

HERE = Path(__file__).parent


@pytest.fixture
def stored(tmp_path):
    return Memory.open(shutil.copytree(HERE / "format-1", tmp_path / "stored"))


def test_every_asset_reads_as_it_did(stored):
    listed = {asset.path: asset.to_json() for asset in stored.list(all=True)}
    recorded = json.loads((HERE / "format-1.json").read_text(encoding="utf-8"))
    assert (listed.keys(), stored.problems()) == ({asset["path"] for asset in recorded}, [])
    for asset in recorded:
        if asset["kind"] == "session":  # its id stood in for a title
            asset["title"] = "Payouts went out twice for 14 merchants this morning, right after the webhook w…"
        assert {name: listed[asset["path"]].get(name) for name in asset} == asset


def test_sources_loadouts_and_the_teams_copy_still_work(stored):
    [lesson] = stored.search("reconcile_settlements.py", kinds="atom", limit=1)
    assert stored.why(lesson.id).sources[0].speaker == "Asha"
    assert [(hit.team, "2000" in hit.text) for hit in stored.search("batch size", kinds="atom")] == [("shop", True)]
    assert "Review a migration" in stored.loadout("reviewer").text
    assert "Do production" in stored.wake()
    assert stored.as_(agent="default").search("sandbox") == []


def test_the_ledger_still_holds(stored):
    before = stored.list(kinds="atom", all=True)
    assert stored.import_(shipped("examples") / "monday.jsonl").messages == 0
    stored.distill()
    assert stored.list(kinds="atom", all=True) == before
    assert not any("HTTP 200" in hit.text for hit in stored.search("duplicate webhooks HTTP 200", all=True))
