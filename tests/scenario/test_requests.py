"""What the origin gets of a request, and which requests it never gets."""

import queue
import random
import threading

import pytest

from support.wire import QUIET, read_answer, read_until

METHODS = ["GET", "POST", "PUT", "DELETE", "PATCH", "OPTIONS", "PROPFIND", "M-SEARCH", "get"]
TARGETS = [
    "/a%2Fb", "/a%2fb", "//a//b", "/a/../b", "/./a/.", "/..", "/a;b=c", "/a+b?c+d", "/a?", "/a?x=1&x=1&&x",
    "/a??b", "/%00", "/%zz%", "/a?utm_source=x", "/index.html", "/{a}|[b]^`\\", "/a?u=http://b/c", "/caf\xe9",
]
ADDED = {"reverse": ["Via", "X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Host"], "forward": ["Via"]}
AMBIGUOUS_FIELDS = [
    "Content-Length: 3\r\nContent-Length: 4",
    "Content-Length: 3, 4",
    "Content-Length: +3",
    "Content-Length: -1",
    "Content-Length: 0x3",
    "Content-Length:",
    "Content-Length: 3\r\nTransfer-Encoding: chunked",
    "Transfer-Encoding: chunked\r\nContent-Length: 0",
    "Transfer-Encoding: gzip, chunked",
    "Transfer-Encoding: identity",
    "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked",
    "Content-Length : 3",
    "X-A\t: b",
    "Content-: 3\r\n Length",
    "X-A: one\r\n two",
    "X-A: one\rX-B: two",
    "X-A: one\x00two",
    "X-A: one\nX-B: two",
    ": nameless",
    "no colon",
    "Host: second",
]


def test_every_method_arrives_with_its_body(route, origin):
    origin.serve("/echo", "done", content_type="text/plain")
    large = random.Random(1).randbytes(300_000)
    for method in METHODS:
        for body in [None, b"", b"a=1&b=\x00\xff", large]:
            assert route.request(method, "/echo", body=body).body == b"done"
            seen = origin.requests[-1]
            assert (seen.method, seen.body) == (method, body or b"")
            assert seen.headers["Content-Length"] == (None if body is None else str(len(body)))
            assert not {"Transfer-Encoding", "Content-Type", "Expect", "Accept"} & set(seen.headers)
        route.request(method, "/echo", body=iter([b"a", large, b"z"]))
        assert origin.requests[-1].body == b"a" + large + b"z"
    assert len({request.connection for request in origin.requests}) == 1


def test_target_arrives_byte_for_byte(route, origin):
    for target in TARGETS:
        route.proxy.raw(route.head("GET", target, "Connection: close"))
    assert [request.target for request in origin.requests] == TARGETS


def test_options_for_the_whole_server(route, origin):
    route.proxy.raw(route.head("OPTIONS", "" if route.prefix else "*", "Connection: close"))
    assert [request.target for request in origin.requests] == ["*"]


def test_fields_arrive_in_order_with_only_via_and_forwarding_added(mode, route, origin):
    fields = [
        ("x-lower", "a"), ("X-Twice", "1"), ("X-Empty", ""), ("X-Twice", "2"), ("Cookie", 'a="b c"; d'),
        ("Authorization", "Basic YTpi"), ("X-Latin", "caf\xe9"), ("Accept", ""), ("Expect", "a-miracle"),
        ("X-Long", "x" * 20_000),
    ]
    route.request("POST", "/", fields)
    seen = origin.requests[0].headers.items()
    assert seen[:len(fields) + 1] == [("Host", route.host), *fields]
    assert [name for name, _ in seen[len(fields) + 1:]] == ADDED[mode]
    assert dict(seen)["Via"] == "1.1 wornpath"


def test_hop_by_hop_fields_pass_in_neither_direction(route, origin):
    shared = [
        ("Connection", "x-named"), ("Connection", "keep-alive, X-Other"), ("X-Named", "1"), ("X-Other", "1"),
        ("Keep-Alive", "timeout=5"), ("Proxy-Connection", "keep-alive"), ("Upgrade", "h2c"), ("Trailer", "X"),
    ]
    asked = [*shared, ("TE", "trailers"), ("Proxy-Authorization", "Basic YTpi")]
    answered = [*shared, ("Proxy-Authenticate", "Basic")]
    origin.serve("/", "ok", headers=answered, content_type="text/plain")
    response = route.request("GET", "/", asked)
    assert response.body == b"ok"
    assert [name for name, _ in asked if name in origin.requests[0].headers] == []
    assert [name for name, _ in answered if name in response.headers] == []


