"""Outputs get passed on, so they name files and never their folders or tokens."""

import subprocess
import sys
from pathlib import Path

import danqing
import pytest
from danqing.processing.framework.provenance import bare_name, without_places

SERVER = """
import http.server, pathlib, re, sys
data = pathlib.Path(sys.argv[1]).read_bytes()
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if "/photo.tif?" not in self.path:
            return self.send_error(404)
        asked = re.findall(r"\\d+", self.headers.get("Range", ""))
        start, end = map(int, asked or (0, len(data)))
        part = data[start : end + 1]
        self.send_response(206 if asked else 200)
        self.send_header("Content-Range", f"bytes {start}-{start + len(part) - 1}/{len(data)}")
        self.send_header("Content-Length", len(part))
        self.end_headers()
        self.wfile.write(part if self.command == "GET" else b"")
    do_HEAD = do_GET
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("https://example.org/a/wall.tif?token=ab/cd.ef", "wall.tif"),
        ("/vsicurl/https://me:word@example.org/wall.tif;session=1#x", "wall.tif"),
        ("/vsicurl?header.Key=word&url=https%3A%2F%2Fexample.org%2Fwall.tif", "-"),
        ("https://me:word@example.org", "-"),
        ("PG:dbname=site password=ab/cd.ef", "-"),
        ('NETCDF:"C:\\site\\wall.nc":reflectance', "wall.nc"),
        ("/site/wall.gpkg|layername=red|subset=path LIKE '/site/%'", "wall.gpkg|layername=red"),
    ],
)
def test_bare_names(source, name):
    assert bare_name(source) == name


def test_messages_lose_their_folders_and_nothing_else():
    (folder := Path("my site").absolute()).mkdir()
    text = f"{folder / 'a.vrt'} lacks {folder / 'b.tif'}, /mnt/share/c.tif and https://a.org/d.tif?key=1: K/S is 1/2."
    assert without_places(text, [folder / "a.vrt"]) == "a.vrt lacks b.tif, c.tif and d.tif: K/S is 1/2."


def test_no_output_carries_the_token_of_an_address(small, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    endings = {"output": "tif", "polygons": "geojson", "dxf": "dxf", "report": "html", "model": "danqing"}
    command = [sys.executable, "-c", SERVER, small.photo]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            address = f"http://127.0.0.1:{int(server.stdout.readline())}/private/photo.tif?token=SECRET"
            results = small.segment(input=address, **{name: f"out.{ending}" for name, ending in endings.items()})
            danqing.denoise(input=address, output="copy.tif")
        finally:
            server.kill()
    assert results["classes"] == small.results["classes"] and "photo.tif" in Path("out.html").read_text("utf-8")
    for path in Path().iterdir():
        assert not any(word in path.read_bytes() for word in (b"SECRET", b"127.0.0.1", b"private")), path
