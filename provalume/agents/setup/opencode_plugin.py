"""Our plug-in for OpenCode as a settings file: its hooks as JSON, then the code that runs them."""

from pathlib import Path

from provalume.agents.setup.documents import SettingsDocument
from provalume.errors import ValidationError

_OPENING = b"// Written by `provalume setup opencode`, which replaces any edit.\nconst WIRING = "


class PluginDocument(SettingsDocument):
    def __init__(self, path: Path, raw: bytes | None) -> None:
        source = (raw or b"").replace(b"\r\n", b"\n")
        if source and not source.startswith(_OPENING):
            raise ValidationError(f"{path} is not the plug-in that setup writes: rename it.")
        wiring = source.removeprefix(_OPENING).partition(b"\n\n")[0]
        super().__init__(path, wiring + b"\n" if source else raw)

    @property
    def raw(self) -> bytes | None:
        """The whole file, with this release's code."""
        if not (wiring := super().raw):
            return wiring
        return _OPENING + wiring + Path(__file__).with_suffix(".js").read_bytes()
