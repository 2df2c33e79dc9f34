"""What the pretrained networks share: layers that are looked up by name in the published weights."""

from torch import Tensor
from torch.nn import functional


class NamedLayers:
    """`epsilon` is that of the network's layer normalisation."""

    weights: dict[str, Tensor]
    epsilon = 1e-6

    def _linear(self, tokens: Tensor, name: str) -> Tensor:
        """Also a convolution of one pixel."""
        return functional.linear(tokens, self.weights[f"{name}.weight"].flatten(1), self.weights[f"{name}.bias"])

    def _norm(self, tokens: Tensor, name: str, epsilon: float | None = None) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(tokens, weight.shape, weight, bias, epsilon or self.epsilon)
