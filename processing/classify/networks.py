"""Training a network on a cube. Import this only after `need_torch`."""

import numpy as np
import torch

from ...algorithms.classification.metrics import agreement, confusion
from ...algorithms.kernel import Array
from ...algorithms.networks.model import NetworkModel
from ...algorithms.networks.training import Schedule, train, untrained, variation_of
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..framework.methods import VIT_ABLATIONS
from ..images.cube import Cube
from ..report.html import Accuracy, Section
from ..report.plots import Series, plot
from ..vector.samples import Pixels
from .training_set import TrainingSet, centres


def _schedule(job: Job, method: str) -> Schedule:
    published = Schedule(200 if method in VIT_ABLATIONS.values() else 500, 1e-4, 128, 0, False)
    if method in ("hybridsn", "ssrn"):
        published = Schedule(100, 1e-3, 256, 0, False) if method == "hybridsn" else Schedule(200, 3e-4, 16, 0, False)
    quick = (
        Schedule(batch_size=32, learning_rate=0.001, augment=False) if method in ("hybridsn", "ssrn") else Schedule()
    )
    given = {name: job.values[name] for name in ("epochs", "learning_rate", "batch_size", "device") if job.values[name]}
    return (published if job.schedule == "paper" else quick)._replace(**given)


def _patches(job: Job, cube: Cube, model: NetworkModel, pixels: Pixels) -> Array:
    """Components (n, axes, side, side). All the bands of all the patches would not fit in memory."""
    side = model.network.side
    order, run = np.lexsort((pixels.columns, pixels.rows // 128)), max(10**7 // (side * side * cube.count), 1)
    patches = np.empty((len(order), len(model.axes), side, side), np.float32)
    for some in np.split(order, range(run, len(order), run)):
        values = cube.scaled(*cube.raster.around(job, pixels.rows[some], pixels.columns[some], side))
        patches[some] = model.components(*values).swapaxes(0, 1)
    return patches


def labels_at(job: Job, cube: Cube, model: NetworkModel, pixels: Pixels) -> Array:
    """What a network makes of single pixels."""
    patches = _patches(job, cube, model, pixels)
    return np.concatenate(
        [model.shares(patches[start : start + 128]).argmax(1) for start in range(0, len(patches), 128)]
    )


def train_network(
    job: Job, cube: Cube, training: TrainingSet, method: str, seed: int
) -> tuple[NetworkModel, Accuracy, Section]:
    """By the job's `schedule` and the settings that overrule it. Also gives a plot of the loss."""
    spectra, pixels, legend = centres(training.patches), training.pixels, training.legend
    job.stack.callback(torch.set_num_threads, torch.get_num_threads())
    job.stack.enter_context(torch.random.fork_rng([]))
    job.stack.enter_context(torch.backends.cudnn.flags(True, deterministic=True))
    model, noise = untrained(method, spectra, pixels.labels, *cube.survey(job, wanted=False), seed)
    shown = [tr("Training the network")]

    def watch(done: float, epoch: int, loss: float) -> None:
        if not np.isfinite(loss):
            raise UserError("The network's loss has run away. Lower 'learning_rate'.")
        if epoch >= len(shown):
            shown.append(tr("Epoch {epoch}, loss {loss:.3f}", epoch=epoch, loss=loss))
        job.advance(done, shown[-1])

    samples = _patches(job, cube, model, pixels), pixels.labels, pixels.groups
    held, losses = train(
        model, variation_of(model, noise, spectra, pixels.labels), samples, _schedule(job, method), seed, watch
    )
    curve = plot("", (tr("Epoch"), tr("Loss")), [Series("", np.arange(len(losses)) + 1, np.array(losses))])
    accuracy = Accuracy(tr("All samples were trained on, so none is left to check the map against."), None, legend)
    if held.any():
        found = labels_at(job, cube, model, pixels.where(held))
        how = tr(
            "{count} whole samples were kept out of training. They also decided when it stopped, and lie in clear "
            "places, so the whole map is likely to be less accurate than this.",
            count=len(set(pixels.groups[held])),
        )
        accuracy = Accuracy(how, agreement(confusion(pixels.labels[held], found, len(legend))), legend)
    return model, accuracy, Section(tr("Training"), plots=[curve])
