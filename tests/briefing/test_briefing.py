import pytest

from provalume import DIGEST_BANNER, ValidationError
from tests.briefing.runs import NO_PYTEST, play, play_each, texts


def test_nothing_is_said_when_nothing_is_known(pv):
    play(pv, "run", "ls", "python poke.py")

    assert pv.brief().text == ""


def test_ten_new_facts_are_all_told_and_most_of_the_text_is_content(repo, tracked, run):
    for number in range(10):
        run("fact", f"Service {number} reads its settings from etc/service-{number}.toml.")

    briefing = tracked.brief()

    content = sum(len(line) - 2 for line in briefing.text.splitlines() if line.startswith("| "))
    assert (len(briefing.items), briefing.left_out) == (10, 0)
    assert briefing.text.startswith(DIGEST_BANNER)
    assert content >= 0.7 * len(briefing.text)


def test_what_does_not_fit_is_counted_and_can_be_asked_for(repo, tracked, run):
    play_each(tracked, 2, ("pytest", NO_PYTEST), "bin/test")
    for number in range(30):
        run("fact", f"Service {number} reads its settings from etc/service-{number}.toml.")

    briefing = tracked.brief(budget=900)

    assert len(briefing.text) <= 900
    assert {it.heading for it in briefing.items} == {"Usual command", "Trap", "Fact"}
    assert f"Left out: {briefing.left_out} facts. Ask `provalume brief --all`." in briefing.text
    assert run("brief", "--all").count("reads its settings") == 30


def test_the_budget_is_a_setting(repo, run):
    for number in range(30):
        run("fact", f"Service {number} reads its settings from etc/service-{number}.toml.")
    repo.write({"provalume.toml": "[briefing]\nbudget = 600\n"})

    assert 500 < len(run("brief", "--json")["text"]) <= 600


@pytest.mark.parametrize("value", ["12", "true", '"2400"', "1_000_000"])
def test_a_budget_that_cannot_work_is_refused_with_the_range(repo, value):
    repo.write({"provalume.toml": f"[briefing]\nbudget = {value}\n"})

    with pytest.raises(ValidationError, match="from 400 to 9000"):
        repo.open()


def test_a_how_to_is_told_once_someone_else_has_approved_it(repo, tracked, run):
    draft = tracked.propose(text="Build before the tests.", memory_type="procedural", agent="bot")
    tracked.submit(draft.event_id, agent="bot")
    assert tracked.brief().text == ""

    run("review", tracked.drafts()[0].memory_id, "--approve")
    assert texts(tracked, "How-to") == ["Build before the tests."]


def test_contradicted_facts_and_those_of_another_branch_are_not_told(repo, tracked, run):
    run("fact", "Totals are in cents.", "--subject", "unit")
    run("fact", "Totals are in euros.", "--subject", "unit")
    repo.switch("spike", create=True)
    repo.commit({"cart.py": "total = 3\n"})
    run("fact", "The cart is stored in Redis.")
    assert texts(tracked, "Fact") == ["The cart is stored in Redis."]

    repo.switch("main")
    assert tracked.brief().text == ""


def test_every_id_that_is_shown_leads_to_its_evidence(repo, tracked, run):
    play(tracked, "run", ("pytest", NO_PYTEST), "pip install -e .", "pytest")
    run("decide", "Use pytest")

    briefing = tracked.brief()

    assert len(briefing.items) == 4
    for item in briefing.items:
        assert item.memory_id[:6] in briefing.text
        assert tracked.explain(item.memory_id[:6]).memory_id == item.memory_id


def test_setup_shows_what_the_next_agent_will_be_told(repo, tracked, run):
    play(tracked, "run", "make test")

    assert "| make test  # tests" in run("setup", "claude-code").partition("will be told")[2]


def test_what_bears_on_the_task_is_told_once_even_if_it_would_not_have_fitted(repo, run):
    run("fact", "Cart totals are rounded half to even, in cents.")
    for number in range(40):
        run("fact", f"Service {number} reads its settings from etc/service-{number}.toml.")

    assert "half to even" not in run("brief")
    assert run("brief", "Round the cart's total").count("half to even") == 1


def test_a_fact_that_was_stated_twice_is_told_once(pv):
    for _ in range(2):
        pv.record_fact(statement="Prices are in cents.", source="human")

    assert pv.brief().text.count("Prices are in cents.") == 1
