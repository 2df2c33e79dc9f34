import os

import pytest
from danqing.algorithms.demo_beam import draw_beam
from hypothesis import HealthCheck, settings
from scenes import Scene

os.environ["DANQING_LANGUAGE"] = "en"
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def beam(tmp_path_factory):
    """A beam that spans two blocks, with its files and its class map."""
    return Scene(tmp_path_factory.mktemp("beam"), draw_beam(1200, 400, seed=5))


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("small"), draw_beam(420, 240, seed=6))


@pytest.fixture
def no_weights(monkeypatch, tmp_path):
    """As on a computer without the pretrained network, where a filter bank gives the context."""
    monkeypatch.setenv("DANQING_WEIGHTS", str(tmp_path / "none"))


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """One process sets QGIS up and runs its tests, and the other files go to whichever is free."""
    for item in items if config.pluginmanager.hasplugin("xdist") else ():
        item.add_marker(pytest.mark.xdist_group("qgis" if item.path.parent.name == "qgis_plugin" else item.path.name))
    items.sort(key=lambda item: item.path.parent.name != "qgis_plugin")
