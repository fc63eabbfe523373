"""Errors and memory while thousands of simulated readers wait for a slow HTTPS origin."""

import argparse
import asyncio
import contextlib
import multiprocessing
import resource
import socket
import ssl
import time
from pathlib import Path

from bench.report import print_table, progress, spread, verdict
from bench.usage import cpu_seconds, megabytes
from support.certificates import Authority, Certificate
from support.client import navigation_headers
from support.program import Wornpath

READERS = 2000
PAGES_EACH = 3
DELAY_SECONDS = 2
PATIENCE_SECONDS = 60
TARGET_MEGABYTES = 500
SYSTEMS_AUTHORITIES = Path("/etc/ssl/certs/ca-certificates.crt")
PAGE = Path("/usr/share/doc/python3.11/html/library/zlib.html")


async def answer_slowly(listener: socket.socket, certificate: Certificate) -> None:
    page = PAGE.read_bytes()
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(page)

    async def answer(incoming: asyncio.StreamReader, outgoing: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, EOFError), contextlib.closing(outgoing):
            while await incoming.readuntil(b"\r\n\r\n"):
                await asyncio.sleep(DELAY_SECONDS)
                outgoing.write(head + page)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.file, certificate.key_file)
    server = await asyncio.start_server(answer, sock=listener, ssl=context, backlog=2 * READERS)
    await server.serve_forever()


@contextlib.contextmanager
def slow_origin(certificate: Certificate):
    """Gives its URL. It has a process of its own, so that the readers do not hold it up."""
    with socket.create_server(("127.0.0.1", 0), backlog=2 * READERS) as listener:
        process = multiprocessing.Process(target=lambda: asyncio.run(answer_slowly(listener, certificate)))
        process.start()
        try:
            yield f"https://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.terminate()
            process.join()


async def read_pages(port: int, reader: int, page: bytes, waits: list[float]) -> None:
    """Notes a wait for each page that comes whole and with its panel, and gives up at any other answer."""
    fields = {"Host": f"127.0.0.1:{port}", **navigation_headers(reader)}
    request = "\r\n".join([f"GET /{reader % 100} HTTP/1.1", *map(": ".join, fields.items()), "", ""])
    with contextlib.suppress(OSError, EOFError):  # a timeout is an OSError
        async with asyncio.timeout(PATIENCE_SECONDS):
            incoming, outgoing = await asyncio.open_connection("127.0.0.1", port)
            with contextlib.closing(outgoing):
                for _ in range(PAGES_EACH):
                    start = time.perf_counter()
                    outgoing.write(request.encode())
                    head = await incoming.readuntil(b"\r\n\r\n")
                    length = head.partition(b"Content-Length: ")[2].partition(b"\r")[0]
                    body = await incoming.readexactly(int(length or 0))
                    if not body.startswith(page) or b'id="wornpath"' not in body[len(page):]:
                        return
                    waits.append(time.perf_counter() - start)


async def read_all_at_once(port: int) -> list[float]:
    page, waits = PAGE.read_bytes(), []
    await asyncio.gather(*(read_pages(port, reader, page, waits) for reader in range(READERS)))
    return waits


def one_round(home: Path, certificate: Certificate, ca_file: Path) -> tuple[int, float, float, float]:
    home.mkdir()
    with slow_origin(certificate) as origin, Wornpath(home) as program:
        proxy = program.reverse(origin, {"crawl.enabled": "off", "origin.ca_file": ca_file})
        waits = asyncio.run(read_all_at_once(proxy.port))
        errors = READERS * PAGES_EACH - len(waits)
        if errors:
            progress(proxy.log())
        return errors, megabytes(proxy.pid, "VmHWM"), max(waits, default=0), cpu_seconds(proxy.pid)


def measure(folder: Path, options: argparse.Namespace) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    certificate = Authority(folder).issue(["127.0.0.1"])
    bundle = folder / "bundle.pem"
    bundle.write_text(SYSTEMS_AUTHORITIES.read_text() + certificate.ca_file.read_text())
    results = {bundle: [], certificate.ca_file: []}
    for number in range(options.rounds):
        for ca_file, rounds in results.items():
            progress(f"https: round {number + 1}, {ca_file.name}")
            rounds.append(one_round(folder / f"{ca_file.stem}-{number}", certificate, ca_file))
    rows = [["authorities", "errors in all", "peak memory, MB", "longest wait, s", "CPU, s", "target"]]
    for ca_file, rounds in results.items():
        errors, peaks, waits, cpu = zip(*rounds)
        is_met = not any(errors) and max(peaks) < TARGET_MEGABYTES
        rows.append([
            str(ca_file.read_text().count("BEGIN CERTIFICATE")), str(sum(errors)), spread(peaks, 0),
            spread(waits, 1), spread(cpu, 1), verdict(f"no error, under {TARGET_MEGABYTES}", is_met),
        ])
    print_table(f"{READERS:,} readers of {PAGES_EACH} pages, each taking {DELAY_SECONDS} s over HTTPS", rows)
