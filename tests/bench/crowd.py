"""The proxy's memory, and a normal reader's wait, while thousands of connections misbehave."""

import argparse
import contextlib
import resource
import socket
import statistics
import time
from pathlib import Path

from bench.report import print_table, progress, verdict
from bench.usage import megabytes
from support.nginx import running_nginx
from support.program import Proxy, Wornpath

CONNECTIONS = 5000
TARGET_MEGABYTES = 512

# What each connection sends at first, and then once a second.
CROWDS = {
    "silent": (b"", b""),
    "idle after a request": (b"GET /page.html HTTP/1.1\r\nHost: a\r\n\r\n", b""),
    "dribbling a header": (b"GET /page.html HTTP/1.1\r\nX-Slow: ", b"x"),
    "dribbling a body": (b"POST /slow HTTP/1.1\r\nHost: a\r\nContent-Length: 100000\r\n\r\n", b"x"),
    "not reading a download": (b"GET /large.bin HTTP/1.1\r\nHost: a\r\n\r\n", b""),
}


def reader_milliseconds(proxy: Proxy) -> float:
    waits = []
    for _ in range(50):
        start = time.perf_counter()
        assert proxy.navigate("/page.html").panel is not None, "the reader was not served"
        waits.append((time.perf_counter() - start) * 1000)
    return statistics.median(waits)


def join(proxy: Proxy, opening: bytes) -> socket.socket:
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", proxy.port))
    connection.sendall(opening)
    return connection


def endure(proxy: Proxy, opening: bytes, dribble: bytes) -> float:
    with contextlib.ExitStack() as stack:
        crowd = [stack.enter_context(join(proxy, opening)) for _ in range(CONNECTIONS)]
        for _ in range(4):
            time.sleep(1)
            for connection in crowd:
                with contextlib.suppress(ConnectionError):  # the proxy may drop the slowest
                    connection.sendall(dribble)
        return reader_milliseconds(proxy)


def measure(folder: Path, options: argparse.Namespace) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    (folder / "page.html").write_text("<!doctype html><title>Page</title>")
    (folder / "large.bin").write_bytes(bytes(64 << 20))
    reads_whole_body = "rewrite ^ /page.html break; proxy_pass http://127.0.0.1:$server_port;"
    site = f'root "{folder}"; location /slow {{ {reads_whole_body} }}'
    rows = [["crowd", "peak memory, MB", "reader's wait, times alone", "target"]]
    for number, (name, (opening, dribble)) in enumerate(CROWDS.items()):
        progress(f"crowd: {name}")
        home = folder / str(number)
        home.mkdir()
        with running_nginx(home / "origin", site) as origin, Wornpath(home) as program:
            proxy = program.reverse(origin, {"crawl.enabled": "off", "server.drain": 0})
            alone = reader_milliseconds(proxy)
            crowded = endure(proxy, opening, dribble)
            peak = megabytes(proxy.pid, "VmHWM")
        target = verdict(f"under {TARGET_MEGABYTES}", peak < TARGET_MEGABYTES)
        rows.append([name, f"{peak:.0f}", f"{crowded / alone:.1f}", target])
    print_table(f"wornpath with {CONNECTIONS:,} connections of each kind", rows)
