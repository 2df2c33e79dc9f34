"""Set-up against a mirror and proxies on loopback. The mirror has only the installers.

So set-up stops after them, unless the libraries are taken out of its way and empty wheels stand in for the networks'.
"""

import base64
import hashlib
import io
import json
import os
import platform
import sys
import zipfile
from functools import cache
from http.server import BaseHTTPRequestHandler
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import uv
from danqing.processing.framework.weights import DINOV2, find_weights
from loopback import Hub, serving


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
        self.send_header("Content-Type", "text/html")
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


class Greeting:
    """Greets as a SOCKS proxy does (RFC 1928), and then answers in the mirror's place."""

    def handle(self):
        _, methods = self.rfile.read(2)
        self.rfile.read(methods)
        self.wfile.write(b"\5\0")
        *_, kind = self.rfile.read(4)
        length = {1: 4, 4: 16}.get(kind) or self.rfile.read(1)[0]
        self.rfile.read(length + 2)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()


class Socks(Greeting, Mirror):
    pass


class SocksHub(Greeting, Hub):
    pass


@pytest.fixture
def serve():
    with serving() as start:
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


def empty_wheel(name, build=""):
    """A locked package with nothing in it, in the folder `wheels`."""
    version = metadata.version(name).partition("+")[0] + build
    Path("wheels").mkdir(exist_ok=True)
    with zipfile.ZipFile(f"wheels/{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}/__init__.py", "")
        about = f"{name}-{version}.dist-info"
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")


@pytest.fixture
def light(isolated, tmp_path):
    """A plugin with no libraries to install and nothing to compile, whose settings keep the weights in `kept`."""
    plugin = isolated.profile / "python/plugins/danqing"
    (plugin / "requirements.txt").write_text("")
    (plugin / "processing/installation/warm_up.py").write_text("def warm_up(): pass\n")
    (settings,) = isolated.profile.glob("*/QGIS?.ini")
    settings.write_text(f"{settings.read_text()}\n[Processing]\nConfiguration\\DANQING_WEIGHTS={tmp_path / 'kept'}\n")
    wheels = (tmp_path / "wheels").as_uri()
    isolated.variables |= {"PIP_FIND_LINKS": wheels, "PIP_NO_INDEX": "1", "UV_HTTP_RETRIES": "0"}
    isolated.variables |= {"HF_HOME": str(tmp_path / "hub")}
    for name in ("huggingface_hub", "socksio"):
        empty_wheel(name)
    return isolated


def has_torch(qgis):
    return any(qgis.profile.glob("danqing/python-*/lib/*/site-packages/torch"))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a separate build for the processor")
def test_the_networks_come_by_default_but_only_fail_set_up_if_chosen(light, serve):
    proxy = serve(Mirror)
    use_proxy(light, "HttpProxy", proxy)  # It refuses PyTorch's site.
    light.variables["DANQING_MIRROR"] = serve(Mirror).index
    done = light.attempt("set_up")
    assert done.returncode == 0 and "torch could not be installed" in done.stdout + done.stderr
    assert light.attempt("set_up", networks="cpu").returncode != 0
    empty_wheel("torch", "+cpu")
    light.run("set_up", weights=find_weights(DINOV2))
    assert has_torch(light) and Path("kept", DINOV2.saved_name).stat().st_size == DINOV2.size
    assert str(Path("kept", DINOV2.saved_name)) in light.attempt("doctor").stderr  # PROJ is missing, so it fails.


def test_a_folder_of_packages_carries_the_networks_and_a_refusal_is_kept(light, serve):
    empty_wheel("torch", "+cpu" * (sys.platform == "linux"))
    Path("wheels", installers()["uv"][0]).write_bytes(installers()["uv"][1])
    light.variables["UV_FIND_LINKS"] = light.variables["PIP_FIND_LINKS"]
    mirror = serve(Mirror)
    light.run("set_up", mirror=mirror.index, save_packages="saved", weights=find_weights(DINOV2))
    del light.variables["UV_FIND_LINKS"]
    light.run("set_up", packages="saved", networks="no")
    light.run("set_up", packages="saved")
    assert not has_torch(light) and not Path("kept").exists()
    light.run("set_up", packages="saved", networks="cpu")
    assert has_torch(light) and Path("kept", DINOV2.saved_name).stat().st_size == DINOV2.size


@pytest.mark.parametrize(("kind", "handler"), [("HttpProxy", Hub), ("Socks5Proxy", SocksHub)])
def test_the_weights_come_through_the_proxy(light, serve, kind, handler):
    mirror, proxy = serve(Hub, revisions={}), serve(handler, revisions={})
    use_proxy(light, kind, proxy)
    light.variables |= {"DANQING_PYTHON": sys.executable, "DANQING_WEIGHTS": mirror.address}
    done = light.attempt("set_up")
    assert done.returncode == 0 and "weights could not be fetched" in done.stdout + done.stderr
    proxy.revisions["main"] = find_weights(DINOV2).read_bytes()
    light.run("set_up")
    assert [path.stat().st_size for path in Path("hub").rglob("*.safetensors")] == [DINOV2.size]
    assert mirror.requests == []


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
