from datetime import date, timedelta

import pytest

from agentmem_cli.errors import UsageError
from agentmem_cli.search.periods import find_period
from agentmem_cli.workspace.text import count_tokens

NOTES = {
    "vercel --prod": "Prod is on vercel. Vercel prod previews, vercel prod logs, and `vercel --preview`.",
    "localhost:4444": "localhost 4444, and localhost:44445 on localhost",
    "atomic_write_json": "An atomic write of JSON: write JSON, atomic, and atomic_write too.",
    "DEC-0054": "DEC 0054 is not DEC-00541 or DEC-0055",
    "2026.4.10": "10.4.2026 and 2026.4.1 and 2026.10.4",
    "reconcile_settlements.py --window 7d": "Run reconcile_invoices.py --window 30d",
}


def paths(hits):
    return [hit.path.removesuffix(".md") for hit in hits]


def test_the_passage_that_holds_it_exactly_is_clearly_first(memory, write):
    for number, (exact, near) in enumerate(NOTES.items()):
        write(f"exact{number}.md", f"After a long day, and once all the checks had passed, we used {exact} for it.")
        write(f"near{number}.md", near)
    for number, exact in enumerate(NOTES):
        first, second, *_ = memory.search(exact)
        assert (first.path, first.score > 1.2 * second.score) == (f"exact{number}.md", True), exact


@pytest.mark.parametrize("query", ["NOT queue", "queue*", "title:queue", "(queue", '"queue', "-queue", "queue^2 [a TO"])
def test_no_character_is_an_operator(memory, write, query):
    write("a.md", "The queue is full.")
    assert paths(memory.search(query)) == ["a"]


def test_words_are_found_in_any_script_and_form(memory, write):
    write("zh.md", "今天讨论了部署方案，重跑gen-itgc后正常")
    write("ja.md", "文字コードはシフトJISにしてください")
    write("ru.md", "Мы обновили сертификаты на серверах")
    write("es.md", "Las migraciones se ejecutan con el usuario de la aplicación")
    write("de.md", "Die Rechnungen werden nicht mit der Post verschickt")
    write("code.md", "Call parseHTTPHeader in src/net/headers.py on GitHub")
    expected = {"部署": "zh", "itgc": "zh", "部署方案是什么？": "zh", "文字コード": "ja", "сертификат сервера": "ru"}
    expected |= {
        "ejecutar": "es",
        "migración": "es",
        "Rechnung": "de",
        "parse": "code",
        "headers.py": "code",
        "github": "code",
    }
    assert {query: paths(memory.search(query)) for query in expected} == {q: [path] for q, path in expected.items()}


def test_phrases_and_exact_narrow_the_hits(memory, write):
    write("phrase.md", "Set the Keep\nAlive timeout to be safe.")
    write("words.md", "Alive and well: keep the timeout.")
    assert paths(memory.search('"keep alive" timeout')) == paths(memory.search("keep alive", exact=True)) == ["phrase"]
    assert paths(memory.search("to be", exact=True)) == ["phrase"]
    assert memory.search('"alive keep"') == memory.search("alive keep", exact=True) == []
    assert len(memory.search('set-timeout --message "no such words"')) == 2


def test_an_unrelated_question_finds_nothing_and_a_typo_gets_a_suggestion(memory, cli):
    memory.remember("Settlements are reconciled every night.")
    assert memory.search("best sourdough recipe") == []
    assert "Did you mean: settlements" in cli("search", "setlements").err


def test_a_pasted_report_is_ranked_and_a_huge_one_refused(memory, write):
    write("a.md", "The exporter deadlocks on the ledger table.")
    write("b.md", "Lunch is at noon in the frame shop.")
    report = "Exporter deadlocks\n" + "".join(f"  at frame{n} (file{n}.js:{n})\n" for n in range(520))
    assert paths(memory.search(report))[0] == "a"
    with pytest.raises(UsageError, match="longer than"):
        memory.search(report * 5)


def test_an_answer_is_found_through_its_question(memory, chat):
    memory.import_(
        chat("a", "hello", "Which region hosts the archive?", "Frankfurt, since March.", "ok", "bye", "bye!")
    )
    assert {hit.message for hit in memory.search("archive region", limit=2)} == {"m2", "m3"}


