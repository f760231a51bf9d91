import numpy as np
import pytest

from morpion_lib.util import stats


def test_intervals_match_worked_examples():
    # Wilson's interval for 81 of 263, and Student's with t = 2.776 for four degrees of freedom.
    assert stats.share(np.arange(263) < 81) == pytest.approx((0.3080, 0.2553, 0.3662), abs=1e-4)
    assert f"{stats.mean([1, 2, 3, 4, 5]):.2f}" == "3.00 (1.04 to 4.96)"
