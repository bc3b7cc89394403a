"""Finding Claude Desktop's configuration, which is the user's and not a project's."""

import os
import subprocess
import sys
from pathlib import Path

from provalume.errors import ValidationError

_DESKTOP_FILE = Path("Claude", "claude_desktop_config.json")


def desktop_file() -> Path:
    if os.environ.get("WSL_DISTRO_NAME"):
        roaming = _windows_app_data()
        return _on_windows(roaming, roaming.with_name("Local"))
    if sys.platform == "win32":
        roaming = Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
        local = Path(os.environ.get("LOCALAPPDATA") or roaming.with_name("Local"))
        return _on_windows(roaming, local)
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support" / _DESKTOP_FILE
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / _DESKTOP_FILE


def _on_windows(roaming: Path, local: Path) -> Path:
    """The packaged (MSIX) app reads its private copy if it has one, and else the usual file."""
    copies = local.glob(f"Packages/Claude_*/LocalCache/Roaming/{_DESKTOP_FILE.as_posix()}")
    return min(copies, default=roaming / _DESKTOP_FILE)


def _windows_app_data() -> Path:
    def ask(*words: str) -> bytes:
        return subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, timeout=15, check=True
        ).stdout

    try:
        # /u gives UTF-16, whatever the console's code page would do to the user's name.
        listed = ask("cmd.exe", "/u", "/d", "/c", "set", "APPDATA").decode("utf-16-le")
        windows = dict(line.split("=", 1) for line in listed.splitlines())["APPDATA"]
        folder = Path(os.fsdecode(ask("wslpath", "-u", windows)).rstrip("\n"))
        if folder.is_absolute() and folder.is_dir():
            return folder
    except (OSError, ValueError, KeyError, subprocess.SubprocessError):
        pass
    raise ValidationError(
        f"Windows did not say where its APPDATA is: name {_DESKTOP_FILE.name} with --config."
    )
