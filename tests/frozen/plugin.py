"""The Claude Code plugin's files. `python -m tests.frozen.plugin` writes them."""

import json

from provalume import __version__
from provalume.agents.setup import entries, launch, path_search
from provalume.agents.setup.documents import SettingsDocument
from provalume.agents.setup.targets import TARGETS
from tests.support import CHECKOUT

ABOUT = "Local, git-aware memory for coding agents. Needs the provalume command on your PATH."
OWNER = {"name": "Provalume"}


def plugin_files():
    target, hooks = TARGETS["claude-code"], SettingsDocument(CHECKOUT / "hooks.json", None)
    entries.put_hooks(hooks, target, entries.hook_handler(target, hold=False, wiring="plugin"))
    server = [*path_search.SHELL_WORDS, launch.SERVE, "--agent", target.name]
    named = {"name": "provalume", "description": ABOUT}
    plugin = named | {"version": __version__, "author": OWNER, "license": "Apache-2.0"}
    plugin["mcpServers"] = {"provalume": entries.server_entry(server)}
    market = named | {"owner": OWNER, "plugins": [named | {"source": "./"}]}
    return {
        ".claude-plugin/plugin.json": plugin,
        ".claude-plugin/marketplace.json": market,
        "hooks/hooks.json": hooks.data,
    }


if __name__ == "__main__":
    for name, content in plugin_files().items():
        (CHECKOUT / name).parent.mkdir(exist_ok=True)
        (CHECKOUT / name).write_text(json.dumps(content, indent=2) + "\n")
