"""HybridSN (Roy et al. 2020): 3-D convolutions, a 2-D one, and two dense layers."""

from torch import Tensor, nn
from torch.nn import functional

from .base import Network, Schedule, rows

FEWEST = 13
"""Components that the 3-D convolutions need. Fewer are padded."""


class HybridSn(Network):
    """The first dense layer is written as a convolution over all of a patch, so that patches share the rest."""

    side, strip, epoch = 25, 4096, 640
    paper = Schedule(100, 1e-3, 256)
    quick = Schedule(learning_rate=0.001, batch_size=32, patience=12)

    def __init__(self, back: Tensor, classes: int) -> None:
        super().__init__(back)
        shapes = ((1, 8, 7), (8, 16, 5), (16, 32, 3))
        self.cubic = nn.Sequential(
            *(part for a, b, depth in shapes for part in (nn.Conv3d(a, b, (depth, 3, 3)), nn.ReLU()))
        )
        left = max(back.shape[1], FEWEST) - FEWEST + 1
        self.flat, self.dense = nn.Conv2d(32 * left, 64, 3), nn.Conv2d(64, 256, 17)
        self.head = nn.Sequential(
            nn.ReLU(), nn.Dropout(0.4), nn.Linear(256, 128), nn.ReLU(), nn.Dropout(0.4), nn.Linear(128, classes)
        )

    def forward(self, components: Tensor) -> list[Tensor]:
        """The logits."""
        padded = functional.pad(components, (0, 0, 0, 0, 0, max(FEWEST - components.shape[1], 0)))
        maps = self.flat(self.cubic(padded[:, None]).flatten(1, 2)).relu()
        if maps.shape[2:] == (17, 17):  # The same sums, several times as fast to train.
            return [self.head(functional.linear(maps.flatten(1), self.dense.weight.flatten(1), self.dense.bias))]
        return [self.head(rows(self.dense(maps)))]
