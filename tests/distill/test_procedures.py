import pytest

from agentmem_cli.clients.messages import Conversation, Message


def ran(command, output="", failed=False):
    return Message("tool", output, name="run", target=command, failed=failed)


def edited(path):
    return Message("tool", "", name="edit", target=path)


HARD_WON = [
    ran("ls -la"),
    ran("make itest", "Error: connection refused on 5432", failed=True),
    ran("grep -r 5432 ."),
    ran("docker compose up -d db"),
    ran("make itest", "14 passed"),
]


@pytest.fixture
def work(memory):
    def work(name, *steps, date="2026-02-02", closing="Done."):
        asked = Message("user", "Get the integration tests running", timestamp=f"{date}T10:00:00")
        memory.capture(Conversation(name, messages=[asked, *steps, Message("assistant", closing)]))
        return memory.distill()

    return work


def test_hard_won_work_is_drafted_with_its_failure_fix_and_proof(work):
    [procedure] = work("monday", *HARD_WON).procedures
    steps, verification, issues = procedure.text.split("\n## ")[1:]
    assert "docker compose up -d db\nmake itest\n" in steps
    assert "14 passed" in verification
    assert "connection refused" in issues
    assert "grep" not in procedure.text
    assert (procedure.status, procedure.fields["last_tested"]) == ("draft", "2026-02-02")


def test_doing_it_again_adds_a_source_and_a_later_test_date(memory, work):
    [procedure] = work("monday", *HARD_WON).procedures
    assert work("friday", *HARD_WON, date="2026-02-06").procedures == []
    again = memory.show(procedure.id)
    assert (len(again.sources), again.fields["last_tested"]) == (2, "2026-02-06")


def test_a_forgotten_procedure_is_not_drafted_again(memory, work):
    memory.forget(work("monday", *HARD_WON).procedures[0].id)
    assert work("friday", *HARD_WON).procedures == []


def test_smooth_work_is_drafted_the_second_time(work):
    steps = [ran("npm run build"), ran("wrangler deploy --env prod")]
    assert work("monday", *steps).procedures == []
    assert len(work("friday", *steps).procedures[0].sources) == 2


@pytest.mark.parametrize(
    "steps",
    [
        [ran("cat a.py", "No such file", failed=True), ran("ls"), ran("cat b.py"), ran("git log | head")],
        [ran("pytest", "1 failed", failed=True), edited("cart.py"), ran("pytest -x", "3 passed")],
        [ran("python repro.py", "SyntaxError: bad", failed=True), ran("python3 repro.py", "OK")],
        [ran("make x", "Error: no cc", failed=True), ran("brew install gcc"), ran("make x | tail", "Error: no ld")],
    ],
)
def test_exploring_plain_debugging_and_unfinished_work_are_no_procedure(work, steps):
    assert work("monday", *steps).procedures + work("friday", *steps).procedures == []


def test_a_logs_how_becomes_a_procedure(memory):
    memory.log("Rotate the gateway certificate", how=["certctl issue gateway", "systemctl reload gateway"])
    [procedure] = memory.distill().procedures
    assert "certctl issue gateway\nsystemctl reload gateway" in procedure.text


def test_a_procedure_is_named_for_what_it_achieves_and_not_for_the_request(work):
    [procedure] = work("monday", *HARD_WON).procedures
    assert procedure.title == "Procedure: Run the integration tests with `make itest`"


def test_work_whose_purpose_cannot_be_named_is_no_procedure(work):
    steps = [ran("./frob -a", "Error: no socket", failed=True), ran("./sockd up"), ran("./frob -a", "done")]
    assert work("monday", *steps).procedures == []
