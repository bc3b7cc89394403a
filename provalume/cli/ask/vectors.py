"""`provalume vectors`, which needs the `vectors` extra."""

from typing import Annotated

from typer import Option

from provalume.cli.shared.exits import print_json
from provalume.cli.shared.options import AsJson, Db, Label
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import progress, show
from provalume.config import user_config


def vectors(
    download: Annotated[
        bool, Option("--download", help="First fetch the model from Hugging Face.")
    ] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Embed the memories that have no vector yet, so that recall can search by meaning.

    Example: provalume vectors --download
    """
    from provalume.recall.vectors import config, index, model

    chosen = config.read_config()
    if download:
        model.download(chosen)
    with open_store(db, project, missing="empty") as found, progress("Embedding memories") as tick:
        done = index(found, tick)
    if as_json:
        print_json({"model": str(chosen.location), **done._asdict(), "on": config.is_on()})
        return
    show(f"Embedded {done.embedded:,} of {done.memories:,} memories; the rest had vectors already.")
    if not config.is_on():
        show(f"Use `recall --vectors`, or add [vectors] to {user_config.path()} for every recall.")
