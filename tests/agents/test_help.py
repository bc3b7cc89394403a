"""Help that is chosen by the task or by a file: a few fitting statements, once, and no noise."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from provalume._project import locate
from provalume.briefing import task_help
from provalume.conversation.traces import Traces
from provalume.model.labels import DIGEST_BANNER
from tests.agents.hooks import CLIENTS, Agent, recorded, send
from tests.support import stored_bytes, succeed

WEBHOOKS = "Stripe delivers a webhook more than once, so record its event id first."
TASK = "Stripe webhooks are handled twice. Can you look?"
GENERATED = "It is generated: edit the template."

each_client = pytest.mark.parametrize("client", CLIENTS)


@each_client
def test_a_prompt_brings_what_bears_on_it_once_and_is_never_stored(repo, tracked, client):
    tracked.record_fact(statement=WEBHOOKS)
    tracked.record_fact(statement="Fonts are self-hosted.")
    agent = Agent(repo, "one", client)

    told = agent.prompt(f"{TASK} Ask Wilhelmina.")

    assert told.startswith(DIGEST_BANNER) and f"| {WEBHOOKS}" in told and "Fonts" not in told
    assert agent.prompt(TASK) == ""
    assert b"ilhelmin" not in stored_bytes(repo.path / ".provalume")
    assert tracked.status()["characters_injected"] == len(told)


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "yes",
        "ok, continue",
        "/review the Stripe webhook",
        "Make the Stripe logo bigger",
        "Look at it once more first",
        "Restyle the Stripe button. Then document the webhook page.",
        "Set up GitHub for PostgreSQL",
        "\0\ud800 " * 10,
        "stripe " * 300_000,
    ],
    ids=lambda it: ascii(it[:30]),
)
def test_a_prompt_with_no_clear_match_brings_nothing(pv, caplog, prompt):
    pv.record_fact(statement=WEBHOOKS)
    pv.record_fact(statement="GitHub holds the code, so git pushes go to the hub.")

    assert not pv.conversation().prompt(prompt) and not caplog.text


@pytest.mark.parametrize(
    ("fact", "prompt"),
    [
        (WEBHOOKS, "/src/stripe/webhook.py crashes"),
        ("apply_discount must run before tax.", "why is applyDiscount slow"),
        ("订单金额必须用整数保存。", "修改订单金额"),
        (
            WEBHOOKS,
            "Here is the log:\n" + "worker idle\n" * 5_000 + "Stripe delivers webhooks twice",
        ),
    ],
    ids=["path", "identifier", "chinese", "after a paste"],
)
def test_a_task_is_matched_as_people_type_it(pv, fact, prompt):
    pv.record_fact(statement=fact)

    assert fact in pv.conversation().prompt(prompt).text


MISSING = "ModuleNotFoundError: No module named 'redis'"


@pytest.mark.parametrize(
    ("prompt", "told"),
    [
        (f"I get this:\n```\nTraceback (most recent call last):\n{MISSING}\n```\nWhy?", True),
        (f"fix `{MISSING}` please", True),
        (MISSING.replace("redis", "yaml"), False),
        ("pytest fails, something about a module and redis", False),
    ],
    ids=["pasted", "inline", "another error", "retold"],
)
def test_an_error_that_a_prompt_quotes_brings_its_way_out_once(pv, caplog, prompt, told):
    first, talk = pv.conversation(), pv.conversation()
    first.after("pytest", exit_code=1, output=MISSING)
    first.after("pip install redis", exit_code=0)
    first.after("pytest", exit_code=0, output="3 passed in 0.1s")

    assert ("pip install redis" in talk.prompt(prompt).text) is told
    assert bool(talk.after("pytest", exit_code=1, output=MISSING)) is not told
    assert not first.prompt(prompt) and not caplog.text


def test_at_most_three_statements_are_told_however_often_it_is_asked(pv):
    for number in range(6):
        pv.record_fact(statement=f"Stripe webhook retries {'are slow, ' * 12}in region {number}.")
    talk = pv.conversation()

    told = talk.prompt("Stripe webhook retries").text

    assert told.count("\n| ") == 3 and len(told) <= 900
    assert not talk.prompt("Stripe webhook retries")


def test_what_the_briefing_told_is_not_told_again(repo, tracked):
    tracked.record_fact(statement=WEBHOOKS, cite=["cart.py"], source="human")
    talk = tracked.conversation()

    assert talk.briefing(task=TASK).count(WEBHOOKS) == 1
    assert not talk.prompt(TASK) and not talk.read("cart.py")
    assert WEBHOOKS in talk.subagent("helper").prompt(TASK).text


def test_a_briefing_with_a_task_adds_what_it_had_no_room_for(pv):
    pv.record_fact(statement=WEBHOOKS, source="human")
    for number in range(40):
        said = f"Warehouse {number} ships on weekdays, and its manager signs for each pallet."
        pv.record_fact(statement=said, source="human")

    told = asyncio.run(pv.async_conversation().briefing(task=TASK))

    assert WEBHOOKS not in pv.conversation().briefing()
    assert told.count(WEBHOOKS) == told.count(DIGEST_BANNER) == 1 and "Warehouse" in told


def draft(repo, pv):
    pv.propose(text=WEBHOOKS, agent="a", cite=["cart.py"])


def imported(repo, pv):
    pv.record_fact(statement=WEBHOOKS, cite=["cart.py"], source="import")


def withdrawn(repo, pv):
    fact = pv.record_fact(statement=WEBHOOKS, cite=["cart.py"])
    pv.invalidate(fact.event_id, actor="operator", reason="wrong")


def contradicted(repo, pv):
    pv.record_fact(statement=WEBHOOKS, subject="webhooks", cite=["cart.py"])
    pv.record_fact(statement="Each arrives exactly one time.", subject="webhooks")


def stale(repo, pv):
    pv.record_fact(statement=WEBHOOKS, cite=["cart.py:1"])
    repo.commit({"cart.py": "total = 2\n"})


def on_another_branch(repo, pv):
    repo.switch("other", create=True)
    repo.commit({"other.py": "1\n"})
    pv.record_fact(statement=WEBHOOKS, cite=["cart.py"])
    repo.switch("main")


def only_a_run(repo, pv):
    succeed(pv, "pytest stripe/webhooks cart.py")


@pytest.mark.parametrize(
    "make", [draft, imported, withdrawn, contradicted, stale, on_another_branch, only_a_run]
)
def test_what_is_not_settled_here_is_not_told(repo, tracked, caplog, make):
    make(repo, tracked)
    talk = tracked.conversation()

    assert not talk.prompt(TASK) and not talk.read("cart.py") and not caplog.text


def test_an_approved_how_to_is_told(repo, tracked):
    proposed = tracked.propose(text=WEBHOOKS, agent="a", memory_type="procedural", cite=["cart.py"])
    tracked.promote(proposed.event_id, "observed", actor="operator")

    assert "How-to" in tracked.conversation().prompt(TASK).text
    assert WEBHOOKS in tracked.conversation().read("cart.py").text


def test_an_error_never_quotes_the_prompt(repo, tracked, monkeypatch):
    monkeypatch.setattr(task_help, "read_task", int)

    assert Agent(repo, "one").prompt("Greet Wilhelmina warmly") == ""

    (logged,) = Traces(locate().database).errors()
    assert "ValueError" in logged and "Wilhelmina" not in logged


def test_what_a_client_adds_to_a_prompt_is_not_the_task(repo, tracked):
    tracked.record_fact(statement="A background command is killed at sleep.")
    tracked.record_fact(statement=WEBHOOKS)
    notice = recorded("claude-code", "UserPromptSubmit-background-failed", repo.path)
    gemini = Agent(repo, "one", "gemini-cli")

    assert send("claude-code", notice) is None
    assert gemini.prompt(f"<hook_context>{TASK}</hook_context>\n\nyes") == ""
    assert WEBHOOKS in gemini.prompt(f"<hook_context>Hello</hook_context>\n\n{TASK}")


@each_client
def test_a_files_fact_comes_with_its_first_read_and_no_other(repo, tracked, client):
    tracked.record_fact(statement=GENERATED, cite=["cart.py"])
    agent = Agent(repo, "one", client)

    assert agent.read("docs/guide.md") == ""
    assert f"| {GENERATED}" in agent.read("cart.py")
    assert agent.read("cart.py") == agent.edit("cart.py") == ""


@each_client
def test_an_edit_of_what_a_fact_cites_brings_it_as_stale(repo, tracked, client):
    tracked.record_fact(statement=GENERATED, cite=["cart.py:1"])

    told = Agent(repo, "one", client).edit("cart.py")

    assert GENERATED in told and "stale" in told and "has changed" in told


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("cat README.md docs/guide.md", True),
        ("cd docs && nl -ba guide.md | sed -n '1,9p'", True),
        ("head -n 5 ./docs/../docs/guide.md", True),
        ("sed -i s/a/b/ docs/guide.md", True),
        ("echo more >> docs/guide.md", True),
        ("ls docs/guide.md", False),
        ("grep -c Guide docs/guide.md", False),
        ("echo cat docs/guide.md", False),
        ("cat guide.md", False),
        (f"sed {'x' * 5_000} cart.py", False),
    ],
    ids=lambda it: str(it)[:30],
)
def test_a_shell_line_counts_if_it_shows_or_changes_the_file(repo, tracked, caplog, line, told):
    tracked.record_fact(statement=GENERATED, cite=["docs/guide.md"])

    advice = tracked.conversation().after(line, exit_code=0)

    assert (GENERATED in advice.text) is told and not caplog.text


def test_a_file_with_many_facts_says_that_there_are_more_and_does_not_drip_them(repo, tracked):
    for number in range(9):
        tracked.record_fact(statement=f"Rule {number}: {'keep it so, ' * 12}", cite=["cart.py"])
    talk = tracked.conversation()

    told = talk.read("cart.py").text

    assert len(told) <= 600 and "| Rule 8" in told and "\nThere is more: " in told
    assert not talk.read("cart.py")


def test_parallel_reads_tell_a_fact_once(repo, tracked):
    tracked.record_fact(statement=GENERATED, cite=["cart.py", "docs/guide.md"])
    paths = ["cart.py", "docs/guide.md"] * 3

    with ThreadPoolExecutor(6) as pool:
        told = [*pool.map(lambda path: tracked.conversation("one").read(path), paths)]

    assert sum(map(bool, told)) == 1


def test_a_compacted_model_hears_of_a_file_again(repo, tracked):
    tracked.record_fact(statement=GENERATED, cite=["cart.py"])
    talk = tracked.conversation()
    talk.read("cart.py")

    talk.compacted()

    assert talk.read("cart.py").text.count(GENERATED) == 1


def test_nothing_is_said_of_an_excluded_file(repo, tracked):
    tracked.record_fact(statement=GENERATED, cite=["docs/guide.md"])
    repo.write({"provalume.toml": '[capture]\nexclude_paths = ["docs"]\n'})

    assert Agent(repo, "one").read("docs/guide.md") == ""


def test_a_file_of_a_linked_worktree_is_the_projects_file(repo, tracked, tmp_path):
    tracked.record_fact(statement=GENERATED, cite=["cart.py"])
    repo.git("worktree", "add", "--quiet", tmp_path / "tax")

    assert GENERATED in tracked.conversation().read(tmp_path / "tax" / "cart.py").text
    assert not tracked.conversation().read(tmp_path / "cart.py")
