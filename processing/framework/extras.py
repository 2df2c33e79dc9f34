"""The libraries that only some tools need."""

from importlib.util import find_spec

from .messages import UserError


def need_torch() -> None:
    """Say how to add torch, if it is missing."""
    if not find_spec("torch"):
        raise UserError(
            "The networks need torch, which is not installed. In QGIS, run 'Set up Danqing' and choose the networks; "
            "elsewhere, run: pip install 'danqing[networks]'. 'Classify pigments' with the method auto needs no torch."
        )
