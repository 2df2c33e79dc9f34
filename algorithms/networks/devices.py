"""Where a network runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def best_device(wanted: str = "auto") -> str:
    """CUDA, Apple's GPU or the processor, whichever is there first."""
    found = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return found if wanted == "auto" else wanted


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Run torch on so many of the processor's threads."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
