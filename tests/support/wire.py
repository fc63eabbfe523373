"""Raw HTTP on sockets, for the tests that care about bytes and connections."""

import http.client
import io
import select
from typing import NamedTuple

from support.client import Response

QUIET = {"crawl.enabled": "off", "server.threads": 1}


class Route(NamedTuple):
    """A proxy and the way to one origin through it, so that a test reads the same in both modes."""

    proxy: object
    prefix: str  # what stands before a path in a request's target
    host: str

    @classmethod
    def start(cls, mode, wornpath, origin, settings=None):
        """One loop and no crawler, so that the origin sees the test's requests alone, from one pool."""
        settings = QUIET | (settings or {})
        if mode == "reverse":
            proxy = wornpath.reverse(origin, settings)
            return cls(proxy, "", f"127.0.0.1:{proxy.port}")
        url = getattr(origin, "url", origin)
        return cls(wornpath.forward(settings), url, url.partition("://")[2])

    def request(self, method, path, headers=(), body=None):
        return self.proxy.request(method, self.prefix + path, headers, body)

    def navigate(self, path, **options):
        return self.proxy.navigate(self.prefix + path, **options)

    def head(self, method, path, *fields, version="1.1"):
        """The bytes of a request's head."""
        lines = [f"{method} {self.prefix}{path} HTTP/{version}", f"Host: {self.host}", *fields, "", ""]
        return "\r\n".join(lines).encode("latin-1")

    def send(self, data):
        """Opens a connection and sends on it."""
        connection = self.proxy.connect()
        connection.sendall(data)
        return connection


class _Unbuffered:
    """Keeps http.client from reading past the answer that it was asked for."""

    def __init__(self, connection):
        self._connection = connection

    def makefile(self, mode):
        return io.BufferedReader(self._connection.makefile(mode, buffering=0), buffer_size=1)


def begin_answer(connection, method="GET"):
    """Reads the next answer's head, and gives the http.client response."""
    answer = http.client.HTTPResponse(_Unbuffered(connection), method=method)
    answer.begin()
    return answer


def read_answer(connection, method="GET"):
    with begin_answer(connection, method) as answer:
        return Response(answer.status, answer.headers, answer.read())


def read_until(connection, end):
    received = b""
    while not received.endswith(end):
        byte = connection.recv(1)
        assert byte, f"the connection closed after {received!r}"
        received += byte
    return received


def read_exactly(connection, length):
    received = bytearray()
    while len(received) < length:
        piece = connection.recv(min(length - len(received), 1 << 20))
        assert piece, f"the connection closed after {len(received)} of {length} bytes"
        received += piece
    return bytes(received)


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def send_until_stalled(connection, most):
    """Sends zeros until the peer takes no more, or `most` have gone, and returns how many."""
    sent, timeout = 0, connection.gettimeout()
    connection.setblocking(False)
    while sent < most and select.select([], [connection], [], 1)[1]:
        sent += connection.send(bytes(min(1 << 16, most - sent)))
    connection.settimeout(timeout)
    return sent


def answer_raw(origin, path, data, close=True):
    """Has the origin answer with exactly these bytes."""

    def answer(request, handler):
        handler.wfile.write(data)
        handler.close_connection = close

    origin.handle(path, answer)
