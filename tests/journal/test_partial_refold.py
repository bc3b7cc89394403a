"""A key that is adopted or revoked, and an erasure, refold only what they bear on."""

import random
from contextlib import suppress
from unittest import mock

import pytest

from provalume import Provalume, TrustError, ValidationError
from provalume.journal import journal, key_adoption, partial_refold, upgrade
from provalume.journal.projection import refold
from provalume.model.policy import Policy, Signer
from provalume.store.inspection import dump
from tests.counting import events_read
from tests.stress.harness import scaled
from tests.support import (
    COMMIT,
    ORDER,
    REDIS,
    WRONG_TOTAL,
    fail,
    receive,
    records,
    scratch,
    stored_bytes,
    succeed,
    trust,
)

KEYS = ["SHA256:ann", "SHA256:bob", "SHA256:cat"]


def act(pv, dice):
    place = {"task_id": dice.choice("tu"), "agent_profile": dice.choice("ab"), "branch": "side"}
    told = {"source": dice.choice(["kernel", "kernel", "human", "agent"]), **place}
    command = dice.choice(["pytest", "pytest", "make"])
    known = [it.memory_id for it in pv.memory_records(limit=50)] or ["none"]
    actions = [
        lambda: succeed(pv, command, **told),
        lambda: succeed(pv, command, **told),
        lambda: fail(pv, command, dice.choice([REDIS, WRONG_TOTAL]), **told),
        lambda: pv.record_fact(statement=dice.choice(["Carts expire.", ORDER]), **told),
        lambda: pv.submit(pv.propose(text="Carts last.", **place).event_id),
        lambda: pv.record_review(reviewer="c", approved=dice.random() < 0.8, **told),
        lambda: pv.record_event("integration.landed", commit_sha=COMMIT, **place),
        lambda: pv.record_event("attempt.completed", payload={"outcome": "ok"}, **place),
        lambda: pv.invalidate(dice.choice(known)),
    ]
    with suppress(TrustError, ValidationError):
        dice.choice(actions)()


def send(sender, receiver, key):
    receive(receiver, [(it.header, it.body) for it in own_events(sender)], key)


def own_events(pv):
    return [it for it in pv.events(limit=10**6) if it.is_own]


def any_policy(dice, stores):
    writers = [it.writer for pv in stores for it in own_events(pv)[:1]]
    signers = {
        key: Signer(
            dice.choice(["ann", "bob"]),
            dice.choice([None, None, {it: dice.randrange(8) for it in writers}]),
        )
        for key in dice.sample(KEYS, dice.randrange(4))
    }
    return Policy(signers=signers, own_keys=tuple(dice.sample(KEYS, dice.randrange(2))))


def assert_as_rebuilt(pv):
    live = dump(pv._project.store)
    with pv._project.store.writing():
        refold(pv._project.store)
    assert live == dump(pv._project.store)


def adopt_in_steps(pv, policy):
    """As hooks do, for a key that signed much."""
    hurried, store = pv._project.journal, pv._project.store
    with (
        mock.patch.object(partial_refold, "is_quick_to_adopt", lambda _, rows, policy: not rows),
        mock.patch.object(upgrade, "SHORT_JOURNAL", 0),
        mock.patch.object(key_adoption, "_FEWEST_READS", 1),
        mock.patch.object(hurried, "hurried", True),
    ):
        hurried.adopt(policy, {})
        while hurried.is_upgrading:
            with store.writing():
                hurried.is_upgrading = not upgrade.take_step(store, 3)


@pytest.mark.parametrize("seed", range(scaled(8, 120)))
def test_a_partial_refold_leaves_what_a_rebuild_would(seed, monkeypatch):
    dice = random.Random(seed)

    def never_stale(self):
        assert self.is_upgrading or upgrade.is_current(self.store), "it would refold all"

    monkeypatch.setattr(journal.Journal, "_refold_if_stale", never_stale)
    monkeypatch.setattr("provalume.sync.erasure._check_right", lambda *_: None)
    with scratch() as ann, scratch() as bob, scratch() as cat:
        stores = [ann, bob, cat]
        for _ in range(4):
            for _ in range(12):
                act(dice.choice(stores), dice)
            for pv in stores:
                for sender, key in zip(stores, KEYS, strict=True):
                    if sender is not pv and dice.random() < 0.7:
                        send(sender, pv, key)
                policy = any_policy(dice, stores)
                adopt_in_steps(pv, policy) if seed % 2 else pv._project.journal.adopt(policy, {})
            assert_as_rebuilt(ann)
            eraser = dice.choice([ann, bob])
            with suppress(ValidationError):
                eraser.erase(dice.choice(eraser.events(limit=10**6)).event_id)
            send(bob, ann, KEYS[1])
            assert_as_rebuilt(ann)


