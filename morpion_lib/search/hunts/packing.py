"""A run's checkpoint. Most of its arrays are still as they began, so repeats are left out."""

import numpy as np

from ...util.checkpoints import Checkpoint
from ...util.tensors import Arrays, Header

_WORDS = 8  # In a block, of 8 bytes each.
_RENAMED = {"families": "niches", "family_visits": "niche_visits"}  # In format 3.


class SearchCheckpoint(Checkpoint):
    """It keeps a block only if it differs from the one before. Format 1 kept them all."""

    def save(self, arrays: Arrays, header: Header) -> None:
        packed, layout = {}, {}
        for name, held in arrays.items():
            array = held.view(np.int64) if held.dtype.names else held  # A record loses its names.
            blocks = np.zeros((-(-array.nbytes // (8 * _WORDS)), _WORDS), np.int64)
            blocks.view(np.uint8).ravel()[: array.nbytes] = array.ravel().view(np.uint8)
            is_new = np.r_[True, (blocks[1:] != blocks[:-1]).view(np.int64).ravel() != 0]
            starts = np.flatnonzero(is_new[: len(blocks)])  # An empty array has no first block.
            packed[f"{name}.blocks"] = blocks[starts]
            packed[f"{name}.repeats"] = np.diff(starts, append=len(blocks)).astype(np.int32)
            layout[name] = [array.dtype.name, list(array.shape)]
        super().save(packed, header | {"layout": layout})

    def load(self) -> tuple[Arrays, Header] | None:
        if not (stored := super().load()):
            return None
        arrays, header = stored
        for name, (dtype, shape) in header.get("layout", {}).items():
            blocks = np.repeat(arrays.pop(f"{name}.blocks"), arrays.pop(f"{name}.repeats"), axis=0)
            arrays[name] = blocks.ravel().view(dtype)[: np.prod(shape)].reshape(shape)
        return {_RENAMED.get(name, name): array for name, array in arrays.items()}, header
