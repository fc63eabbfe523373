"""The site under load: Python's manual, with the bytes of library/zlib.html at every library address.

So readers can walk from page to page, which works all the learning rules, while each answer is the same.
Under /live/ the same pages differ on every request.
"""

import contextlib
import gzip
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from support.manuals import PYTHON_MANUAL
from support.nginx import Nginx, running_nginx

ASSET = "/asset.js"
ASSET_BYTES = 1024
LIVE_MARK = b"<!-- request "


@dataclass(frozen=True)
class Site:
    origin: Nginx
    page: bytes
    paths: tuple[str, ...]  # the addresses that answer with `page`
    live_paths: tuple[str, ...]
    asset: bytes


@contextlib.contextmanager
def running_site(folder: Path) -> Iterator[Site]:
    files = folder / "site"
    library = files / "library"
    library.mkdir(parents=True)
    for entry in PYTHON_MANUAL.iterdir():
        if entry.name != library.name:
            (files / entry.name).symlink_to(entry)
    (files / "live").symlink_to(library)

    page = (PYTHON_MANUAL / "library/zlib.html").read_bytes()
    compressed = gzip.compress(page, 6)
    (library / "index.html").symlink_to(PYTHON_MANUAL / "library/index.html")
    names = sorted(file.name for file in PYTHON_MANUAL.glob("library/*.html") if file.name != "index.html")
    for name in names:
        (library / name).write_bytes(page)
        (library / f"{name}.gz").write_bytes(compressed)
    (files / "sitemap.xml").write_text("".join(f"http://HOST/live/{name}\n" for name in names))
    asset = (PYTHON_MANUAL / "_static/doctools.js").read_bytes()[:ASSET_BYTES]
    (files / ASSET[1:]).write_bytes(asset)

    # Without gzip_proxied, nginx compresses nothing for a request that has a Via header.
    directives = f"""root "{files}"; gzip_static on; gzip_proxied any; sendfile on; tcp_nopush on;
        location = /sitemap.xml {{ sub_filter HOST $http_host; sub_filter_once off; sub_filter_types *; }}
        location /live/ {{
            gzip_static off; gzip on; sendfile off;
            sub_filter "</title>" "</title>{LIVE_MARK.decode()}$request_id -->";
        }}"""
    with running_nginx(folder / "origin", directives) as origin:
        paths, live_paths = (tuple(f"/{part}/{name}" for name in names) for part in ["library", "live"])
        yield Site(origin, page, paths, live_paths, asset)
