import numpy as np
import pytest
from danqing.algorithms.features.tokens import MOST_TOKENS, TOKEN, find_tokens, token_sides
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image


@settings(max_examples=12)
@given(st.integers(1, 500), st.integers(1, 500))
def test_tiles_blend_without_a_seam_and_tokens_lie_where_their_pixels_do(height, width):
    ramps = np.indices((height, width)) / 2
    picture = Image.fromarray(np.stack([*ramps, np.full((height, width), 200)], -1).astype(np.uint8))

    def means(rgb):
        return rgb.reshape(len(rgb) // TOKEN, TOKEN, -1, TOKEN, 3).mean((1, 3))

    tokens = find_tokens(picture, 1, (height, width), token_sides((height, width)), means)
    assert all(level[..., 2] == pytest.approx(200, abs=0.3) for level in tokens.levels)
    rows, columns = np.linspace((0.2 * height, 0.2 * width), (0.8 * height, 0.8 * width), 9).astype(int).T
    assert tokens.at(rows, columns)[:, 0, :2] == pytest.approx(np.c_[rows, columns] / 2, abs=1.2)


def test_no_photograph_has_more_tokens_than_memory_allows():
    assert 40_000 * 50_000 / token_sides((40_000, 50_000))[0] ** 2 == pytest.approx(MOST_TOKENS)
