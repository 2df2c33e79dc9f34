"""The part of set-up that brings torch and the pretrained weights, and what becomes of a failure there."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qgis.core import QgsProcessingException

from ..processing.framework.messages import tr
from ..processing.framework.protocol import launch_command
from ..processing.framework.weights import SAVE_VARIABLE, SOURCE_VARIABLE, is_address
from .environment import PYTHON_SETTING, WEIGHTS_SETTING, home, interpreter, setting
from .installing import Installer, step
from .proxy import proxy_variables

HUB = "https://huggingface.co"


class Networks:
    """`asked` and `weights` are set-up's parameters, and may be empty.

    What the user asked for must come, or set-up fails. What comes only by default is left out with a warning.
    """

    def __init__(self, asked: str, weights: str, installer: Installer) -> None:
        self.asked, self.weights, self.installer = asked, weights, installer
        self.feedback = installer.feedback
        self._record = home() / "networks"
        self._earlier = self._record.read_text() if self._record.exists() else ""
        self.chosen = asked or self._earlier
        """The user's choice, now or before. Empty if there never was one."""
        self.build = self.chosen or "cpu"

    @contextmanager
    def _only_warning(self, unless: str) -> Iterator[None]:
        try:
            yield
        except QgsProcessingException as error:
            if unless or self.feedback.isCanceled():
                raise
            text = tr("{cause} Set-up goes on without the pretrained network.", cause=error)
            self.feedback.pushWarning(text)

    def _fetch_weights(self, python: Path, save_in: str = "") -> None:
        """The tools' own Python fetches them, since QGIS's has no client for the hub."""
        source = self.weights or self.installer.packages
        places = (source, setting(WEIGHTS_SETTING), os.environ.get("HF_ENDPOINT", ""), HUB)
        variables = {SOURCE_VARIABLE: source, SAVE_VARIABLE: save_in}
        variables.update(proxy_variables(next(filter(is_address, places))))
        self.feedback.setProgressText(tr("Fetching the pretrained weights"))
        command = launch_command(python, "installation.fetching:main")
        if not step(command, variables, self.feedback, 100 if save_in else 70):
            raise QgsProcessingException(
                tr(
                    "The pretrained weights could not be fetched; the log above says why. Run set-up again, with a "
                    "mirror or a folder for them if Hugging Face cannot be reached."
                )
            )

    def _install_torch(self) -> bool:
        with self._only_warning(unless=self.chosen):
            self.installer.torch(self.build, changed=(self.build == "cuda") != (self._earlier == "cuda"))
            return True
        return False

    def install(self) -> None:
        """Add both to the plugin's environment. Nothing is installed into a Python that the user named."""
        wanted = self.build != "no"
        if not setting(PYTHON_SETTING):
            wanted = wanted and self.installer.has_torch() and self._install_torch()
            if self.asked:
                self._record.write_text(self.asked)
        if wanted:
            with self._only_warning(unless=self.weights):
                self._fetch_weights(interpreter())

    def save(self, folder: str) -> None:
        """Add both to a folder of packages."""
        if self.build == "no" or not self.installer.has_torch():
            return
        with self._only_warning(unless=self.chosen):
            self.installer.save_torch(folder, self.build)
        with self._only_warning(unless=self.weights):
            python = interpreter() if setting(PYTHON_SETTING) else self.installer.python_with_hub_client()
            self._fetch_weights(python, folder)
