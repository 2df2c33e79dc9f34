"""What the pretrained networks share: layers that are looked up by name in the published weights."""

from torch import Tensor
from torch.backends.cpu import get_cpu_capability
from torch.nn import functional

_HAS_AVX512 = get_cpu_capability() == "AVX512"
_MANY_TOKENS = 256


class NamedLayers:
    """`epsilon` is that of the network's layer normalisation."""

    weights: dict[str, Tensor]
    epsilon = 1e-6

    def _linear(self, tokens: Tensor, name: str) -> Tensor:
        """Also a convolution of one pixel.

        torch's matrix product leaves AVX-512 unused on AMD's processors, and its convolutions do not. So many tokens
        are convolved as a picture of one row. Its stride skips nothing, but keeps torch from making a product of it.
        """
        weight, bias = self.weights[f"{name}.weight"].flatten(1), self.weights[f"{name}.bias"]
        if not (_HAS_AVX512 and tokens.is_cpu and tokens[..., 0].numel() >= _MANY_TOKENS):
            return functional.linear(tokens, weight, bias)
        row = tokens.reshape(1, 1, -1, tokens.shape[-1]).permute(0, 3, 1, 2)
        row = functional.conv2d(row, weight[..., None, None], bias, stride=(2, 1))
        return row.permute(0, 2, 3, 1).reshape(*tokens.shape[:-1], -1)

    def _norm(self, tokens: Tensor, name: str, epsilon: float | None = None) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(tokens, weight.shape, weight, bias, epsilon or self.epsilon)
