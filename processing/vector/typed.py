"""Values as users type them."""

import re

import numpy as np

from ...algorithms.colour.colorimetry import lab_of, linear, srgb_to_xyz
from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.punctuation import half_width
from .legend import is_colour, tidy


def typed_names(text: str | None) -> list[str]:
    """Names with commas or semicolons between."""
    return [name for part in re.split(r"[,;，；、]", text or "") if (name := tidy(part))]


def typed_lab(text: str, name: str) -> Array:
    """The Lab of three numbers, or of an sRGB colour such as #a0522d, that were given for the parameter `name`."""
    text = half_width(text)
    if is_colour(text):
        rgb = np.array(list(bytes.fromhex(text[1:]))) / 255
        return lab_of(srgb_to_xyz(), linear(rgb[:, None]))[:, 0].astype(float)
    numbers = re.split(r"[\s,;]+", text.strip("()[] "))
    are_numbers = all(re.fullmatch(r"[-+]?\d{1,3}(\.\d*)?", number) for number in numbers)
    if len(numbers) != 3 or not are_numbers or not 0 <= float(numbers[0]) <= 100:
        raise UserError("'{name}' must be three numbers L,a,b with L from 0 to 100, such as 62.5,3.1,14.", name=name)
    return np.array(numbers, float)
