"""Hiera (Ryali et al. 2023): the hierarchical vision transformer that is the image encoder of SAM 2, in its tiny size.

Only the forward pass is needed. Tokens are (rows, columns, channels) throughout.
"""

from collections.abc import Callable

from torch import Tensor
from torch.nn import functional

from .pretrained import NamedLayers

WINDOWS = (8, 8, 4, 4, 14, 0, 14, 0, 14, 0, 14, 7)
"""The side in tokens of each block's windows of attention. 0 is the whole picture."""
STAGE_ENDS = (0, 2, 9, 11)
HEAD = 96
"""Channels of one head of attention."""


def _pooled(tokens: Tensor) -> Tensor:
    """The maxima of 2 by 2 tokens (n, rows, columns, channels)."""
    return functional.max_pool2d(tokens.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


def _windows(tokens: Tensor, side: int) -> Tensor:
    """A square of tokens as windows (n, side, side, channels), filled up with zeros."""
    lacking = -len(tokens) % side
    padded = functional.pad(tokens, (0, 0, 0, lacking, 0, lacking)) if lacking else tokens
    across = len(padded) // side
    return padded.reshape(across, side, across, side, -1).transpose(1, 2).flatten(0, 1)


def _joined(windows: Tensor, side: int) -> Tensor:
    """The square of `side` tokens that the windows were cut from."""
    across = round(len(windows) ** 0.5)
    return windows.unflatten(0, (across, across)).transpose(1, 2).flatten(0, 1).flatten(1, 2)[:side, :side]


class Hiera(NamedLayers):
    """Made from the published `weights`, named as they are within the backbone."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        self.weights = weights

    def _embedded(self, image: Tensor) -> Tensor:
        projection = self.weights["patch_embed.projection.weight"], self.weights["patch_embed.projection.bias"]
        patches = functional.conv2d(image, *projection, stride=4, padding=3)
        side, in_window = patches.shape[2], self.weights["pos_embed_window"]
        patches += functional.interpolate(self.weights["pos_embed"], (side, side), mode="bicubic")
        patches += in_window.tile(side // WINDOWS[0], side // WINDOWS[0])
        return patches[0].permute(1, 2, 0).contiguous()

    def _attention(self, windows: Tensor, name: str, pools: bool) -> Tensor:
        query, key, value = self._linear(windows, f"{name}.qkv").chunk(3, -1)
        query = _pooled(query) if pools else query
        heads = (part.flatten(1, 2).unflatten(2, (-1, HEAD)).transpose(1, 2) for part in (query, key, value))
        attended = functional.scaled_dot_product_attention(*heads)
        return self._linear(attended.transpose(1, 2).reshape(query.shape), f"{name}.proj")

    def _block(self, tokens: Tensor, name: str, window: int) -> Tensor:
        """The first block of a stage halves the side, and doubles the channels."""
        pools = f"{name}.proj.weight" in self.weights
        normed = self._norm(tokens, f"{name}.layer_norm1")
        if pools:
            tokens = _pooled(self._linear(normed, f"{name}.proj")[None])[0]
        attended = self._attention(_windows(normed, window or len(normed)), f"{name}.attn", pools)
        tokens = tokens + _joined(attended, len(tokens))
        hidden = functional.gelu(self._linear(self._norm(tokens, f"{name}.layer_norm2"), f"{name}.mlp.proj_in"))
        return tokens + self._linear(hidden, f"{name}.mlp.proj_out")

    def __call__(self, image: Tensor, pulse: Callable[[], None]) -> list[Tensor]:
        """The tokens of a normalised square (1, 3, side, side), at 1/4, 1/8, 1/16 and 1/32 of its side.

        `pulse` is called after each block, and may raise to stop the work.
        """
        tokens, stages = self._embedded(image), []
        for block, window in enumerate(WINDOWS):
            tokens = self._block(tokens, f"blocks.{block}", window)
            if block in STAGE_ENDS:
                stages.append(tokens)
            pulse()
        return stages
