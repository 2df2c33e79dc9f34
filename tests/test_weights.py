"""Finding and fetching weights. A few bytes stand in for the network's, except in the first test."""

import hashlib
import os
import socket
from pathlib import Path

import danqing
import pytest
from danqing.processing.framework import weights as table
from danqing.processing.framework.weights import DINOV2, SAM2, Weights, find_weights, lacking
from danqing.processing.installation import diagnosis, fetching, warm_up
from huggingface_hub import constants
from loopback import Hub, serving
from safetensors import safe_open
from scenes import refused

RIGHT, WRONG = b"the right weights", b"the wrong weights"
SMALL = Weights("someone/small", "a" * 40, len(RIGHT), hashlib.sha256(RIGHT).hexdigest())


def place_hub(monkeypatch, address):
    """What `HF_ENDPOINT` does when the client is imported."""
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The hub, for a computer that has no weights yet. `warmed` counts the times that set-up went on to compile."""
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")] + ["DANQING_WEIGHTS"]:
        monkeypatch.delenv(name, raising=False)
    with serving() as serve:
        server = serve(Hub, revisions={"main": RIGHT}, warmed=[], serve=serve)
        place_hub(monkeypatch, server.address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(warm_up, "warm_up", server.warmed.append)
        monkeypatch.setattr(diagnosis, "CHECKS", {"Pretrained weights": diagnosis.CHECKS["Pretrained weights"]})
        for module in (table, diagnosis, fetching):
            monkeypatch.setattr(module, "ALL_WEIGHTS", (SMALL,))
        yield server


def test_the_real_weights_are_here():
    assert lacking(DINOV2) is lacking(SAM2) is None
    with safe_open(find_weights(DINOV2), "np") as file:
        assert file.get_tensor("embeddings.register_tokens").shape == (1, 4, 384)


def test_only_set_up_fetches_and_only_once(hub):
    assert find_weights(SMALL) is None
    assert "have not been fetched" in lacking(SMALL)
    assert "have not been fetched" in danqing.doctor()["description"]
    assert hub.requests == []
    results = danqing.set_up()
    assert find_weights(SMALL) == Path(results["weights_file"])
    assert (find_weights(SMALL).read_bytes(), lacking(SMALL), results["notes"]) == (RIGHT, None, [])
    assert results["weights_file"] in danqing.doctor()["description"]
    hub.requests.clear()
    danqing.set_up()
    assert hub.requests == []


def test_a_swapped_file_is_refused_until_set_up_replaces_it(hub):
    path = Path(danqing.set_up()["weights_file"])
    assert find_weights(SMALL) == path
    Path("other").write_bytes(WRONG)
    os.utime("other", ns=(0, path.stat().st_mtime_ns))
    Path("other").replace(path)
    with pytest.raises(danqing.UserError, match=r"is damaged.*danqing set-up"):
        find_weights(SMALL)
    refused(danqing.doctor, "FAULT. Pretrained weights")
    danqing.set_up()
    assert find_weights(SMALL).read_bytes() == RIGHT


def test_the_recorded_revision_is_taken_once_the_main_branch_has_moved(hub):
    hub.revisions = {"main": WRONG, SMALL.revision: RIGHT}
    danqing.set_up()
    assert find_weights(SMALL).read_bytes() == RIGHT


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_mirror_is_used_and_never_sees_the_users_token(hub, monkeypatch, by_variable):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    mirror = hub.serve(Hub, revisions={"main": RIGHT})
    if by_variable:
        monkeypatch.setenv("DANQING_WEIGHTS", mirror.address)
    danqing.set_up(weights=None if by_variable else f"{mirror.address}/")
    assert find_weights(SMALL).read_bytes() == RIGHT
    assert (hub.requests, set(mirror.requests)) == ([], {("HEAD", None), ("GET", None)})


@pytest.mark.parametrize(("name", "given"), [("small.safetensors", "."), ("model.safetensors", "."), ("w", "w")])
def test_a_folder_or_a_file_needs_no_network(hub, name, given):
    Path(name).write_bytes(RIGHT)
    danqing.set_up(weights=Path(given))
    Path(name).unlink()
    assert (find_weights(SMALL).read_bytes(), hub.requests) == (RIGHT, [])


@pytest.mark.parametrize(
    ("source", "cause"),
    [("nowhere", "There is no file"), ("empty", "lacks the weights"), (".", "was not used"), (None, "was not used")],
)
def test_a_source_that_was_named_must_have_the_right_file(hub, source, cause):
    Path("empty").mkdir()
    Path("model.safetensors").write_bytes(WRONG)
    hub.revisions = {"main": WRONG, SMALL.revision: WRONG}
    with pytest.raises(danqing.UserError, match=cause):
        danqing.set_up(weights=source or hub.address)
    assert not any(path.is_file() for path in Path("cache").rglob("*"))


def test_a_mirrors_login_is_sent_and_never_shown(hub):
    hub.revisions = {}
    with pytest.raises(danqing.UserError, match="could not be fetched") as caught:
        danqing.set_up(weights=hub.address.replace("//", "//me:sesame@"))
    assert "sesame" not in str(caught.value)
    assert hub.requests == [("HEAD", "Basic bWU6c2VzYW1l")]


def test_set_up_goes_on_when_the_hub_is_silent(hub, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        place_hub(monkeypatch, f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.2)
        results = danqing.set_up()
    (note,) = results["notes"]
    assert "could not be fetched" in note and "mirror" in note
    assert (results["weights_file"], len(hub.warmed)) == (None, 1)


def test_without_torch_nothing_is_fetched(hub, monkeypatch):
    for module in (table, fetching):
        monkeypatch.setattr(module, "find_spec", lambda name: name != "torch")
    assert "danqing[networks]" in lacking(SMALL)
    assert "danqing[networks]" in danqing.set_up()["notes"][0]
    assert (hub.requests, len(hub.warmed)) == ([], 1)


def test_a_named_folder_is_the_only_place_and_the_users_file_there_stays(hub, monkeypatch):
    danqing.set_up()
    monkeypatch.setenv("DANQING_WEIGHTS", ".")
    assert find_weights(SMALL) is None
    Path("model.safetensors").write_bytes(RIGHT)
    assert find_weights(SMALL) == Path("model.safetensors")
    Path("model.safetensors").write_bytes(WRONG)
    danqing.set_up()
    assert (find_weights(SMALL), Path("model.safetensors").read_bytes()) == (Path("small.safetensors"), WRONG)


def test_a_cancel_in_the_download_is_no_failure_of_the_network(hub):
    class Cancelling(danqing.Feedback):
        def progress(self, share, doing):
            if share:
                raise InterruptedByUserError

    class InterruptedByUserError(Exception):
        pass

    with pytest.raises(InterruptedByUserError):
        danqing.set_up(feedback=Cancelling())
    assert (find_weights(SMALL), hub.warmed) == (None, [])


def test_each_network_may_come_from_a_file_of_its_own(hub, monkeypatch):
    other = Weights("someone/other", "b" * 40, 5, hashlib.sha256(b"other").hexdigest())
    for module in (table, fetching):
        monkeypatch.setattr(module, "ALL_WEIGHTS", (SMALL, other))
    Path("one").write_bytes(RIGHT)
    Path("two").write_bytes(b"other")
    (note,) = danqing.set_up(weights="one")["notes"]
    assert "someone/other" in note and find_weights(other) is None
    assert danqing.set_up(weights="two")["notes"] == []
    assert (find_weights(SMALL).read_bytes(), find_weights(other).read_bytes(), hub.requests) == (RIGHT, b"other", [])
    monkeypatch.setenv("DANQING_WEIGHTS", "one")
    assert (find_weights(SMALL), find_weights(other)) == (Path("one"), None)
