"""The site under load: Python's manual, with the bytes of library/zlib.html at every library address.

So readers can walk from page to page, which works all the learning rules, while each answer is the same.
"""

import gzip
from dataclasses import dataclass
from pathlib import Path

from support.manuals import PYTHON_MANUAL


@dataclass(frozen=True)
class Site:
    folder: Path
    page: bytes
    paths: list[str]  # the addresses that answer with `page`


def build_site(folder: Path) -> Site:
    library = folder / "library"
    library.mkdir(parents=True)
    for entry in PYTHON_MANUAL.iterdir():
        if entry.name != library.name:
            (folder / entry.name).symlink_to(entry)

    page = (PYTHON_MANUAL / "library/zlib.html").read_bytes()
    compressed = gzip.compress(page, 6)
    (library / "index.html").symlink_to(PYTHON_MANUAL / "library/index.html")
    names = sorted(file.name for file in PYTHON_MANUAL.glob("library/*.html") if file.name != "index.html")
    for name in names:
        (library / name).write_bytes(page)
        (library / f"{name}.gz").write_bytes(compressed)
    return Site(folder, page, [f"/library/{name}" for name in names])
