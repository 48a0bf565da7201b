import os

from agentmem_cli.distill import pipeline, schedule
from agentmem_cli.distill.report import Report
from agentmem_cli.workspace import background


def test_a_burst_of_requests_starts_one_process_until_it_has_run_or_is_overdue(memory, monkeypatch):
    started = []
    monkeypatch.setattr(background, "start", lambda _, *command: started.append(command) or True)
    for _ in range(50):
        memory.live.distill_soon()
    assert started == [("distill", "--background")]
    memory.distill_in_background()
    memory.live.distill_soon()
    assert len(started) == 2
    [request] = memory.workspace.state.glob("*.wanted")
    os.utime(request, (0, 0))
    memory.live.distill_soon()
    assert len(started) == 3


def test_a_request_during_a_run_starts_no_second_process_and_is_not_lost(memory, monkeypatch):
    started, runs = [], []
    monkeypatch.setattr(background, "start", lambda _, *command: started.append(command) or True)
    monkeypatch.setattr(schedule, "PAUSE_SECONDS", 0)

    def run(*_):
        runs.append(memory.live.distill_soon() if not runs else None)
        return Report()

    monkeypatch.setattr(pipeline, "run_unattended", run)
    memory.distill_in_background()
    assert (started, len(runs)) == ([], 2)
