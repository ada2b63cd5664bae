import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from shr_tf.fusion.spline import Spline


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(64, 160), st.integers(64, 160), st.floats(-1, 1), st.floats(-1, 1))
def test_a_slope_is_continued_across_a_hole_whatever_the_hole_holds(height, width, down, across):
    rows, columns = np.indices((height, width), np.float32)
    slope = down * rows / height + across * columns / width
    hole = (abs(rows / height - 0.5) < 0.2) & (abs(columns / width - 0.5) < 0.2)
    spline = Spline(slope.shape, cells=5)
    weight = (spline.pool(hole.astype(np.float32)) == 0).astype(np.float32)
    seen = spline.pool(np.where(hole, np.float32(9), slope))
    fit = spline.fit(weight[None, None], (weight * seen)[None], stiffness=0.001)
    np.testing.assert_allclose(spline.full(fit)[..., 0], slope, atol=0.01)
