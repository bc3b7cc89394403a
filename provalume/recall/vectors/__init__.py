"""Search by meaning, with a local model. It proposes candidates, and lets none past a filter."""

from provalume.recall.vectors.config import is_on
from provalume.recall.vectors.nearest import Indexed, index, nearest_places

__all__ = ["Indexed", "index", "is_on", "nearest_places"]