def fill(pv, size):
    with pv._project.journal.writing():
        for number in range(size):
            succeed(pv, f"make part{number}")


def reads_to(change, size):
    with scratch() as ours, scratch() as theirs:
        fill(ours, size)
        passed = succeed(theirs)
        receive(ours, records(theirs), KEYS[0])
        with events_read() as count:
            change(ours, passed)
        return count.call_count


def adopt(pv, passed):
    pv._project.journal.adopt(Policy(signers={KEYS[0]: Signer("ann")}), {})
    assert trust(pv, passed) == "verified"


def adopt_slowly(pv, passed):
    adopt_in_steps(pv, Policy(signers={KEYS[0]: Signer("ann")}))
    assert trust(pv, passed) == "verified"


def erase(pv, _):
    assert pv.erase(succeed(pv, "make secret").event_id).event_ids


@pytest.mark.parametrize("change", [adopt, adopt_slowly, erase])
def test_a_larger_store_has_no_more_events_read(change):
    assert reads_to(change, 100) == reads_to(change, 10)


def test_erased_words_leave_the_search_index_of_a_store_that_is_not_refolded(tmp_path):
    with Provalume.open(tmp_path / "store.db", project_id="shop", use_git=False) as pv:
        fill(pv, 30)
        said = "The zzyzxqj gate opens."
        fact = pv.record_fact(statement=said, tags=["qqvvkkj"], source="human")
        succeed(pv)
        pv.erase(fact.event_id)

        for word in (b"zyzxqj", b"qvvkkj", b"qqvvkkj".hex().encode()):
            assert word not in stored_bytes(tmp_path)
        assert pv.audit().ok


def test_a_hook_adopts_a_key_that_signed_much_in_steps(monkeypatch):
    monkeypatch.setattr(partial_refold, "FEW_READS", 10)
    monkeypatch.setattr(upgrade, "SHORT_JOURNAL", 10)
    with scratch() as ours, scratch() as theirs:
        fill(theirs, 20)
        passed = succeed(theirs)
        receive(ours, records(theirs), KEYS[0])
        hurried = ours._project.journal
        hurried.hurried = True

        with events_read() as count:
            hurried.adopt(Policy(signers={KEYS[0]: Signer("ann")}), {})
        assert hurried.is_upgrading and count.call_count < 10

        hurried.upgrade_until(float("inf"))
        assert trust(ours, passed) == "verified"
        assert_as_rebuilt(ours)


def test_a_hook_takes_steps_for_one_run_that_joins_a_much_used_command(monkeypatch):
    monkeypatch.setattr(partial_refold, "FEW_READS", 10)
    monkeypatch.setattr(upgrade, "SHORT_JOURNAL", 10)
    with scratch() as ours, scratch() as theirs:
        for _ in range(12):
            succeed(ours)
        succeed(theirs)
        receive(ours, records(theirs), KEYS[0])
        ours._project.journal.hurried = True

        ours._project.journal.adopt(Policy(signers={KEYS[0]: Signer("ann")}), {})

        assert ours._project.journal.is_upgrading


def test_a_landing_of_many_signed_passes_is_not_read_again_for_each():
    def reads(passes):
        with scratch() as ours, scratch() as theirs:
            for _ in range(passes):
                succeed(theirs, task_id="t")
            receive(ours, records(theirs), KEYS[0])
            ours.record_event("integration.landed", commit_sha=COMMIT, task_id="t")
            with events_read() as count:
                adopt_in_steps(ours, Policy(signers={KEYS[0]: Signer("ann")}))
            assert_as_rebuilt(ours)
        return count.call_count

    assert reads(40) < 4.5 * reads(10)
