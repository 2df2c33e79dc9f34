import pytest
import torch
from danqing.algorithms.classification.protocol import NetworkSettings
from danqing.algorithms.networks import pretrained
from danqing.algorithms.networks.base import windows
from danqing.algorithms.networks.model import NETWORKS, NetworkClassifier
from danqing.algorithms.networks.training import schedule_of


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("bands", [3, 20])
def test_a_picture_gives_what_its_patches_do(name, bands):
    torch.manual_seed(0)
    network = NETWORKS[name](torch.randn(bands, min(bands, 14)), 5).eval()
    picture = torch.randn(1, min(bands, 14), network.side + 2, network.side + 4)
    with torch.inference_mode():
        assert torch.allclose(network(picture)[0], network(windows(picture, network.side))[0], atol=1e-4)


def test_the_lstm_maps_as_it_trains():
    network, spectra = NETWORKS["lstm"](torch.randn(20, 14), 5), torch.randn(300, 14, 1, 1)
    with torch.no_grad():
        assert torch.allclose(network.train()(spectra)[0], network.eval()(spectra)[0], atol=1e-5)


def test_hybridsn_has_the_published_size():
    assert sum(part.numel() for part in NETWORKS["hybridsn"](torch.zeros(200, 30), 16).parameters()) == 5_122_176


@pytest.mark.parametrize("name", NETWORKS)
def test_the_halo_covers_a_patch(name):
    assert NETWORKS[name](torch.zeros(20, 14), 5).side // 2 <= NetworkClassifier.halo


def test_settings_overrule_the_papers_schedule():
    network = NETWORKS["ssjf"](torch.zeros(20, 14), 5)
    assert schedule_of(network, NetworkSettings(paper=True, batch_size=8)) == (500, 1e-4, 8, 0, False)


@pytest.mark.parametrize("has_avx512", [False, True])
@pytest.mark.parametrize("shape", [(5,), (301,), (3, 11, 13)])
def test_a_linear_layer_is_the_same_on_every_processor(monkeypatch, has_avx512, shape):
    monkeypatch.setattr(pretrained, "_HAS_AVX512", has_avx512)
    torch.manual_seed(0)
    layers, weight, bias = pretrained.NamedLayers(), torch.randn(7, 96), torch.randn(7)
    layers.weights = {"one.weight": weight, "one.bias": bias}
    tokens = torch.randn(96, *shape).movedim(0, -1)
    torch.testing.assert_close(layers._linear(tokens, "one"), tokens @ weight.T + bias, atol=1e-4, rtol=0)
