"""A sentence-embedding model in ONNX form: fetching it, loading it and running it."""

import json
import os
import sys
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from blake3 import blake3

from provalume.errors import EmbedderUnavailable
from provalume.recall.vectors.config import Config
from provalume.text.plain_text import clean, one_line, shorten

MOST_TOKENS = 128
_MOST_CHARACTERS = 4_000
_TOKENIZER, _WEIGHTS = "tokenizer.json", ("onnx/model.onnx", "model.onnx")
_BYTE_RANGE = 127


class Model:
    """Vectors are one signed byte a dimension. `identity` changes whenever they would."""

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        runtime, self._numpy = _library("onnxruntime"), _library("numpy")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        # An idle MCP server must use no CPU.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = runtime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [it.name for it in self._session.get_inputs()]
        self._tokenizer = _tokenizer(tokenizer)
        digest = blake3(str(MOST_TOKENS).encode()).update_mmap(tokenizer).update_mmap(weights)
        self.identity = digest.hexdigest(6)
        self.size = len(self.embed("A model that cannot run this is refused at once."))

    def embed(self, text: str) -> bytes:
        """One text at a time: in a batch, its vector would depend on its neighbours' lengths."""
        numpy = self._numpy
        ids = list(self._tokenizer.encode(clean(text[:_MOST_CHARACTERS])).ids)
        # The last token marks the end.
        ids[MOST_TOKENS - 1 : -1] = []
        given = {"input_ids": ids, "attention_mask": [1] * len(ids)}
        given["token_type_ids"] = [0] * len(ids)
        feed = {name: numpy.array([given[name]], numpy.int64) for name in self._inputs}
        output = self._session.run(None, feed)[0][0]
        vector = output.mean(axis=0) if output.ndim == 2 else output
        scaled = vector * (_BYTE_RANGE / (numpy.abs(vector).max() or 1))
        return bytes(scaled.round().astype(numpy.int8).tobytes())

    def similarities(self, asked: bytes, vectors: Sequence[bytes]) -> list[float]:
        """Cosines. The sums are of whole numbers, so they do not depend on the order of adding."""
        numpy = self._numpy
        rows = numpy.frombuffer(b"".join([asked, *vectors]), numpy.int8).reshape(-1, self.size)
        rows = rows.astype(numpy.int32)
        lengths = numpy.sqrt(numpy.einsum("ij,ij->i", rows, rows).clip(1))
        return list((rows[1:] @ rows[0] / (lengths[1:] * lengths[0])).tolist())


def _tokenizer(file: Path) -> Any:
    """One that neither pads nor cuts, from `tokenizers` before 1.0 or since."""
    described = json.loads(file.read_bytes()) | {"padding": None, "truncation": None}
    made = _library("tokenizers").Tokenizer.from_str(json.dumps(described))
    return made if hasattr(made, "encode") else made.compile()


def load(config: Config) -> Model:
    """Load the model from its files. It never touches the network."""
    for name in ("numpy", "tokenizers", "onnxruntime"):
        _library(name)
    folder = config.location
    weights = next((folder / it for it in _WEIGHTS if (folder / it).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        if config.folder:
            raise EmbedderUnavailable(
                f"{folder} lacks {_TOKENIZER} or model.onnx: add it, or name another folder."
            )
        raise EmbedderUnavailable(
            f"The model {config.model} is not here yet: run `provalume vectors --download`."
        )
    files = folder / _TOKENIZER, weights
    return _loaded(*files, tuple(it.stat().st_mtime_ns for it in files))


@lru_cache(1)
def _loaded(tokenizer: Path, weights: Path, _changed: tuple[int, ...]) -> Model:
    try:
        return Model(tokenizer, weights)
    except Exception as error:  # Neither library has a base class for its errors.
        raise EmbedderUnavailable(
            f"The model in {tokenizer.parent} cannot be run ({_cause(error)}): replace it."
        ) from None


def download(config: Config) -> None:
    if config.folder:
        raise EmbedderUnavailable("Your config names a folder for the model: leave out --download.")
    hub = _library("huggingface_hub")
    for name in (_TOKENIZER, _WEIGHTS[0]):
        try:
            hub.hf_hub_download(config.model, name, local_dir=config.location)
        except Exception as error:  # Those of its HTTP client, which differs by release.
            raise EmbedderUnavailable(
                f"Cannot download {name} of {config.model} ({_cause(error)}):"
                " check the name and the network, or name a folder in your config."
            ) from None


def _library(name: str) -> Any:
    # Nothing is reported to a library's makers, unless the user has asked for that.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        return import_module(name)
    except ImportError:
        raise EmbedderUnavailable(
            f"Vector search needs the `vectors` extra, and {name} is missing: run"
            f" `{sys.executable} -m pip install huggingface-hub numpy onnxruntime tokenizers`."
        ) from None


def _cause(error: Exception) -> str:
    return shorten(one_line(str(error) or type(error).__name__), 120)
