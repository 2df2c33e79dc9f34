"""Going through a survey's images."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta
from pathlib import Path
from typing import Any

from ..helpers import Helpers
from ..job import Job
from ..messages import UserError, tr
from ..running import run
from .images import images_in, stamp
from .index import thumbnail, write_index
from .ledger import Ledger, fingerprint
from .plan import Plan, Within, plan_of

SMALL = 40 * 2**20
"""Files under this size are worked on side by side, one to a core. Larger ones get all the cores, one at a time."""


class _Batch:
    def __init__(self, job: Job, images: dict[str, Path], plan: Plan, ledger: Ledger) -> None:
        self.job, self.images, self.plan, self.ledger = job, images, plan, ledger
        stamps = {name: stamp(image) for name, image in images.items()}
        self.made_from = {name: fingerprint(plan.made_from, plan.endings, found) for name, found in stamps.items()}
        self.sizes = {name: 1 + sum(size for _, size, _ in found) for name, found in stamps.items()}
        finished = {
            name: ledger.finished(name, self.made_from[name], list(self.outputs(name).values())) for name in images
        }
        self.entries, self.failed = {name: entry for name, entry in finished.items() if entry}, dict[str, str]()
        self.waiting = [name for name in images if name not in self.entries]
        self.start, self.total, self.spent = time.monotonic(), sum(map(self.sizes.__getitem__, self.waiting)), 0

    def outputs(self, name: str) -> dict[str, Path]:
        return {output: self.job.output / (name + ending) for output, ending in self.plan.endings.items()}

    def values(self, name: str) -> dict[str, Any]:
        return {**self.plan.values, "input": self.images[name], **self.outputs(name)}

    def is_small(self, name: str) -> bool:
        """A mosaic may be of any size, whatever its files'."""
        return self.sizes[name] < SMALL and self.images[name].suffix.lower() != ".vrt"

    def status(self) -> str:
        """Time left goes by the bytes of the files."""
        count = {"number": min(len(self.entries) + len(self.failed) + 1, len(self.images)), "count": len(self.images)}
        if not self.spent:
            return tr("Image {number} of {count}", **count)
        left = timedelta(seconds=round((time.monotonic() - self.start) * (self.total / self.spent - 1)))
        return tr("Image {number} of {count}, about {left} left", left=left, **count)

    def work(self, name: str, helpers: Helpers | None) -> dict[str, Any] | str:
        """The image's entry, or why it has none."""
        self.ledger.forget(name)
        outputs, shares = self.outputs(name), (self.spent / self.total, (self.spent + self.sizes[name]) / self.total)
        try:
            if helpers:
                results = helpers.run(self.plan.tool.name, self.values(name) | {"workers": 1})
            else:
                results = run(self.plan.tool, self.values(name), Within(self.job, shares, self.status()))
        except UserError as error:
            return str(error)
        except (ValueError, LookupError, ArithmeticError) as error:  # One odd file must not cost the night.
            return repr(error)
        kept = {key: results[key] for key in ("classes", "area_unit", "mean_confidence", "notes") if key in results}
        shown = [self.images[name]] * self.is_small(name) + [outputs["output"]]
        files = [path.name for path in outputs.values()]
        image = self.images[name].name if name == self.images[name].stem else name
        return self.ledger.record(
            name, self.made_from[name], image=image, results=kept, files=files, thumbnails=list(map(thumbnail, shown))
        )

    def take(self, name: str, outcome: dict[str, Any] | str) -> None:
        self.spent += self.sizes[name]
        if isinstance(outcome, str):
            self.failed[name + self.images[name].suffix] = outcome
            self.job.feedback.note(f"{name}{self.images[name].suffix}: {outcome}")
        else:
            self.entries[name] = outcome

    def side_by_side(self, names: list[str]) -> None:
        helpers, pool = Helpers(), ThreadPoolExecutor(self.job.threads)
        try:
            pending: dict[Future[Any], str] = {pool.submit(self.work, name, helpers): name for name in names}
            while pending:
                for future in wait(pending, 0.5, FIRST_COMPLETED).done:
                    self.take(pending.pop(future), future.result())
                self.job.advance(self.spent / self.total, self.status())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            helpers.stop()
            pool.shutdown()

    def go(self) -> None:
        small = list(filter(self.is_small, self.waiting))
        # Starting a worker costs as much as several small images.
        together = len(small) >= 3 * self.job.threads > 3 and self.job.scheduler == "threads"
        if together:
            self.side_by_side(small)
        for name in self.waiting:
            if not (together and self.is_small(name)):
                self.take(name, self.work(name, None))


def run_batch(job: Job) -> dict[str, Any]:
    """Raises at the very end, after the table and the index are written, if any image failed."""
    images = images_in(job.input, job.output)
    ledger = Ledger(job.output)
    batch = _Batch(job, images, plan_of(job, list(images.values()), ledger), ledger)
    job.stage("Mapping", 1)
    batch.go()
    files = write_index(job, {name: batch.entries[name] for name in images if name in batch.entries}, batch.failed)
    if batch.failed:
        raise UserError(
            "{failed} of {count} images could not be done: {names}. The rest are finished, and {index} says why.",
            failed=len(batch.failed),
            count=len(images),
            names=", ".join(list(batch.failed)[:20]),
            index=files["index"],
        )
    return {"output": str(job.output), **files, "done": len(batch.waiting), "skipped": len(images) - len(batch.waiting)}
