"""The `[sync]` table of the user's own config. Hooks read it, so it loads no validator."""

from provalume._named_tuple import NamedTuple
from provalume.config import user_config
from provalume.errors import ValidationError


class SyncSettings(NamedTuple):
    # Whether to sync when a conversation starts and ends.
    automatic: bool = False
    fetch_only: bool = False


def sync_settings() -> SyncSettings:
    table = user_config.table("sync") or {}
    # A misspelt `fetch_only` must not end in sending.
    if table.keys() - SyncSettings._fields or not all(type(it) is bool for it in table.values()):
        raise ValidationError(
            f"[sync] in {user_config.path()} is not valid:"
            " give only automatic and fetch_only, each as true or false."
        )
    return SyncSettings(**table)
