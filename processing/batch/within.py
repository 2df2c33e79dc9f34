"""The progress of one run inside a batch."""

from pathlib import Path

from ..framework.feedback import Feedback
from ..framework.progress import Progress


class Within(Feedback):
    """A run inside a batch, which fills the `shares` of the batch's present stage between these two."""

    def __init__(self, batch: Progress, shares: tuple[float, float], detail: str = "", noted: bool = False) -> None:
        self.batch, self.shares, self.detail, self.noted = batch, shares, detail, noted
        self.cancelled = False

    def progress(self, share: float, doing: str) -> None:
        try:
            self.batch.advance(self.shares[0] + share * (self.shares[1] - self.shares[0]), self.detail or doing)
        except Exception:
            self.cancelled = True  # By the user, so it is the batch that must stop, and not only this image.
            raise

    def note(self, text: str) -> None:
        if self.noted:
            self.batch.note("{cause}", cause=text)

    def scratch(self, folder: Path) -> None:
        self.batch.feedback.scratch(folder)
