"""Going through a survey's images."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta
from pathlib import Path
from typing import Any

from ..framework.declaration import InMemory, Results, Tool
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..framework.processes import Processes
from ..framework.provenance import without_places
from ..framework.running import run
from .images import images_in
from .index import thumbnail, write_index
from .ledger import Ledger, fingerprint
from .plan import Plan, checked_plan, learnt_plan
from .stamps import Stamp, stamp
from .within import Within

SMALL = 40 * 2**20
"""Files under this size are worked on side by side, one to a core. Larger ones get all the cores, one at a time."""
_KEPT_RESULTS = ("classes", "area_unit", "mean_confidence")


class _Batch:
    def __init__(self, job: Job, images: dict[str, Path], stamps: dict[str, Stamp], plan: Plan, ledger: Ledger) -> None:
        self.job, self.images, self.plan, self.ledger = job, images, plan, ledger
        self.made_from = {name: fingerprint(plan.made_from, found.digests) for name, found in stamps.items()}
        self.sizes = {name: 1 + found.size for name, found in stamps.items()}
        self.finished = {name: self.still_good(name) for name in images}
        self.waiting = [name for name in images if len(self.finished[name]) < len(plan.endings)]
        self.entries = {name: ledger.entry(name) for name in images.keys() - self.waiting}
        self.failed: dict[str, str] = {}
        ledger.taken |= {path.name.casefold() for outputs in self.finished.values() for path in outputs.values()}
        self.places = {name: self.new_places(name) for name in self.waiting}
        self.start, self.total, self.spent = time.monotonic(), sum(map(self.sizes.__getitem__, self.waiting)), 0

    def still_good(self, name: str) -> dict[str, Path]:
        """The wanted outputs that were made from this very image and these settings, edited since or not."""
        entry = self.ledger.entry(name)
        written = entry["written"] if entry.get("made_from") == self.made_from[name] else {}
        endings = {output: ending for output, ending in self.plan.endings.items() if ending in written}
        paths = {output: self.ledger.results / written[ending] for output, ending in endings.items()}
        return {output: path for output, path in paths.items() if path.exists()}

    def new_places(self, name: str) -> dict[str, Path]:
        missing = {output: ending for output, ending in self.plan.endings.items() if output not in self.finished[name]}
        return {output: self.ledger.free_place(name, name + ending) for output, ending in missing.items()}

    def values(self, name: str) -> dict[str, Any]:
        """An output that is finished is left alone. If the tool cannot do without it, it is made in passing."""
        needed = {"averages", *(parameter.name for parameter in self.plan.tool.parameters if parameter.required)}
        passing = {
            output: self.job.workspace.scratch / path.name
            for output, path in self.finished[name].items()
            if output in needed
        }
        return {**self.plan.values, "input": self.images[name], **passing, **self.places[name]}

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

    def public(self, name: str, text: str) -> str:
        return self.job.origin.public(without_places(text, [self.images[name], *self.places[name].values()]))

    def kept_files(self, name: str) -> list[str]:
        """Notes on the user's files and edits that this image's new outputs have had to go round."""
        notes = [
            tr(
                "{kept} was not replaced, because it is your own file or has been edited. The new result is {name}.",
                kept=usual,
                name=path.name,
            )
            for output, path in self.places[name].items()
            if path.name != (usual := name + self.plan.endings[output])
        ]
        edited = (path for path in self.finished[name].values() if not self.ledger.receipts(name).may_write(path))
        return notes + [
            tr("{kept} has been edited, and was kept. The other outputs do not show those edits.", kept=path.name)
            for path in edited
        ]

    def record(self, name: str, results: dict[str, Any]) -> dict[str, Any]:
        outputs, image = self.finished[name] | self.places[name], self.images[name]
        kept = {key: results[key] for key in _KEPT_RESULTS if key in results}
        kept["notes"] = [self.public(name, note) for note in results["notes"]] + self.kept_files(name)
        whole = not self.plan.values.keys() & {"mask", "extent", "nodata"}  # What is masked out must not be shown.
        shown = [image] * (whole and self.is_small(name)) + [outputs["output"]]
        written = self.ledger.entry(name).get("written", {})
        return self.ledger.record(
            name,
            self.made_from[name],
            image=image.name if name == image.stem else name,
            results=kept,
            written=written | {self.plan.endings[output]: path.name for output, path in outputs.items()},
            thumbnails=list(map(thumbnail, shown)),
        )

    def work(self, name: str, processes: Processes | None) -> dict[str, Any] | str:
        """The image's entry, or why it has none."""
        shares = self.spent / self.total, (self.spent + self.sizes[name]) / self.total
        within, receipts = Within(self.job.progress, shares, self.status()), str(self.ledger.receipts(name).folder)
        try:
            if self.ledger.entry(name).get("made_from") != self.made_from[name]:
                self.ledger.forget(name)
            if processes:
                results = processes.run(self.plan.tool.name, self.values(name) | {"workers": 1}, receipts)
            else:
                results = run(self.plan.tool, self.values(name), within, receipts=receipts)
            return self.record(name, results)
        except Exception as error:  # One odd file must not cost the night.
            if within.cancelled:
                raise
            cause = str(error) if isinstance(error, UserError) else repr(error)
            return cause.strip().splitlines()[-1] if cause.startswith("Traceback") else cause

    def take(self, name: str, outcome: dict[str, Any] | str) -> None:
        self.spent += self.sizes[name]
        if isinstance(outcome, str):
            self.failed[name + self.images[name].suffix] = self.public(name, outcome)
            self.job.progress.feedback.note(f"{name}{self.images[name].suffix}: {outcome}")
        else:
            self.entries[name] = outcome
            for note in self.kept_files(name):
                self.job.progress.note("{cause}", cause=note)

    def side_by_side(self, names: list[str]) -> None:
        processes, pool = Processes(), ThreadPoolExecutor(self.job.workspace.threads)
        try:
            pending: dict[Future[Any], str] = {pool.submit(self.work, name, processes): name for name in names}
            while pending:
                for future in wait(pending, 0.5, FIRST_COMPLETED).done:
                    self.take(pending.pop(future), future.result())
                self.job.progress.advance(self.spent / self.total, self.status())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            processes.stop()
            pool.shutdown()

    def go(self) -> None:
        small = list(filter(self.is_small, self.waiting))
        # Starting a worker costs as much as several small images.
        together = len(small) >= 3 * self.job.workspace.threads > 3 and self.job.workspace.scheduler == "threads"
        # Workers see files only.
        together &= not any(isinstance(value, InMemory) for value in self.plan.values.values())
        if together:
            self.side_by_side(small)
        for name in self.waiting:
            if not (together and self.is_small(name)):
                self.take(name, self.work(name, None))


