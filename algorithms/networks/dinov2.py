"""DINOv2 with registers (Oquab et al. 2023, Darcet et al. 2024): a pretrained vision transformer, for its features.

Only the forward pass of the small model is needed. `transformers` has it too, but takes longer to import than a
photograph takes to map.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..features.tokens import TOKEN
from ..kernel import Array
from .devices import best_device, threads
from .pretrained import NamedLayers

LAYERS, HEADS = 12, 6
KEPT = (2, 5, 8, 11)
"""The layers whose tokens are features. Early ones tell textures apart, and late ones things."""
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""Of the red, green and blue of the pictures that it was trained on."""


class Dinov2(NamedLayers):
    """Made from the arrays of the published weights, on the best device that there is."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self.device = best_device()
        self.weights = {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}

    def _embedded(self, image: Tensor) -> Tensor:
        """The class token, the registers, and then the patches in reading order."""
        weights = {name.removeprefix("embeddings."): value for name, value in self.weights.items()}
        projection = weights["patch_embeddings.projection.weight"], weights["patch_embeddings.projection.bias"]
        patches = functional.conv2d(image, *projection, stride=TOKEN)
        positions = weights["position_embeddings"][0]
        side = round((len(positions) - 1) ** 0.5)
        square = positions[1:].T.reshape(1, -1, side, side).cpu()  # Apple's GPU cannot resample with antialiasing.
        patches += functional.interpolate(square, patches.shape[2:], mode="bicubic", antialias=True).to(self.device)
        first = weights["cls_token"][0] + positions[:1]
        return torch.cat([first, weights["register_tokens"][0], patches[0].flatten(1).T])

    def _layer(self, tokens: Tensor, name: str) -> Tensor:
        normed = self._norm(tokens, f"{name}.norm1")
        query, key, value = (
            self._linear(normed, f"{name}.attention.attention.{part}").view(1, len(tokens), HEADS, -1).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1)
        attended = self._linear(attended, f"{name}.attention.output.dense")
        tokens = tokens + attended * self.weights[f"{name}.layer_scale1.lambda1"]
        hidden = functional.gelu(self._linear(self._norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return tokens + self._linear(hidden, f"{name}.mlp.fc2") * self.weights[f"{name}.layer_scale2.lambda1"]

    def __call__(self, rgb: Array) -> Array:
        """Features (rows, columns, 1536) of sRGB bytes (rows · TOKEN, columns · TOKEN, 3).

        It keeps to the calling thread, so that tiles run side by side and their number changes no result.
        """
        rows, columns = rgb.shape[0] // TOKEN, rgb.shape[1] // TOKEN
        scaled = ((rgb / 255 - MEAN) / SPREAD).astype(np.float32)
        kept = []
        with torch.inference_mode(), threads(1):
            tokens = self._embedded(torch.from_numpy(scaled).permute(2, 0, 1)[None].to(self.device))
            for layer in range(LAYERS):
                tokens = self._layer(tokens, f"encoder.layer.{layer}")
                if layer in KEPT:
                    kept.append(functional.layer_norm(tokens[-rows * columns :], tokens.shape[1:]))
            return torch.cat(kept, 1).view(rows, columns, -1).cpu().numpy()
