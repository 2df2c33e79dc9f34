"""Training a network from a few samples."""

import copy

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..classification.cross_validation import grouped_folds
from ..classification.protocol import History, NetworkSettings, TrainingSet
from ..kernel import Array
from .augmenting import Variation, augmented
from .base import Network, Schedule


def schedule_of(network: Network, settings: NetworkSettings) -> Schedule:
    """The network's own, but for the figures that the settings give."""
    schedule = network.paper if settings.paper else network.quick
    return schedule._replace(
        epochs=settings.epochs or schedule.epochs,
        learning_rate=settings.learning_rate or schedule.learning_rate,
        batch_size=settings.batch_size or schedule.batch_size,
    )


def _step(network: Network, optimiser: torch.optim.Optimizer, patches: Tensor, labels: Tensor) -> float:
    """Learn from one batch, and give its loss."""
    device = network.back.device
    logits = network(patches.to(device, memory_format=torch.channels_last))
    loss = torch.stack([functional.cross_entropy(part, labels.to(device)) for part in logits]).sum()
    optimiser.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
    optimiser.step()
    return loss.item()


def _brier_score(network: Network, patches: Tensor, labels: Tensor) -> float:
    """Used in place of the log loss, which one odd sample can make climb while the rest improve."""
    shares = np.concatenate([network.shares(part.numpy()) for part in patches.split(128)])
    return float(np.square(shares - np.eye(shares.shape[1])[labels.numpy()]).sum(1).mean())


def train(network: Network, components: Array, training: TrainingSet, variation: Variation) -> History:
    """Train in place, with early stopping, on the `components` (n, axes, side, side) around the samples."""
    schedule = schedule_of(network, training.network)
    held = np.zeros(len(components), bool)
    if schedule.patience:
        held = grouped_folds(training.labels, training.groups, 10, training.seed) == 0
    torch.manual_seed(training.seed)
    patches, labels = torch.from_numpy(components), torch.from_numpy(training.labels)
    checks = patches[held], labels[held]
    if held.any() and schedule.augment:  # Clear samples alone are soon all right, and say nothing of edges.
        checks = augmented(*checks, torch.arange(max(network.epoch // 4, held.sum())) % held.sum(), variation)
    patches, labels = patches[~held], labels[~held]
    size = network.epoch if schedule.patience else max(len(labels), 2)
    batches = max(size // schedule.batch_size, 1)
    optimiser = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
    losses = []
    least, best_epoch, best_weights = np.inf, 0, None
    for epoch in range(schedule.epochs):
        network.train()
        total = 0.0
        order = torch.randperm(-(-size // len(labels)) * len(labels))[:size] % len(labels)
        for number, chosen in enumerate(order.tensor_split(batches), 1):
            done = (epoch + number / batches) / schedule.epochs
            if schedule.patience:
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * min(20 * done, 1.01 - done)
            if schedule.augment:
                total += _step(network, optimiser, *augmented(patches, labels, chosen, variation))
            else:
                total += _step(network, optimiser, patches[chosen], labels[chosen])
            training.network.watch(done, epoch + 1, total / number)
        losses.append(total / batches)
        network.eval()
        if held.any():
            error = _brier_score(network, *checks)
            if error < 1.1 * least:
                least, best_epoch = min(error, least), epoch
                best_weights = copy.deepcopy(network.state_dict())
            elif epoch - best_epoch >= schedule.patience:
                break
    if best_weights:
        network.load_state_dict(best_weights)
    return History(held, losses)
