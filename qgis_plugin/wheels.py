"""Getting the installers themselves, through QGIS's own network: not every QGIS has pip, or one that can use SOCKS."""

from __future__ import annotations

import hashlib
import html
import io
import platform
import re
import shutil
import sys
import zipfile
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from qgis.core import QgsBlockingNetworkRequest, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkRequest

from ..processing.framework.messages import tr
from .computers import this_computer
from .environment import home


def _fits(file_name: str, package: str, version: str) -> bool:
    """Whether this is the package's wheel for this computer. The installers' wheels suit every Python 3."""
    machine = platform.machine().lower()
    system = {"win32": f"win_{machine}", "darwin": f"macosx_.*{machine}"}.get(sys.platform, f"manylinux.*{machine}")
    pattern = rf"{package}-{re.escape(version)}-py3-none-(any|{system}.*)\.whl"
    return re.fullmatch(pattern, file_name, re.IGNORECASE) is not None


class WheelSource:
    """The `index` or, with `packages`, that folder alone."""

    def __init__(self, index: str, packages: str, feedback: QgsProcessingFeedback) -> None:
        self.index = index
        self.packages = packages
        self.feedback = feedback

    def _failed(self, package: str, cause: str) -> QgsProcessingException:
        text = tr(
            "The installer {name} could not be fetched from {index}: {cause}. Check the network and QGIS's proxy "
            "settings, or give another package mirror.",
            name=package,
            index=QUrl(self.index).toString(QUrl.UrlFormattingOption.RemoveUserInfo),
            cause=cause,
        )
        return QgsProcessingException(text)

    def _get(self, address: str, package: str) -> tuple[bytes, str]:
        """The content, and the address that it came from after any redirection."""
        if address.startswith("file:") and address.endswith("/"):
            address += "index.html"
        request = QNetworkRequest(QUrl(address))
        request.setRawHeader(b"Accept", b"text/html, */*;q=0.1")
        download = QgsBlockingNetworkRequest()
        error = download.get(request, True, self.feedback)
        if self.feedback.isCanceled():
            raise QgsProcessingException(tr("Set-up was stopped. Run it again to go on."))
        if error != QgsBlockingNetworkRequest.ErrorCode.NoError:
            raise self._failed(package, download.errorMessage())
        reply = download.reply()
        return bytes(reply.content()), reply.request().url().toString()

    def _from_index(self, package: str, version: str) -> bytes:
        page, address = self._get(f"{self.index.rstrip('/')}/{package}/", package)
        for target in re.findall(r"""href=["']([^"']+)""", page.decode("utf-8", "replace")):
            link = urlsplit(urljoin(address, html.unescape(target)))
            if not _fits(unquote(link.path).rpartition("/")[2], package, version):
                continue
            content, _ = self._get(link._replace(fragment="").geturl(), package)
            algorithm, _, digest = link.fragment.partition("=")
            if algorithm == "sha256" and hashlib.sha256(content).hexdigest() != digest:
                raise self._failed(package, tr("the file that came is not the one that it lists"))
            return content
        raise self._failed(package, tr("it does not list version {version} for this computer", version=version))

    def _from_folder(self, package: str, version: str) -> bytes:
        for path in sorted(Path(self.packages).glob("*.whl")):
            if _fits(path.name, package, version):
                return path.read_bytes()
        raise QgsProcessingException(
            tr(
                "The folder of packages lacks {name} {version}. Save it again with the same Danqing, QGIS and kind of "
                "computer as here.",
                name=package,
                version=version,
            )
        )

    def unpacked(self, package: str) -> Path:
        """The folder in the profile that holds the locked version of an installer, whole. It is fetched only once."""
        version = this_computer().versions()[package]
        folder = home() / package / version
        if folder.exists():
            return folder
        self.feedback.setProgressText(tr("Fetching the installer"))
        content = self._from_folder(package, version) if self.packages else self._from_index(package, version)
        shutil.rmtree(folder.parent, ignore_errors=True)  # Earlier versions, and what a failed attempt left.
        draft = folder.with_name("draft")
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as wheel:
                wheel.extractall(draft)
        except zipfile.BadZipFile:
            raise QgsProcessingException(
                tr("The package {name} is damaged. Save the packages again, or give another mirror.", name=package)
            ) from None
        return draft.rename(folder)

    def uv(self) -> Path:
        """The locked uv. One that is on the path may be too old for our options, so it is never used."""
        name = "uv.exe" if sys.platform == "win32" else "uv"
        program = next(self.unpacked("uv").glob(f"*.data/scripts/{name}"))
        program.chmod(0o700)
        return program