def run_batch(job: Job, tool: Tool, given: dict[str, Any], folder: Path) -> Results:
    """Raises at the very end, after the table and the index are written, if any image failed."""
    images = images_in(given["input"], folder, tool.name)
    job.staging.hold(folder / ".danqing")  # A second batch into this folder waits its turn.
    ledger = Ledger(folder)
    plan, stamps = checked_plan(tool, given, images, ledger), {}
    job.progress.stage("Looking for changes", 0.02)
    for name, image in images.items():
        stamps[name] = stamp(image, ledger)
        job.progress.advance(len(stamps) / len(images))
    batch = _Batch(job, images, stamps, learnt_plan(job, plan, images, stamps, ledger), ledger)
    job.progress.stage("Mapping", 1)
    batch.go()
    entries = {name: batch.entries[name] for name in images if name in batch.entries}
    files = write_index(job, ledger, tr(tool.label), entries, batch.failed)
    if batch.failed:
        raise UserError(
            "{failed} of {count} images could not be done: {names}. The rest are finished, and {index} says why.",
            failed=len(batch.failed),
            count=len(images),
            names=", ".join(list(batch.failed)[:20]),
            index=files["index"],
        )
    return {"output": str(folder), **files, "done": len(batch.waiting), "skipped": len(images) - len(batch.waiting)}
