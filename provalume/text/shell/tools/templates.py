"""Rows that several families of tools start from."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool

SYSTEM = Tool(
    subcommands=True,
    flags="-y|--yes|--assume-yes",
    probes="list search show info policy",
    installers="install reinstall add remove uninstall del purge update upgrade",
    telltale=r"^E: ",
)
PROJECT = Tool(
    subcommands=True,
    chdir="-C|--directory=",
    probes="show list tree info graph",
    installers="install sync add remove update require",
)
RUNNER = Tool(Role.WORK, starts="runner")
