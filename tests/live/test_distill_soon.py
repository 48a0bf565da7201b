import os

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
