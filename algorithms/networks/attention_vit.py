"""Spectral attention, spatial attention and a vision transformer, whose three features are fused by attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .base import Network, Schedule, rows, windows

WIDTH, HEADS, LAYERS = 32, 2, 2


def _dense(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class AttentionVit(Network):
    """Without `attention` the spectrum and the neighbourhood are not weighted. Without `vit` there are two features."""

    side, strip = 9, 1024
    paper = Schedule(200, 1e-4, 128)

    def __init__(self, back: Tensor, classes: int, attention: bool = True, vit: bool = True) -> None:
        super().__init__(back)
        depth = back.shape[1]
        self.band_weights = _dense(depth, max(depth // 2, 4), depth) if attention else None
        self.place_weights = nn.Conv2d(2, 1, 7, padding=3)
        self.spectral, self.spatial = _dense(depth, 128, WIDTH), _dense(3 * depth, 128, WIDTH)
        self.tokeniser, self.positions = nn.Conv2d(depth, WIDTH, 3), nn.Parameter(0.02 * torch.randn(9, WIDTH))
        layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, 0, batch_first=True, norm_first=True)
        self.encoder = (
            nn.TransformerEncoder(layer, LAYERS, nn.LayerNorm(WIDTH), enable_nested_tensor=False) if vit else None
        )
        self.fusion, self.head = nn.Linear(WIDTH, 3 * WIDTH), _dense(WIDTH, 64, classes)
        rings = (torch.arange(9) - 4).abs()
        scales = torch.stack([(torch.maximum(rings, rings[:, None]) <= reach).flatten() for reach in (1, 2, 4)], 1)
        self.scales: Tensor
        self.register_buffer("scales", scales / scales.sum(0), persistent=False)

    def forward(self, components: Tensor) -> list[Tensor]:
        """The logits. Pooling and tokens are shared between patches; attention belongs to each."""
        patches = windows(components, 9).flatten(2)
        spectrum, scales = patches[..., 40], self.scales
        if self.band_weights:
            pooled = (rows(pool(components, 9, 1)) for pool in (functional.avg_pool2d, functional.max_pool2d))
            weights = torch.stack([self.band_weights(part).sigmoid() for part in pooled]).sum(0)
            spectrum, patches = spectrum * weights, patches * weights[..., None]
            summary = torch.stack([patches.mean(1), patches.amax(1)], 1).unflatten(2, (9, 9))
            scales = self.place_weights(summary).sigmoid().flatten(1)[..., None] * scales
        features = [self.spectral(spectrum), self.spatial((patches @ scales).flatten(1))]
        if self.encoder:
            tokens = windows(self.tokeniser(components), 3, 3).flatten(2).transpose(1, 2)
            features.append(self.encoder(tokens + self.positions)[:, 4])
        query, key, value = self.fusion(torch.stack(features, 1)).chunk(3, 2)
        return [self.head((((query * key).sum(2, keepdim=True) / WIDTH**0.5).softmax(1) * value).sum(1))]
