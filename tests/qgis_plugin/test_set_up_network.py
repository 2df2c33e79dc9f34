"""Set-up against a mirror and proxies on loopback. The mirror has only the installers, so set-up stops after them."""

import base64
import hashlib
import io
import json
import os
import platform
import sys
import threading
import zipfile
from contextlib import ExitStack
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import uv


@cache
def installers():
    """Wheels of the locked installers, made from those that are installed here: a file name and bytes for each."""
    system = "macosx_11_0" if sys.platform == "darwin" else "manylinux_2_28"
    wheels = {}
    for name in ("uv", "pip", "pysocks"):
        installed = metadata.distribution(name)
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as wheel:
            if name == "uv":
                wheel.write(uv.find_uv_bin(), f"uv-{installed.version}.data/scripts/uv")
            for file in installed.files:
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    wheel.write(file.locate(), str(file))
        tag = f"{system}_{platform.machine()}" if name == "uv" else "any"
        wheels[name] = (f"{name}-{installed.version}-py3-none-{tag}.whl", content.getvalue())
    return wheels


class Mirror(BaseHTTPRequestHandler):
    """An index, which records who asked. It is an HTTP proxy too, that gives its own answer to any address."""

    def do_GET(self):
        self.server.clients.add(
            "qgis" if "QGIS" in self.headers["User-Agent"] else self.headers["User-Agent"].split("/")[0]
        )
        pages = {}
        for name, (file, content) in installers().items():
            digest = self.server.digest or hashlib.sha256(content).hexdigest()
            pages[f"/simple/{name}/"] = f'<a href="../../files/{file}#sha256={digest}">{file}</a>'.encode()
            pages[f"/files/{file}"] = content
        page = pages.get(urlsplit(self.path).path, b"")
        self.send_response(200 if page else 404)
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, *_):
        pass


class PrivateMirror(Mirror):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(b"me:open@sesame").decode():
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="mirror"')
        return self.end_headers()


class Socks(Mirror):
    """Greets as RFC 1928 says, and then answers in the mirror's place."""

    def handle(self):
        _, methods = self.rfile.read(2)
        self.rfile.read(methods)
        self.wfile.write(b"\5\0")
        *_, kind = self.rfile.read(4)
        length = {1: 4, 4: 16}.get(kind) or self.rfile.read(1)[0]
        self.rfile.read(length + 2)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(handler):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            server.clients = set()
            server.digest = None
            server.index = f"http://127.0.0.1:{server.server_port}/simple"
            threading.Thread(target=server.serve_forever, args=(0.05,)).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def isolated(fresh_qgis, tmp_path):
    """A QGIS whose installers know nothing of this machine's own sources."""
    variables = fresh_qgis.variables
    for name in [name for name in variables if name.upper().endswith("_PROXY") or name.startswith(("PIP_", "UV_"))]:
        del variables[name]
    variables |= {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "UV_PYTHON_DOWNLOADS": "never"}
    variables["UV_CACHE_DIR"] = str(tmp_path / "cache")
    return fresh_qgis


def use_proxy(qgis, kind, proxy, direct=""):
    (settings,) = qgis.profile.glob("*/QGIS?.ini")
    lines = ["[proxy]", "proxyEnabled=true", f"proxyType={kind}", "proxyHost=127.0.0.1"]
    lines += [f"proxyPort={proxy.server_port}", f"noProxyUrls={direct}"]
    settings.write_text("\n".join([settings.read_text(), *lines, ""]))


def install_and_save(qgis, mirror):
    assert "libraries could not be installed" in qgis.attempt("set_up", mirror=mirror.index).stderr
    assert "could not be saved" in qgis.attempt("set_up", mirror=mirror.index, save_packages="saved").stderr


def test_an_http_mirror_serves_qgis_itself_with_an_old_uv_on_the_path(isolated, serve, tmp_path):
    (tmp_path / "uv").write_text(f"#!/bin/sh\ntouch '{tmp_path}/used'\nexit 2\n")
    (tmp_path / "uv").chmod(0o755)
    isolated.variables["PATH"] = f"{tmp_path}{os.pathsep}{isolated.variables['PATH']}"
    mirror = serve(Mirror)
    install_and_save(isolated, mirror)
    assert mirror.clients == {"qgis", "uv", "pip"}
    assert not (tmp_path / "used").exists()


@pytest.mark.parametrize(("kind", "handler"), [("HttpProxy", Mirror), ("Socks5Proxy", Socks)])
def test_everything_goes_through_the_proxy(isolated, serve, kind, handler):
    mirror, proxy = serve(Mirror), serve(handler)
    use_proxy(isolated, kind, proxy)
    install_and_save(isolated, mirror)
    assert proxy.clients == {"qgis", "uv", "pip"}
    assert mirror.clients == set()


def test_a_mirror_on_the_no_proxy_list_is_reached_directly(isolated, serve):
    mirror, proxy = serve(Mirror), serve(Mirror)
    use_proxy(isolated, "HttpProxy", proxy, direct="http://127.0.0.")
    install_and_save(isolated, mirror)
    assert mirror.clients == {"qgis", "uv", "pip"}
    assert proxy.clients == set()


def test_a_mirror_may_have_a_login_which_is_never_shown(isolated, serve):
    mirror = serve(PrivateMirror)
    refused = isolated.attempt("set_up", mirror=mirror.index.replace("//", "//me:wrong-secret@")).stderr
    assert "could not be fetched" in refused
    assert "wrong-secret" not in refused
    isolated.attempt("set_up", mirror=mirror.index.replace("//", "//me:open%40sesame@"))
    assert mirror.clients == {"qgis", "uv"}


def test_an_installer_that_is_wrong_or_missing_is_named(isolated, serve):
    mirror = serve(Mirror)
    mirror.digest = "0" * 64
    assert "is not the one that it lists" in isolated.attempt("set_up", mirror=mirror.index).stderr
    assert not list(isolated.profile.glob("danqing/uv/*"))
    Path("empty").mkdir()
    assert "lacks uv" in isolated.attempt("set_up", packages="empty").stderr


def test_qgis_4_is_given_the_raster_formats(fresh_qgis):
    code = """
import json, sys
sys.path[:0] = sys.argv[1:]
from danqing.qgis_plugin.provider import Provider
print(json.dumps(Provider().supportedOutputRasterLayerFormatAndExtensions()))
"""
    plugins = (fresh_qgis.profile / "python/plugins", fresh_qgis.prefix / "share/qgis/python/plugins")
    done = fresh_qgis.call("python", "-c", code, *plugins)
    assert json.loads(done.stdout) == [["GTiff", "tif"], ["GTiff", "tiff"]], done.stderr
