"""The stages of a run, and its notes."""

from .feedback import Feedback
from .messages import tr


class Progress:
    """Passes both on to a `Feedback`, which may raise to stop the run."""

    def __init__(self, feedback: Feedback) -> None:
        self.feedback = feedback
        self.notes: list[str] = []
        self.reached = 0.0
        """The share of the run that is done when the present stage is."""
        self._start, self._doing, self._shown = 0.0, "", (0.0, "")

    def __reduce__(self) -> tuple[type, tuple[Feedback]]:
        return Progress, (Feedback(),)  # A cluster's workers have nobody to tell.

    def note(self, text: str, /, **values: object) -> None:
        """Tell the user something, now and in the results."""
        self.pass_on(tr(text, **values))

    def pass_on(self, told: str) -> None:
        """A note that is in the user's language already."""
        if told not in self.notes:
            self.notes.append(told)
            self.feedback.note(told)

    def stage(self, doing: str, until: float) -> None:
        """Begin the part of the work after which the run is `until` done."""
        self._start, self._doing = self.reached, tr(doing)
        self.reached = max(until, self.reached)
        self.advance(0)

    def advance(self, share: float, detail: str = "") -> None:
        """The present stage is `share` done. A `detail` is shown in place of its name."""
        self._shown = self._start + share * (self.reached - self._start), detail or self._doing
        self.pulse()

    def creep(self) -> None:
        """One more of an unknown number of steps is done."""
        share, doing = self._shown
        self._shown = share + (self.reached - share) / 50, doing
        self.pulse()

    def pulse(self) -> None:
        """Tell of the progress again, which lets a wait be cancelled."""
        self.feedback.progress(*self._shown)
