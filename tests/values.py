"""A value with random weights, for any variant, and a way to stop a training."""

from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest

from morpion_lib.util.checkpoints import Checkpoint
from morpion_lib.value import ValueModel
from morpion_lib.value.model import shapes


@cache
def untrained(variant):
    random = np.random.RandomState(0)  # Its stream is frozen, and stored fixtures depend on it.
    parameters = {name: random.normal(0, 0.2, shape) for name, shape in shapes(variant).items()}
    return ValueModel(variant, parameters | {"offset": [[30.0]]})


@contextmanager
def interrupted_at(training, counter, count, monkeypatch):
    """Ctrl-C comes just after the checkpoint whose state has that count."""
    save = Checkpoint.save

    def then_stop(checkpoint, arrays, header):
        save(checkpoint, arrays, header)
        if header["state"][counter] == count:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "interval", 0)
        patch.setattr(Checkpoint, "save", then_stop)
        yield
