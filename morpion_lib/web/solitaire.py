"""The data of the Morpion page: the starts, our records and the values. Internal."""

import json
from typing import Any

import numpy as np

from ..core.rules import VARIANTS
from ..core.starts import start_dots
from ..records import load, msr
from ..util import paths
from ..value import ValueModel, find_value
from ..value.evaluator import EMBEDDING_SCALE, OUTPUT_SCALE, SUM_SCALE


def files() -> dict[str, bytes]:
    starts = {
        f"the {name}": {length: start_dots(name, length) for length in (4, 5)}
        for name in ("cross", "pipe")
    }
    records = {}
    for start in ("cross", "free"):
        for variant in VARIANTS:
            if found := paths.find(f"data/records/best_{variant}_{start}.msr"):
                game = load(found[0])
                name = f"{variant}#" if start == "free" else variant
                records[f"our {name} record: {game.score}"] = msr.dumps(game, compact=True)
                if start == "free":
                    starts[f"our {name} start"] = dict.fromkeys((4, 5), game.start)
    values = [each for each in VARIANTS if paths.find_model(f"value_{each}", each)]
    content = {f"value-{each}.json": _weights(find_value(each)) for each in values}
    content["morpion.json"] = {"starts": starts, "records": records, "values": values}
    return {
        name: json.dumps(each, separators=(",", ":")).encode() for name, each in content.items()
    }


def _weights(model: ValueModel) -> dict[str, Any]:
    """As value.js takes them."""
    layers, numbers = model._weights.layers, model._weights.numbers
    codes = np.flatnonzero(numbers)
    return {
        "patterns": np.c_[codes, numbers[codes]].tolist(),
        "embeddings": layers.embeddings.ravel().tolist(),
        "hidden": layers.hidden.tolist(),
        **{name: getattr(layers, name)[0].tolist() for name in ("bias", "output", "linear")},
        "offset": layers.offset.item(),
        "inputScale": 1 / (EMBEDDING_SCALE * SUM_SCALE),
        "outputScale": OUTPUT_SCALE,
    }
