"""Getting uv, which builds the environment, without installing anything into QGIS's own Python."""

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
from urllib.parse import urljoin

from qgis.core import QgsBlockingNetworkRequest, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkRequest

from ..processing.messages import tr
from .environment import home

PYPI = "https://pypi.org/simple"
_PLATFORMS = {
    ("win32", False): "win_amd64",
    ("win32", True): "win_arm64",
    ("darwin", False): "macosx[^/]*x86_64",
    ("darwin", True): "macosx[^/]*arm64",
    ("linux", False): "manylinux[^/]*x86_64",
    ("linux", True): "manylinux[^/]*aarch64",
}


def _download(url: str, feedback: QgsProcessingFeedback) -> bytes:
    """QGIS does the fetching, so its proxy and certificates apply."""
    request, fetcher = QNetworkRequest(QUrl(url)), QgsBlockingNetworkRequest()
    request.setRawHeader(b"Accept", b"text/html, */*;q=0.1")
    if fetcher.get(request, True, feedback) != QgsBlockingNetworkRequest.ErrorCode.NoError:
        raise QgsProcessingException(
            tr(
                "Cannot download {url}: {cause}. Check the network, QGIS's proxy settings, or give a package mirror.",
                url=re.sub("//[^/]*@", "//", url),
                cause=fetcher.errorMessage(),
            )
        )
    return bytes(fetcher.reply().content())


def newest_wheel(page: str, system: str, machine: str) -> tuple[str, str] | None:
    """The link and SHA-256 of the newest uv for a platform, on a package index's page."""
    tag = _PLATFORMS.get((system, machine.lower() in ("arm64", "aarch64")), "none")
    links = re.findall(
        rf'href="([^"#]*uv-(\d+(?:\.\d+)+)-py3-none-{tag}[^/"]*\.whl)#sha256=(\w+)"(?![^>]*data-yanked)', page
    )
    link = max(links, key=lambda link: [int(part) for part in link[1].split(".")], default=None)
    return link and (html.unescape(link[0]), link[2])


def find_uv(index: str, feedback: QgsProcessingFeedback) -> Path:
    """uv from the path, from an earlier set-up, or out of its wheel on the package index."""
    program = home() / ("uv.exe" if sys.platform == "win32" else "uv")
    if found := shutil.which("uv") or (program.exists() and program):
        return Path(found)
    address = f"{index.rstrip('/')}/uv/"
    page = _download(address, feedback)
    if not (wheel := newest_wheel(page.decode(errors="replace"), sys.platform, platform.machine())):
        raise QgsProcessingException(
            tr("The package index has no uv for this computer. Check the mirror's address, or install uv yourself.")
        )
    content = _download(urljoin(address, wheel[0]), feedback)
    if hashlib.sha256(content).hexdigest() != wheel[1]:
        raise QgsProcessingException(tr("The download of uv is damaged. Try again."))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        partial = program.with_suffix(".part")
        partial.write_bytes(
            archive.read(next(name for name in archive.namelist() if name.endswith(f"/scripts/{program.name}")))
        )
    partial.chmod(0o755)
    return partial.replace(program)
