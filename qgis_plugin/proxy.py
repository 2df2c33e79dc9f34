"""QGIS's proxy settings, as other programs take them."""

from __future__ import annotations

import os
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy


def _direct_hosts(prefixes: list[str], index: str) -> list[str]:
    """QGIS lists the beginnings of addresses, where other programs want hosts.

    A beginning may stop inside a host's name or go on into a path, so the index is put to QGIS's own test.
    """
    addresses = [QUrl(prefix) for prefix in prefixes]
    hosts = [address.host() for address in addresses if address.path() in ("", "/")]
    if index.startswith(tuple(prefixes)):
        hosts.append(QUrl(index).host())
    return hosts


def proxy_variables(index: str) -> dict[str, str]:
    """The environment variables that send uv and pip the way that QGIS itself would go."""
    network = QgsNetworkAccessManager.instance()
    proxy = network.fallbackProxy()
    if not proxy.hostName():
        return {}
    # With socks5h the proxy looks names up, as it does for QGIS.
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    address = f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"
    direct = _direct_hosts([*network.noProxyList(), *network.excludeList()], index)
    direct.append(os.environ.get("no_proxy") or os.environ.get("NO_PROXY", ""))
    variables = {"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": ",".join(filter(None, direct))}
    # Programs differ in which spelling wins.
    return {**variables, **{name.lower(): value for name, value in variables.items()}}
