"""Random histories, written by three stores that exchange events at random moments."""

import random
from contextlib import suppress
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from provalume import EventType, MemoryType, TrustError, TrustState, ValidationError
from provalume.journal import upgrade
from provalume.journal.admission import PendingEvent
from provalume.model.enums import ADVICE, FINAL, LADDER, Source, rung
from provalume.store.inspection import dump
from provalume.store.writer import start_writer
from tests.stress.harness import scaled
from tests.support import COMMIT, ORDER, REDIS, WRONG_TOTAL, receive, records, scratch

writers = st.integers(0, 2)
names = st.sampled_from(["a", "b"])
sources = st.sampled_from(["kernel", "kernel", "human", "adapter", "agent", "import"])
commands = st.sampled_from(["pytest", "pytest -x", "pytest | tail", "make && pytest"])
statements = st.sampled_from(["Carts expire.", "Carts do not expire.", ORDER])
subjects = st.sampled_from(["", "carts"])
picks = st.integers(0, 30)
places = st.fixed_dictionaries(
    {"task_id": st.sampled_from(["t", "u"])},
    optional={"branch": st.sampled_from(["main", "side"]), "agent_profile": names},
)


def memories(pv):
    return pv.memory_records(include_terminal=True, limit=1000)


def states(pv):
    return {memory.memory_id: memory.trust_state for memory in memories(pv)}


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stores = [scratch() for _ in range(3)]
        self.ended = [set() for _ in self.stores]
        for index, pv in enumerate(self.stores):
            pv._project.journal.clock = lambda: 1_700_000_000_000
            with pv._project.store.writing():
                start_writer(pv._project.store, bytes([index]) * 32)

    @rule(
        who=writers,
        command=commands,
        error=st.sampled_from([None, REDIS, WRONG_TOTAL]),
        source=sources,
        place=places,
    )
    def run(self, who, command, error, source, place):
        self.stores[who].record_verification(
            command=command, passed=not error, excerpt=error or "", source=source, **place
        )

    @rule(
        who=writers,
        text=statements,
        subject=subjects,
        changed=st.booleans(),
        source=sources,
        place=places,
    )
    def state(self, who, text, subject, changed, source, place):
        self.stores[who].record_fact(
            statement=text, subject=subject, changed=changed, source=source, **place
        )

    @rule(who=writers, text=statements, kind=st.sampled_from(MemoryType), place=places)
    def propose(self, who, text, kind, place):
        self.stores[who].propose(text=text, memory_type=kind, **place)

    @rule(who=writers, pick=picks, text=statements, how=st.sampled_from(["revises", "replaces"]))
    def propose_again(self, who, pick, text, how):
        pv = self.stores[who]
        before = states(pv)
        for memory in self._picked(pv, pick):
            with suppress(TrustError, ValidationError):
                pv.propose(text=text, agent=memory.author_agent, **{how: memory.memory_id})

        changed = {state for key, state in before.items() if states(pv)[key] != state}
        assert changed <= {TrustState.QUARANTINED}

    @rule(who=writers, pick=picks, advice=st.sampled_from([None, *sorted(ADVICE)]))
    def submit(self, who, pick, advice):
        pv = self.stores[who]
        drafts = [it for it in memories(pv) if it.awaits_approval and "text" in it.content]
        for draft in drafts[pick % (len(drafts) or 1) :][:1]:
            with suppress(TrustError):
                shared = pv.submit(draft.memory_id)
                assert shared.trust_state == draft.trust_state
                if advice:
                    verdict = PendingEvent(advice, Source.KERNEL, targets=(shared.memory_id,))
                    pv._project.journal.append(verdict)
                    assert rung(pv.explain(shared.memory_id).trust_state) <= 1

    @rule(who=writers, pick=picks, approved=st.booleans())
    def work_the_queue(self, who, pick, approved):
        pv = self.stores[who]
        queue = pv.drafts()
        for draft in queue[pick % (len(queue) or 1) :][:1]:
            said = {"memory_id": draft.memory_id, "approved": approved}
            pv.record_review(reviewer="operator", source="human", **said)
            judged = pv.memories.get(draft.memory_id)
            assert not judged.awaits_approval and not (approved and judged.private)

    @rule(who=writers)
    def merge_duplicates(self, who):
        pv = self.stores[who]
        plan = pv.duplicates(near=True)
        pv.merge_duplicates(plan)
        assert all(pv.memories.get(it.kept_id).is_current for it in plan.duplicates)

    @rule(who=writers, place=places)
    def decide(self, who, place):
        self.stores[who].record_decision(selected="make", rejected=["pytest"], **place)

    @rule(who=writers, outcome=st.sampled_from(["success", "failed"]), place=places)
    def complete(self, who, outcome, place):
        self.stores[who].record_event("attempt.completed", payload={"outcome": outcome}, **place)

    @rule(who=writers, reviewer=names, verdict=st.integers(0, 4), source=sources, place=places)
    def review(self, who, reviewer, verdict, source, place):
        said = {"approved": verdict > 1, "changes_requested": verdict == 1, "finding": "Slow."}
        self.stores[who].record_review(reviewer=reviewer, source=source, **said, **place)

    @rule(who=writers, kind=st.sampled_from(["landed", "landed", "reverted"]), place=places)
    def land(self, who, kind, place):
        self.stores[who].record_event(f"integration.{kind}", commit_sha=COMMIT, **place)

    @rule(who=writers)
    def reject_branch(self, who):
        self.stores[who].record_event("branch.rejected", source="human", payload={"branch": "side"})

    @rule(who=writers, pick=picks, action=st.integers(0, 4))
    def govern(self, who, pick, action):
        pv = self.stores[who]
        for memory in self._picked(pv, pick):
            above = LADDER[min(rung(memory.trust_state) + 1, 4)]
            with suppress(TrustError, ValidationError):
                if action == 0:
                    pv.invalidate(memory.memory_id)
                elif action == 1:
                    pv.supersede(memory.memory_id, statement="Carts last a day.")
                else:
                    pv.promote(memory.memory_id, above, actor="operator")

    @rule(
        who=writers,
        pick=picks,
        kind=st.sampled_from(EventType),
        to=st.sampled_from(LADDER),
        place=places,
    )
    def no_agent_changes_trust(self, who, pick, kind, to, place):
        pv = self.stores[who]
        before = states(pv)
        payload = {"command": "pytest", "statement": "Carts last.", "subject": "carts", "to": to}
        payload |= {"text": "So.", "selected": "x", "reviewer": "c", "branch": "side", "actor": "c"}
        for memory in self._picked(pv, pick):
            payload["memory_id"] = memory.memory_id
        with suppress(TrustError, ValidationError):
            pv.record_event(kind, source="agent", payload=payload, commit_sha=COMMIT, **place)

        after = states(pv)
        assert {key: after[key] for key in before} == before
        assert {after[key] for key in after.keys() - before} <= {TrustState.QUARANTINED}

    @precondition(lambda self: any(pv.events(limit=1) for pv in self.stores))
    @rule(sender=writers, receiver=writers, seed=picks)
    def exchange(self, sender, receiver, seed):
        self._deliver(records(self.stores[sender]), self.stores[receiver], seed)

    @invariant()
    def a_final_state_stays_final(self):
        for pv, ended in zip(self.stores, self.ended, strict=True):
            assert all(pv.explain(member).trust_state in FINAL for member in ended)
            claims = (it for it in memories(pv) if it.memory_id in it.source_event_ids)
            ended.update(it.memory_id for it in claims if not it.is_current)

    def teardown(self):
        everything = sorted({record for pv in self.stores for record in records(pv)})
        for seed, pv in enumerate(self.stores):
            self._no_rung_is_skipped(pv)
            self._shared_state_needs_no_private_text(pv)
            assert pv.rebuild(check_only=True).differences == ()
            self._deliver(everything, pv, seed)
        with scratch() as newcomer:
            self._deliver(everything, newcomer, 99)
            live = [dump(pv._project.store) for pv in (*self.stores, newcomer)]
            assert newcomer.audit().ok
            newcomer.rebuild()
            assert all(each == dump(newcomer._project.store) for each in live)
            self._upgrade_in_small_steps(newcomer._project.store)
            assert live[0] == dump(newcomer._project.store)
        for pv in self.stores:
            pv.close()

    def _upgrade_in_small_steps(self, store):
        with store.writing(), mock.patch.object(upgrade, "SHORT_JOURNAL", 0):
            store.set("fold", "0")
            while not upgrade.take_step(store, 2):
                pass

    def _no_rung_is_skipped(self, pv):
        for memory in memories(pv):
            steps = [it for it in pv.explain(memory.memory_id).transitions if it["allowed"]]
            climbed = ["quarantined", *(step["to_state"] for step in steps)]
            rungs = climbed if memory.is_current else climbed[:-1]
            assert rungs == list(LADDER[: len(rungs)])
            assert climbed[-1] == memory.trust_state
            assert all(step["policy_rule"] and step["evidence_event_ids"] for step in steps)

    def _shared_state_needs_no_private_text(self, pv):
        with scratch() as teammate:
            events = pv.events(limit=10**6)
            receive(teammate, [(it.header, None if it.private else it.body) for it in events])
            shared = {it.memory_id: it.trust_state for it in memories(pv) if not it.private}
            assert states(teammate) == shared

    def _deliver(self, events, pv, seed):
        for record in random.Random(seed).sample(events, len(events)):
            receive(pv, [record])

    def _picked(self, pv, pick):
        known = memories(pv)
        return [known[pick % len(known)]] if known else []


TestLiveProjectionsEqualARebuildInAnyArrivalOrder = Histories.TestCase
TestLiveProjectionsEqualARebuildInAnyArrivalOrder.settings = settings(
    max_examples=scaled(20, 200), stateful_step_count=40
)
