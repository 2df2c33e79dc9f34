"""SAM 2.1 (Ravi et al. 2024), for still pictures: from a picture and a few clicks to the mask of an object.

A picture is encoded once, which is slow, and each set of clicks is then decoded quickly. As with DINOv2, only the
forward pass is needed, and `transformers` takes longer to import than that takes to run.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..kernel import Array
from .devices import best_device, threads
from .dinov2 import MEAN, SPREAD
from .hiera import Hiera
from .pretrained import NamedLayers

HEADS, MASKS = 8, 4


class Embedding(NamedTuple):
    """A picture as tokens (rows, columns, channels), at 1/4, 1/8 and 1/16 of its side."""

    fine: Tensor
    middle: Tensor
    coarse: Tensor


def _within(weights: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


class Sam2(NamedLayers):
    """Made from the arrays of the published weights, on the best device that there is."""

    epsilon = 1e-5

    def __init__(self, arrays: dict[str, Array]) -> None:
        self.device = best_device()
        weights = {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}
        self.backbone = Hiera(_within(weights, "vision_encoder.backbone."))
        self.no_memory = weights["no_memory_embedding"]
        self.weights: dict[str, Tensor] = {}
        for part in ("vision_encoder.neck.", "prompt_encoder.", "mask_decoder."):
            self.weights |= _within(weights, part)
        self._lattices: dict[int, Tensor] = {}

    def _perceptron(self, tokens: Tensor, name: str) -> Tensor:
        hidden = self._linear(tokens, f"{name}.proj_in").relu()
        if f"{name}.layers.0.weight" in self.weights:
            hidden = self._linear(hidden, f"{name}.layers.0").relu()
        return self._linear(hidden, f"{name}.proj_out")

    def _convolved(self, convolve: Callable[..., Tensor], tokens: Tensor, name: str) -> Tensor:
        """Halves or doubles the side."""
        image = tokens[None].permute(0, 3, 1, 2)
        return convolve(image, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"], 2)[0].permute(1, 2, 0)

    def encode(self, rgb: Array, thread_count: int = 1, pulse: Callable[[], None] = lambda: None) -> Embedding:
        """Of a square of sRGB bytes (side, side, 3). It was trained at a side of 1024; any multiple of 32 works."""
        scaled = (rgb.astype(np.float32) / 255 - np.array(MEAN, np.float32)) / np.array(SPREAD, np.float32)
        with torch.inference_mode(), threads(thread_count):
            stages = self.backbone(torch.from_numpy(scaled)[None].permute(0, 3, 1, 2).to(self.device), pulse)
            fine, middle, coarse, coarsest = (self._linear(one, f"convs.{3 - i}") for i, one in enumerate(stages))
            coarse += coarsest.repeat_interleave(2, 0).repeat_interleave(2, 1) + self.no_memory
            return Embedding(self._linear(fine, "conv_s0"), self._linear(middle, "conv_s1"), coarse)

    def _positions(self, places: Tensor) -> Tensor:
        """Random Fourier features of (..., 2) x and y from 0 to 1."""
        angles = 2 * torch.pi * (2 * places - 1) @ self.weights["shared_embedding.positional_embedding"]
        return torch.cat([angles.sin(), angles.cos()], -1)

    def _lattice(self, side: int) -> Tensor:
        """The positions of a picture's tokens, in reading order."""
        if side not in self._lattices:
            centres = (torch.arange(side, device=self.device) + 0.5) / side
            self._lattices[side] = self._positions(torch.cartesian_prod(centres, centres).flip(1))
        return self._lattices[side]

    def _prompt_tokens(self, places: Array, roles: Array) -> Tensor:
        """The tokens that gather the answers, those of the clicks, and one that ends them."""
        clicks = self._positions(torch.tensor(places, dtype=torch.float32, device=self.device))
        clicks += self.weights["point_embed.weight"][roles.tolist()]
        answers = [self.weights[f"{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")]
        return torch.cat([*answers, clicks, self.weights["not_a_point_embed.weight"]])

    def _mask_tokens(self, logits: Array | None) -> Tensor:
        if logits is None:
            return self.weights["no_mask_embed.weight"]
        tokens = torch.tensor(logits, dtype=torch.float32, device=self.device).clamp(-32, 32)[..., None]
        for layer in (1, 2):
            tokens = self._convolved(functional.conv2d, tokens, f"mask_embed.conv{layer}")
            tokens = functional.gelu(self._norm(tokens, f"mask_embed.layer_norm{layer}", 1e-6))
        return self._linear(tokens, "mask_embed.conv3")

    def _attention(self, query: Tensor, key: Tensor, value: Tensor, name: str) -> Tensor:
        query, key, value = (
            self._linear(tokens, f"{name}.{part}_proj").view(1, len(tokens), HEADS, -1).transpose(1, 2)
            for part, tokens in zip("qkv", (query, key, value), strict=True)
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        return self._linear(attended[0].transpose(0, 1).flatten(1), f"{name}.o_proj")

    def _two_way(self, prompt: Tensor, image: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """The prompt's tokens and the picture's, after each has attended to the other."""
        tokens = prompt
        for layer in range(2):
            name, placed = f"transformer.layers.{layer}", image + positions
            if layer:
                tokens = tokens + self._attention(tokens + prompt, tokens + prompt, tokens, f"{name}.self_attn")
            else:
                tokens = self._attention(tokens, tokens, tokens, f"{name}.self_attn")
            tokens = self._norm(tokens, f"{name}.layer_norm1")
            seen = self._attention(tokens + prompt, placed, image, f"{name}.cross_attn_token_to_image")
            tokens = self._norm(tokens + seen, f"{name}.layer_norm2")
            tokens = self._norm(tokens + self._perceptron(tokens, f"{name}.mlp"), f"{name}.layer_norm3")
            told = self._attention(placed, tokens + prompt, tokens, f"{name}.cross_attn_image_to_token")
            image = self._norm(image + told, f"{name}.layer_norm4")
        seen = self._attention(tokens + prompt, image + positions, image, "transformer.final_attn_token_to_image")
        return self._norm(tokens + seen, "transformer.layer_norm_final_attn"), image

    def _upscaled(self, image: Tensor, embedding: Embedding) -> Tensor:
        middle = self._convolved(functional.conv_transpose2d, image.view(embedding.coarse.shape), "upscale_conv1")
        middle = functional.gelu(self._norm(middle + embedding.middle, "upscale_layer_norm", 1e-6))
        return functional.gelu(self._convolved(functional.conv_transpose2d, middle, "upscale_conv2") + embedding.fine)

    def decode(
        self, embedding: Embedding, places: Array, roles: Array, earlier: Array | None = None, thread_count: int = 1
    ) -> tuple[Array, Array]:
        """The logits (4, side / 4, side / 4) of four masks, and the overlap with the truth that it expects of each.

        `places` (n, 2) are x and y from 0 to 1. Their `roles` are 0 outside the object, 1 inside it, and 2 and 3 for a
        box's upper left and lower right corners. `earlier` is the logits of a mask to improve on. The first mask is for
        a prompt that leaves no doubt, and the others are a part, a larger part and the whole.
        """
        with torch.inference_mode(), threads(thread_count):
            image = (embedding.coarse + self._mask_tokens(earlier)).flatten(0, 1)
            positions = self._lattice(len(embedding.coarse))
            tokens, image = self._two_way(self._prompt_tokens(places, roles), image, positions)
            filters = [self._perceptron(tokens[2 + i], f"output_hypernetworks_mlps.{i}") for i in range(MASKS)]
            logits = (self._upscaled(image, embedding) @ torch.stack(filters).T).permute(2, 0, 1).contiguous()
            overlaps = self._perceptron(tokens[1], "iou_prediction_head").sigmoid()
            return logits.cpu().numpy(), overlaps.cpu().numpy()
