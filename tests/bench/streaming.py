"""The growth of the proxy's memory while a huge body passes each way."""

import argparse
import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from bench.report import print_table, progress, verdict
from bench.usage import megabytes
from support.client import PANEL_MARK, navigation_headers
from support.origin import Handler, Origin, Request
from support.program import Proxy, Wornpath

MEGABYTE = 1 << 20
TARGET_MEGABYTES = 10


class Body:
    """Numbered blocks of text, so that a block lost, repeated or moved changes the checksum."""

    def __init__(self, blocks: int) -> None:
        self._blocks = blocks
        self._filler = os.urandom(MEGABYTE // 2).hex().encode()
        self.size = blocks * MEGABYTE
        self.checksum = checksum(self)

    def __iter__(self) -> Iterator[bytes]:
        for number in range(self._blocks):
            label = b"<!DOCTYPE html><html><p>%d " % number
            yield label + self._filler[len(label):]


def checksum(pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def stall() -> None:
    """The receiver stops for a while, and a proxy without back-pressure would fill its memory."""
    time.sleep(1)


def download(origin: Origin, proxy: Proxy, body: Body, content_type: str) -> None:
    origin.serve("/down", content_type=content_type, chunks=body)
    with proxy.stream("GET", "/down", navigation_headers("reader")) as response:
        stall()
        received = checksum(response.read(MEGABYTE) for _ in range(body.size // MEGABYTE))
        added = response.read()
    assert received == body.checksum, "the download was damaged"
    if content_type == "text/html":
        assert added.count(PANEL_MARK.encode()) == 1, "the page did not get one panel"
    else:
        assert not added, "the download grew"


def upload(origin: Origin, proxy: Proxy, body: Body) -> None:
    def answer_with_checksum(request: Request, handler: Handler) -> None:
        stall()
        handler.respond(checksum(handler.body_pieces()), content_type="text/plain")

    origin.handle("/up", answer_with_checksum, read_body=False)
    response = proxy.request("PUT", "/up", {"Content-Length": body.size}, body)
    assert response.text == body.checksum, f"the upload was damaged: {response.text}"


TRANSFERS: dict[str, Callable[[Origin, Proxy, Body], None]] = {
    "file, down": partial(download, content_type="application/octet-stream"),
    "HTML page, down": partial(download, content_type="text/html"),
    "file, up": upload,
}


def measure(folder: Path, options: argparse.Namespace) -> None:
    body = Body(options.megabytes)
    rows = [["transfer", "before, MB", "growth to the peak, MB", "target"]]
    for number, (name, transfer) in enumerate(TRANSFERS.items()):
        progress(f"streaming: {name}")
        home = folder / str(number)
        home.mkdir()
        with Origin() as origin, Wornpath(home) as program:
            proxy = program.reverse(origin)  # a new one, because a process's peak never falls
            before = megabytes(proxy.pid, "VmRSS")
            transfer(origin, proxy, body)
            growth = megabytes(proxy.pid, "VmHWM") - before
        target = verdict(f"under {TARGET_MEGABYTES}", growth < TARGET_MEGABYTES)
        rows.append([name, f"{before:.1f}", f"{growth:.1f}", target])
    print_table(f"Resident memory of wornpath while {options.megabytes:,} MB pass, checksummed", rows)
