"""Bringing pretrained weights to this computer, from the Hugging Face hub, a mirror of it, a folder or a file."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from ..framework.feedback import Feedback
from ..framework.files import existing
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..framework.weights import (
    ALL_WEIGHTS,
    SAVE_VARIABLE,
    SOURCE_VARIABLE,
    WEIGHTS_VARIABLE,
    Weights,
    in_folder,
    is_address,
    is_intact,
    no_libraries,
    own_place,
    present_file,
)


def _without_login(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)


@contextmanager
def _plain_and_quiet() -> Iterator[None]:
    """Settings of the hub's client.

    Its Xet transfers and its telemetry would go past a mirror to the hub itself, and its log would show a login.
    """
    from huggingface_hub import constants
    from huggingface_hub.utils import logging

    switches = {name: getattr(constants, name) for name in ("HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY")}
    verbosity = logging.get_verbosity()
    vars(constants).update(dict.fromkeys(switches, True))
    logging.set_verbosity(logging.CRITICAL)
    try:
        yield
    finally:
        vars(constants).update(switches)
        logging.set_verbosity(verbosity)


def _download(weights: Weights, mirror: str, folder: Path, progress: Progress) -> Path:
    """The file as the `mirror` or the hub sends it. The user's token for the hub is never sent."""
    if not find_spec("huggingface_hub"):
        raise UserError("{cause}", cause=no_libraries())
    import huggingface_hub as hub
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **_: object) -> None:
            super().__init__(disable=True)

        def update(self, received: float) -> None:
            self.n += received
            progress.advance(min(self.n / weights.size, 1))

    endpoint = mirror.rstrip("/") or hub.constants.ENDPOINT
    try:
        with _plain_and_quiet():
            # This asks once, where a download would go on trying a blocked address for six minutes.
            address = hub.hf_hub_url(weights.repository, weights.file, endpoint=endpoint)
            newest = hub.get_hf_file_metadata(address, token=False, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
            # Some mirrors have only the main branch.
            revision = "main" if newest.etag == weights.sha256 else weights.revision
            hub.hf_hub_download(
                weights.repository,
                weights.file,
                revision=revision,
                endpoint=endpoint,
                token=False,
                local_dir=folder,
                cache_dir=folder,
                tqdm_class=Bar,
            )
    except Exception as error:  # The client passes on those of its HTTP library, which differs between releases.
        progress.pulse()  # A cancel stays a cancel.
        raise UserError(
            "The weights of {name} could not be fetched from {address} ({cause}). Check the network, or run set-up "
            "again with a mirror's address or a folder as 'weights'.",
            name=weights.repository,
            address=_without_login(endpoint),
            cause=_without_login(str(error)).strip().partition("\n")[0] or type(error).__name__,
        ) from None
    return folder / weights.file


def _copy(weights: Weights, source: str, folder: Path) -> Path:
    found = in_folder(existing(Path(source).expanduser()), weights)
    if not found:
        raise UserError(
            "The folder {folder} lacks the weights of {name}. They are the file {saved}, or {file} of {size} bytes.",
            folder=source,
            name=weights.repository,
            saved=weights.saved_name,
            file=weights.file,
            size=weights.size,
        )
    return shutil.copyfile(found, folder / weights.file)


def _bring(weights: Weights, source: str, place: Path, progress: Progress) -> None:
    """The file appears at `place` whole and with the right hash, or not at all."""
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".danqing-", dir=place.parent) as name:
        progress.feedback.scratch(folder := Path(name))
        if source and not is_address(source):
            draft = _copy(weights, source, folder)
        else:
            draft = _download(weights, source, folder, progress)
        if not is_intact(draft, weights):
            raise UserError(
                "The file from {source} is damaged, or is not the weights of {name}, and was not used. Give another "
                "mirror or folder as 'weights'.",
                source=_without_login(source) or "Hugging Face",
                name=weights.repository,
            )
        draft.replace(place)


def _named_mirror() -> str:
    named = os.environ.get(WEIGHTS_VARIABLE, "")
    return named if is_address(named) else ""


def _has_only_others(source: str, weights: Weights, progress: Progress) -> bool:
    """Whether a folder or a file has another network's weights and not these, which the user is told."""
    if not source or is_address(source):
        return False
    held = [one for one in ALL_WEIGHTS if in_folder(Path(source).expanduser(), one)]
    if weights in held or not held:
        return False
    progress.note(
        "{source} does not have the weights of {name}, so they were left out. To add them, run set-up again with "
        "their file, or with a folder that holds it as {saved}.",
        source=source,
        name=weights.repository,
        saved=weights.saved_name,
    )
    return True


def fetch_weights(weights: Weights, source: str, progress: Progress) -> Path | None:
    """The file that the tools will find. Unless it is there and intact, it comes from `source`, or else the hub.

    It is None if the source has only other networks, which may be brought one at a time.
    """
    place = own_place(weights)
    if place is None or not find_spec("torch"):
        raise UserError("{cause}", cause=no_libraries())
    present = present_file(weights)
    if present and is_intact(present, weights):
        return present
    if _has_only_others(source, weights, progress):
        return None
    _bring(weights, source or _named_mirror(), place, progress)
    return place


def save_weights(weights: Weights, source: str, folder: Path, progress: Progress) -> None:
    """Put the file in a folder, for another computer. This computer's own copy spares a download."""
    present = present_file(weights)
    if present and is_intact(present, weights):
        source = str(present)
    if not _has_only_others(source, weights, progress):
        _bring(weights, source or _named_mirror(), folder / weights.saved_name, progress)


class _Printed(Feedback):
    def progress(self, share: float, doing: str) -> None:
        if share:
            print(f"{doing}: {share:.0%}", file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)


def main() -> None:
    """For QGIS and `dev.py`, which give the source and any folder to save in as variables, and read the exit status."""
    source, folder = os.environ.get(SOURCE_VARIABLE, ""), os.environ.get(SAVE_VARIABLE)
    progress = Progress(_Printed())
    try:
        for count, weights in enumerate(ALL_WEIGHTS, 1):
            progress.stage("Fetching the pretrained weights", count / len(ALL_WEIGHTS))
            if folder:
                save_weights(weights, source, Path(folder), progress)
            else:
                fetch_weights(weights, source, progress)
    except (UserError, OSError) as error:
        raise SystemExit(error) from None