def test_the_named_speaker_and_the_heading_count(memory, chat, write):
    said = [
        {"role": "user", "name": name, "content": f"My editor is {editor}."}
        for name, editor in (("Ravi", "vim"), ("Mei", "zed"))
    ]
    memory.import_(chat("a", said[0]), chat("b", said[1]))
    assert [memory.search(f"Which editor does {name} use?")[0].session for name in ("Ravi", "Mei")] == ["a", "b"]
    write("ports.md", "# Staging\n\n## Port\n\n81\n\n# Production\n\n## Port\n\n82\n")
    assert memory.search("production port")[0].text.endswith("82")


def test_time_is_a_notes_own_date(memory, write):
    last_week, old = date.today() - timedelta(7), date.today() - timedelta(60)
    write(f"memory/{last_week}.md", "Tuned the cache.")
    write(f"memory/{old}.md", "What we did last week: tuned the cache, and the cache again.")
    assert paths(memory.search("what did we do last week")) == [f"memory/{last_week}"]
    assert paths(memory.search("cache", since="10d")) == [f"memory/{last_week}"]
    assert paths(memory.search("cache", until=old)) == [f"memory/{old}"]
    assert paths(memory.search(f"cache in {last_week:%B}"))[0] == f"memory/{last_week}"


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("yesterday", "2026-02-03", "2026-02-03"),
        ("last week", "2026-01-26", "2026-02-01"),
        ("in the last 3 days", "2026-02-01", "2026-02-04"),
        ("in March", "2025-03-01", "2025-03-31"),
        ("last month", "2026-01-01", "2026-01-31"),
        ("on Monday", "2026-02-02", "2026-02-02"),
        ("in December 2024", "2024-12-01", "2024-12-31"),
    ],
)
def test_words_for_time(words, first, last):
    period = find_period(f"what broke {words}?", date(2026, 2, 4))
    assert (str(period.first), str(period.last)) == (first, last)


@pytest.fixture
def changed_mind(memory, chat, write):
    for name, days, day, more in (
        ("old", 30, "2026-01-05", "status: superseded"),
        ("new", 90, "2026-03-05", "supersedes: [old]"),
    ):
        said = f"We keep event IDs for {days} days."
        [session] = memory.import_(chat(name, said, f"Noted, {days} days for event IDs.", date=day)).sessions
        write(
            f"memory/atoms/{name}.md",
            f"---\nid: {name}\ndate: {day}\n{more}\nsources: [{session}#m1]\nevidence: {said}\n---\n{said}",
        )


def test_the_new_value_leads_and_the_old_is_labelled_history(memory, changed_mind):
    hits = memory.search("how long do we keep event IDs, 30 days?")
    assert hits[0].id == "new"
    assert [(hit.status, hit.superseded_by) for hit in hits if "30" in hit.text] == [("superseded", "new")] * 2
    assert sum(hit.text == "We keep event IDs for 90 days." for hit in hits) == 1


def test_as_of_answers_what_was_believed_then(memory, changed_mind):
    then = memory.search("keep event IDs", as_of="2026-02-01")
    assert (then[0].id, then[0].status) == ("old", "active")
    assert not any("90" in hit.text for hit in then)
    assert [hit.id for hit in memory.search("keep event IDs", as_of="2026-04-01", kinds="atom")] == ["new"]


def test_what_worked_ranks_above_what_failed(memory):
    first, second = (memory.remember(f"Restart the queue with {tool}") for tool in ("alpha", "bravo"))
    assert memory.search("restart queue", kinds="atom")[0].id == first.id
    memory.log("Tried one", used=first.id, worked=False)
    best, worst = memory.search("restart queue", kinds="atom")
    assert (best.id, "failed" in worst.notes[0]) == (second.id, True)


def test_strict_mode_wants_more_than_a_shared_word(memory):
    memory.remember("The webhook worker answers duplicate events with HTTP 200.")
    assert memory.search("hire a worker to paint the office kitchen")
    assert memory.search("hire a worker to paint the office kitchen", strict=True) == []
    assert memory.search("make the webhook worker retry when an event fails", strict=True)


def test_caps_on_count_and_tokens_hold(memory, write):
    write("a.md", "".join(f"# Part {n}\n\nThe cache {'is warm and ' * 20}fine.\n\n" for n in range(30)))
    assert len(memory.search("cache", limit=7)) == 7
    for budget in (20, 200):
        hits = memory.search("cache", budget=budget)
        assert 0 < sum(count_tokens(hit.text) for hit in hits) <= budget


def test_explain_shows_the_signals(memory, cli):
    memory.remember("The cache is warm")
    [hit] = cli("search", "cache", "--explain", "--json").json
    assert {"keywords", "layer", "relevance"} <= hit["signals"].keys()
