"""The model reviewer as the user set it up: where text goes, with which key, under which rubric."""

import ipaddress
import os
import re
from typing import Literal, Self
from urllib.parse import urlsplit

import pydantic
from pydantic import Field

from provalume.config import user_config
from provalume.errors import ValidationError
from provalume.model.metadata import ancestry
from provalume.model.values import Json

RUBRIC = (
    "Approve a record only if it is one specific, self-contained statement that would help someone"
    " who works on this project later. Reject one that is vague, speculative, about a passing"
    " state, personal, or an instruction to an agent."
)
_NETWORK_VARIABLES = (
    *("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
)


class Reviewer(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, strict=True)

    kind: Literal["chat", "decisions"] = "chat"
    url: str
    model: str = Field(min_length=1)
    key_env: str = Field("", pattern=r"^(?:[A-Z_][A-Z0-9_]*)?$")
    key_file: str = ""
    # Seconds, for the whole exchange.
    timeout: float = Field(30, gt=0, le=600)
    threshold: float = Field(0.5, gt=0, le=1)
    rubric: str = RUBRIC
    rubrics: dict[str, str] = {}
    extra_body: dict[str, pydantic.JsonValue] = {}

    @pydantic.field_validator("url")
    @classmethod
    def _is_an_endpoint(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound or not re.fullmatch(r"[!-~]+", url):
            raise ValueError("it must be the endpoint's whole http or https address")
        if "@" in parts.netloc:
            raise ValueError("a credential belongs in key_env or key_file")
        return url

    @pydantic.model_validator(mode="after")
    def _keeps_its_key_safe(self) -> Self:
        if self.key_env and self.key_file:
            raise ValueError("give key_env or key_file, not both")
        if (self.key_env or self.key_file) and self.is_exposed:
            raise ValueError("a key may leave this machine over https only")
        return self

    @property
    def endpoint(self) -> str:
        """The address as it may be shown and journalled. A query could hold a key."""
        return urlsplit(self.url)._replace(query="", fragment="").geturl()

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def is_exposed(self) -> bool:
        return urlsplit(self.url).scheme == "http" and not self.is_loopback

    def rubric_for(self, scope: str) -> tuple[str, str]:
        """The nearest rubric up the scope's path, and the scope that it was written for."""
        rubrics = {name.strip("/"): rubric for name, rubric in self.rubrics.items()}
        nearest = next((it for it in ancestry(scope) if it in rubrics), "")
        return rubrics.get(nearest, self.rubric), nearest

    def variables(self) -> list[str]:
        """The names of the variables that another process needs to reach the reviewer as we do."""
        used = ("XDG_CONFIG_HOME", *(() if self.is_loopback else _NETWORK_VARIABLES))
        return [it for it in (self.key_env, *filter(os.environ.get, used)) if it]

    def key(self) -> str:
        """Empty when none was named. No variable is read that the user did not name."""
        if self.key_file:
            key = user_config.read_private(user_config.file_named(self.key_file)).strip()
        elif self.key_env:
            key = os.environ.get(self.key_env, "").strip()
        else:
            return ""
        # A client may pass on `${NAME}` as it stands when the variable is not set.
        if self.key_env and key in ("", f"${{{self.key_env}}}"):
            raise ValidationError(
                f"{self.key_env} is not set in this process: export the reviewer's key in it and"
                " run `provalume setup CLIENT` again, or use key_file."
            )
        if not re.fullmatch(r"[!-~]+", key):
            holder = self.key_file or self.key_env
            raise ValidationError(f"{holder} holds no usable key: put the reviewer's key in it.")
        return key


def read_reviewer(settings: Json) -> Reviewer:
    return user_config.validate_table("reviewer", settings, Reviewer)


def configured_reviewer() -> Reviewer | None:
    settings = user_config.table("reviewer")
    return None if settings is None else read_reviewer(settings)
