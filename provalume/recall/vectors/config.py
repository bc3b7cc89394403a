"""Which model to run. Only the user's own config can say, and never a repository."""

import os
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from provalume.config import user_config

_NAME = r"[A-Za-z0-9][\w.-]{0,95}"


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    # A model on Hugging Face, which `provalume vectors --download` fetches.
    model: str = Field("Xenova/all-MiniLM-L6-v2", pattern=rf"^{_NAME}/{_NAME}$")
    # A folder to read a model from instead.
    folder: str | None = Field(None, min_length=1)
    # The cosine below which a memory is unrelated. Each model has its own scale.
    least_similarity: float = Field(0.35, gt=0, le=1)

    @property
    def location(self) -> Path:
        if self.folder:
            return user_config.file_named(self.folder)
        # A relative folder would be looked for in whatever repository this was started in.
        named = Path(os.environ.get("XDG_CACHE_HOME", ""))
        cache = named if named.is_absolute() else Path("~/.cache").expanduser()
        return cache / "provalume" / "models" / self.model


def is_on() -> bool:
    """Whether a recall that does not say should use vectors."""
    return user_config.table("vectors") is not None


def read_config() -> Config:
    return user_config.validate_table("vectors", user_config.table("vectors") or {}, Config)
