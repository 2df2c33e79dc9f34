"""SSRN (Zhong et al. 2018): residual blocks along the spectrum, and then across the patch."""

from torch import Tensor, nn
from torch.nn import functional

from .base import Network, Schedule, windows


def _layer(inputs: int, outputs: int, size: tuple[int, int], stride: int = 1, same: bool = False) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, (stride, 1), "same" if same else "valid")
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class _Residual(nn.Module):
    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__()
        self.layers = nn.Sequential(_layer(24, 24, size, same=True), _layer(24, 24, size, same=True))

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.layers(maps)


class Ssrn(Network):
    """The spectral half sees one pixel at a time, so it is worked once for each."""

    side, strip, epoch = 7, 2048, 512
    paper = Schedule(200, 3e-4, 16)
    quick = Schedule(learning_rate=0.001, batch_size=32, patience=12)

    def __init__(self, back: Tensor, classes: int) -> None:
        super().__init__(back)
        left = (max(len(back), 7) - 7) // 2 + 1
        self.spectral = nn.Sequential(
            _layer(1, 24, (7, 1), 2), _Residual((7, 1)), _Residual((7, 1)), _layer(24, 128, (left, 1))
        )
        self.gathering, self.spatial = _layer(128, 24, (3, 3)), nn.Sequential(_Residual((3, 3)), _Residual((3, 3)))
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(24, classes))

    def forward(self, components: Tensor) -> list[Tensor]:
        """The logits."""
        spectra = functional.pad(self.spectra(components).flatten(2), (0, 0, 0, max(7 - len(self.back), 0)))
        maps = self.spectral(spectra[:, None])[:, :, 0].unflatten(2, components.shape[2:])
        return [self.head(self.spatial(windows(self.gathering(maps), 5)).mean((2, 3)))]
