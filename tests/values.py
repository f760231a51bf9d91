"""A value with random weights, for any variant."""

from functools import cache

import numpy as np

from morpion_lib.value import ValueModel
from morpion_lib.value.model import shapes


@cache
def untrained(variant):
    random = np.random.RandomState(0)  # Its stream is frozen, and stored fixtures depend on it.
    parameters = {name: random.normal(0, 0.2, shape) for name, shape in shapes(variant).items()}
    return ValueModel(variant, parameters | {"offset": [[30.0]]})