def test_forwarding_fields_are_believed_only_from_a_trusted_proxy(wornpath, origin):
    claims = {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https", "X_Real_IP": "192.0.2.1"}
    wornpath.reverse(origin, QUIET).request("GET", "/", claims)
    wornpath.proxies[0].stop()
    wornpath.reverse(origin, QUIET | {"server.trusted_proxies": "127.0.0.1"}).request("GET", "/", claims)
    stranger, trusted = ([request.headers.get_all(name) for name in claims] for request in origin.requests)
    assert stranger == [["127.0.0.1"], ["http"], None]
    assert trusted == [["192.0.2.1, 127.0.0.1"], ["https"], ["192.0.2.1"]]


def test_ambiguous_request_is_refused_and_ends_its_connection(route, origin):
    following = b"0\r\n\r\n" + route.head("GET", "/following")
    heads = [route.head("POST", "/", fields) for fields in AMBIGUOUS_FIELDS] + [
        route.head("POST", "/", "Transfer-Encoding: chunked", version="1.0"),
        route.head("GET", "/a b"),
        route.head("GET", "/a\x01"),
        route.head("G(T", "/"),
        f"GET {route.prefix}/ HTTP/1.1\r\n\r\n".encode(),
        f"GET {route.prefix}/ HTTP/1.1\r\nHost: a/b\r\n\r\n".encode(),
        f"GET http://name:secret@{route.host}/ HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n".encode(),
    ]
    for head in heads:
        assert route.proxy.raw(head + following).startswith(b"HTTP/1.1 400 "), head
    assert origin.requests == []


def test_more_parameters_than_fit_are_refused_and_leave_nothing_behind(route, origin):
    """A sanitizer's build reports a leak when the proxy stops."""
    answer = route.proxy.raw(route.head("GET", "/?" + "a=1&" * 3000, "Connection: close"))
    assert answer == b"" or answer.startswith(b"HTTP/1.1 431 ")
    assert route.request("GET", "/?" + "a=1&" * 400).status == 404
    assert len(origin.requests) == 1


def test_head_may_come_a_byte_at_a_time_or_with_bare_line_feeds(route, origin):
    origin.serve("/", "ok", content_type="text/plain")
    head = route.head("GET", "/?a=%20", "X-Empty:", "X-Spaced:   a  ")
    with route.proxy.connect() as connection:
        for variant in [head, head.replace(b"\r\n", b"\n"), b"\r\n" + head]:
            for byte in variant:
                connection.sendall(bytes([byte]))
            assert read_answer(connection).body == b"ok"


@pytest.mark.parametrize("ending", [b"zz\r\n", b"3\r\nabcdef\r\n0\r\n\r\n", b""])
def test_broken_upload_never_looks_whole_to_the_origin(route, origin, ending):
    outcomes, began = queue.Queue(), threading.Event()

    def read(request, handler):
        began.set()
        try:
            outcomes.put(b"".join(handler.body_pieces()))
        except ConnectionError:
            outcomes.put("cut")
            raise

    origin.handle("/", read, read_body=False)
    with route.send(route.head("POST", "/", "Transfer-Encoding: chunked") + b"2\r\nab\r\n") as connection:
        assert began.wait(30)
        connection.sendall(ending)
    assert outcomes.get(timeout=30) == "cut"


def test_chunk_extensions_and_trailers_are_dropped(route, origin):
    body = b"2;note=1\r\nab\r\n0\r\nX-Late: 1\r\n\r\n"
    with route.send(route.head("POST", "/", "Transfer-Encoding: chunked") + body) as connection:
        assert read_answer(connection).status == 404
    assert origin.requests[0].body == b"ab"
    assert "X-Late" not in origin.requests[0].headers


def test_client_that_expects_100_continue_gets_it(route, origin):
    origin.serve("/", "ok", content_type="text/plain")
    with route.send(route.head("PUT", "/", "Content-Length: 2", "Expect: 100-continue")) as connection:
        assert read_until(connection, b"\r\n\r\n").startswith(b"HTTP/1.1 100 ")
        connection.sendall(b"ab")
        assert read_answer(connection).body == b"ok"
    assert origin.requests[0].body == b"ab"
    assert "Expect" not in origin.requests[0].headers


def test_max_forwards_counts_down_and_ends(route, origin):
    assert route.request("OPTIONS", "/", {"Max-Forwards": "0"}).status == 200
    route.request("TRACE", "/", {"Max-Forwards": "3"})
    route.request("GET", "/", {"Max-Forwards": "0"})
    assert [request.headers["Max-Forwards"] for request in origin.requests] == ["2", "0"]


def test_proxy_that_is_its_own_origin_reports_a_loop(wornpath):
    port = wornpath.free_port()
    response = wornpath.reverse(f"http://127.0.0.1:{port}", QUIET, port=port).request("GET", "/")
    assert response.status == 508
    assert "--origin" in response.text
