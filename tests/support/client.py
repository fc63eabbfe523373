"""An HTTP client that sends only what it is told to, and can pass for a browser."""

import contextlib
import copy
import http.client
import json
import re
import socket
import zlib
from email.message import Message
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

TIMEOUT = 30
PANEL_MARK = 'id="wornpath"'
FRONT_PROXY_HEADERS = {"x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-user"}


def header_pairs(headers):
    """Headers may be given as a dict, or as pairs where a name repeats."""
    return list(headers.items() if hasattr(headers, "items") else headers)


def user_agent(reader):
    """A browser's User-Agent whose build number depends on the reader's name."""
    build, patch = divmod(zlib.crc32(str(reader).encode()), 1 << 16)
    return (
        "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
        f"Chrome/130.0.{build}.{patch} Safari/537.36"
    )


def source_address(headers):
    """Each named reader has a loopback address of their own. The usual reader and front proxies have none."""
    fields = {name.lower(): str(value) for name, value in headers}
    agent = fields.get("user-agent", "")
    version = re.search(r"Chrome/130\.0\.(\d+)\.(\d+) ", agent)
    if not version or agent == user_agent("reader") or fields.keys() & FRONT_PROXY_HEADERS:
        return "127.0.0.1"
    build, patch = map(int, version.groups())
    return f"127.{1 + build % 254}.{patch >> 8}.{patch & 255}"


def navigation_headers(reader, referrer=None):
    """What a browser sends when its reader opens a page."""
    headers = {
        "User-Agent": user_agent(reader),
        "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
        "Accept-Encoding": "gzip, deflate, br, zstd",
        "Accept-Language": "en-US,en;q=0.9",
        "Upgrade-Insecure-Requests": "1",
        "Sec-Fetch-Dest": "document",
        "Sec-Fetch-Mode": "navigate",
        "Sec-Fetch-Site": "same-origin" if referrer else "none",
        "Sec-Fetch-User": "?1",
    }
    return headers | {"Referer": referrer} if referrer else headers


class _FirstElementLinks(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.links = []
        self._tag = None
        self._depth = 0
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        if self._tag is None:
            self._tag, self._depth = tag, 1
        elif self._depth and tag == self._tag:
            self._depth += 1
        elif self._depth and tag == "a":
            self.links.append(dict(attributes).get("href"))

    def handle_endtag(self, tag):
        if self._depth and tag == self._tag:
            self._depth -= 1


class Response(NamedTuple):
    status: int
    headers: Message
    body: bytes  # as sent, perhaps compressed

    @property
    def content(self):
        """The body, gunzipped. It must be one whole member, since browsers drop a second."""
        if self.headers.get("Content-Encoding", "").lower() != "gzip":
            return self.body
        inflater = zlib.decompressobj(wbits=31)
        content = inflater.decompress(self.body)
        assert inflater.eof and not inflater.unused_data, "the body is not exactly one gzip member"
        return content

    @property
    def text(self):
        return self.content.decode(self.headers.get_content_charset() or "utf-8", errors="replace")

    def json(self):
        return json.loads(self.content)

    @property
    def panel(self):
        """The addresses that the panel links to, or None if there is no panel."""
        markup = self.content.decode("latin-1")
        mark = markup.rfind(PANEL_MARK)
        return None if mark < 0 else _FirstElementLinks(markup[markup.rfind("<", 0, mark):]).links


class Client:
    """Talks to a loopback port. `site` is the address that readers know it by, if that differs."""

    source = None

    def __init__(self, port, site=None):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.site = site or self.url

    def at(self, address):
        """The same client, with all its readers' requests coming from one address in 127.0.0.0/8."""
        client = copy.copy(self)
        client.source = address
        return client

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), TIMEOUT)

    def wrap(self, connection):
        """A client that speaks HTTPS makes its handshake here."""
        return connection

    def raw(self, data):
        """Sends bytes, and returns all that comes back until the server closes."""
        received = bytearray()
        with self.connect() as connection, contextlib.suppress(ConnectionResetError):
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # an early refusal
                connection.sendall(data)
            while piece := connection.recv(1 << 16):
                received += piece
        return bytes(received)

    @contextlib.contextmanager
    def stream(self, method, target, headers=(), body=None):
        """As request, but gives the unread http.client response. A body that is an iterable is chunked."""
        headers = header_pairs(headers)
        given = {name.lower() for name, _ in headers}
        body = body.encode() if isinstance(body, str) else body
        if "host" not in given:
            headers.insert(0, ("Host", urlsplit(self._base_of(target)).netloc))
        needs_framing = body is not None and not given & {"content-length", "transfer-encoding"}
        chunked = needs_framing and not isinstance(body, (bytes, bytearray))
        if needs_framing:
            headers.append(("Transfer-Encoding", "chunked") if chunked else ("Content-Length", len(body)))
        source = (self.source or source_address(headers), 0)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, TIMEOUT, source)
        with contextlib.closing(connection):
            connection.connect()
            connection.sock = self.wrap(connection.sock)
            connection.putrequest(method, target, skip_host=True, skip_accept_encoding=True)
            for name, value in headers:
                connection.putheader(name, value)
            connection.endheaders(body, encode_chunked=chunked)
            with connection.getresponse() as response:
                yield response

    def request(self, method, target, headers=(), body=None):
        """One request on a new connection, with no header added but Host and the body's framing."""
        with self.stream(method, target, headers, body) as response:
            return Response(response.status, response.headers, response.read())

    def navigate(self, target, reader="reader", referrer=None, headers=()):
        """Opens a page as a browser does. `headers` replace the browser's; a value of None removes one."""
        usual = navigation_headers(reader, referrer and urljoin(self._base_of(target), referrer))
        headers = header_pairs(headers)
        replaced = {name.lower() for name, _ in headers}
        kept = [(name, value) for name, value in usual.items() if name.lower() not in replaced]
        return self.request("GET", target, kept + [header for header in headers if header[1] is not None])

    def walk(self, targets, reader="reader"):
        """Opens each page from the one before, and returns the responses."""
        targets = list(targets)
        return [self.navigate(to, reader, referrer) for referrer, to in zip([None, *targets], targets)]

    def _base_of(self, target):
        return target if target.lower().startswith(("http://", "https://")) else self.site
