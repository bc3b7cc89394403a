"""Counting work, for promises about growth that a clock would test only roughly."""

from unittest import mock

from provalume.git.process import Git
from provalume.store.tables import Store


def calls_of(owner, name):
    """A context manager that gives a mock, whose `call_count` is the method's."""
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def events_read():
    return calls_of(Store, "read_event")


def git_calls():
    return calls_of(Git, "call")
