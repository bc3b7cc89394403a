"""Rules travel with the ledger, and bind only under a trusted key."""


def denies(clone, line):
    return clone.pv.conversation().before(line).deny


def test_a_trusted_keys_rule_binds_until_it_is_erased_and_a_strangers_never(north, south, stranger):
    rule = north.pv.forbid("git push --force")
    stranger.pv.forbid("make test")
    north.sync(), stranger.sync(), south.sync()
    assert denies(south, "git push -f") and not denies(south, "make test")

    north.pv.erase(rule.event_id, reason="It named a customer.")
    north.sync(), south.sync()
    assert not denies(south, "git push -f")
