"""The quarter turns and mirrorings that EXIF's orientation (1 to 8) stands for. Shapes are (rows, columns)."""

import numpy as np

from ..kernel import Array
from .alignment import translation

Shape = tuple[int, int]


def upright(orientation: int, shape: Shape) -> tuple[Array, Shape]:
    """The matrix from a stored picture to the one that its `orientation` shows, and that one's shape."""
    matrix = np.eye(3)
    height, width = shape
    if orientation >= 5:
        matrix = matrix[[1, 0, 2]]
        height, width = width, height
    if orientation in (2, 3, 6, 7):
        matrix = translation(width, 0) @ np.diag([-1, 1, 1]) @ matrix
    if orientation in (3, 4, 7, 8):
        matrix = translation(0, height) @ np.diag([1, -1, 1]) @ matrix
    return matrix, (height, width)


def possible_turns(shape: Shape, orientation: int, other_shape: Shape, other_orientation: int) -> list[Array]:
    """Each matrix that lays one stored picture on another of its size: first as EXIF says, and then as stored."""
    shown, shown_shape = upright(orientation, shape)
    other_shown, other_shown_shape = upright(other_orientation, other_shape)
    turns = [np.linalg.inv(other_shown) @ shown] if shown_shape == other_shown_shape else []
    for guess in (1, 3, 6, 8):  # A program may have dropped the tag, and a camera that points up misjudges it.
        turn, turned_shape = upright(guess, shape)
        if turned_shape == other_shape and not any(np.allclose(turn, other) for other in turns):
            turns.append(turn)
    return [turn.round() for turn in turns]
