"""WebSockets and CONNECT tunnels."""

import random
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.wire import (
    Route, answer_raw, read_answer, read_exactly, read_to_end, read_until, send_until_stalled,
)

UPGRADE = ["Connection: keep-alive, Upgrade", "Upgrade: websocket", "Sec-WebSocket-Key: a2V5"]
SWITCHED = (b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Accept: cHJvb2Y=\r\nSet-Cookie: a=1\r\n\r\n")
FLOOD = 128 << 20


def greet_and_echo(request, handler):
    handler.wfile.write(SWITCHED + b"hello")
    while piece := handler.rfile.read1():
        handler.wfile.write(piece)
    handler.close_connection = True


def assert_echoes(connection):
    data = random.Random(3).randbytes(4 << 20)
    with ThreadPoolExecutor(1) as sender:
        sender.submit(connection.sendall, data)
        is_same = read_exactly(connection, len(data)) == data
    assert is_same


def connect_head(port):
    return f"CONNECT 127.0.0.1:{port} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode()


def open_tunnel(connection, port):
    connection.sendall(connect_head(port))
    assert read_until(connection, b"\r\n\r\n") == b"HTTP/1.1 200 Connection established\r\n\r\n"


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        yield server


@pytest.fixture
def tunnel(wornpath, listener):
    """Both ends of a CONNECT tunnel."""
    port = listener.getsockname()[1]
    with wornpath.forward({"forward.connect_ports": port}).connect() as near:
        open_tunnel(near, port)
        with listener.accept()[0] as far:
            far.settimeout(30)
            yield near, far


@pytest.mark.parametrize("tls", [False, True], ids=["ws", "wss"])
def test_websocket_is_relayed_both_ways_with_early_frames(mode, wornpath, make_origin, tls):
    origin = make_origin(tls=tls)
    origin.handle("/socket", greet_and_echo)
    route = Route.start(mode, wornpath, origin, {"origin.ca_file": origin.ca_file or ""})
    with route.send(route.head("GET", "/socket?a=%2F", *UPGRADE) + b"early") as connection:
        answer = read_answer(connection)
        assert answer.status == 101
        names = ["Connection", "Upgrade", "Sec-WebSocket-Accept", "Set-Cookie"]
        assert [answer.headers.get_all(name) for name in names] == [
            ["Upgrade"], ["websocket"], ["cHJvb2Y="], ["a=1"]]
        assert read_exactly(connection, 10) == b"helloearly"
        assert route.request("GET", "/other").status == 404
        assert_echoes(connection)
    seen = origin.requests[0]
    assert (seen.target, seen.headers["Sec-WebSocket-Key"]) == ("/socket?a=%2F", "a2V5")
    assert (seen.headers.get_all("Connection"), seen.headers["Upgrade"]) == (["Upgrade"], "websocket")


def test_a_wss_origin_that_reads_late_gets_every_byte(wornpath, make_origin):
    origin, go_on = make_origin(tls=True), threading.Event()

    def count_late(request, handler):
        handler.wfile.write(SWITCHED)
        go_on.wait(60)
        handler.wfile.write(b"%d" % (len(handler.rfile.readline()) - 1))
        handler.close_connection = True

    origin.handle("/socket", count_late)
    route = Route.start("reverse", wornpath, origin, {"origin.ca_file": origin.ca_file})
    with route.send(route.head("GET", "/socket", *UPGRADE)) as connection:
        assert read_answer(connection).status == 101
        sent = send_until_stalled(connection, FLOOD)
        go_on.set()
        connection.sendall(b"\n")
        assert int(read_to_end(connection)) == sent < FLOOD


def test_websocket_ends_when_either_side_closes(route, origin):
    ended = threading.Event()
    origin.handle("/stays", lambda request, handler: (greet_and_echo(request, handler), ended.set()))
    answer_raw(origin, "/leaves", SWITCHED + b"bye")
    with route.send(route.head("GET", "/leaves", *UPGRADE)) as connection:
        assert read_to_end(connection).endswith(b"\r\n\r\nbye")
    with route.send(route.head("GET", "/stays", *UPGRADE)) as connection:
        read_until(connection, b"hello")
    assert ended.wait(30)


def test_refused_websocket_is_an_ordinary_answer(route, origin):
    origin.serve("/socket", status=403, chunks=["not ", "for you"], headers={"X-Why": "closed"})
    with route.send(route.head("GET", "/socket", *UPGRADE) + route.head("GET", "/next")) as connection:
        answer = read_answer(connection)
        assert (answer.status, answer.headers["X-Why"], answer.body) == (403, "closed", b"not for you")
        assert read_answer(connection).status == 404


def test_failed_handshake_gives_502_or_504(mode, wornpath, origin):
    answer_raw(origin, "/cut", b"HTTP/1.1 101 Swi")
    answer_raw(origin, "/noise", b"hello\r\n\r\n")
    answer_raw(origin, "/other", SWITCHED.replace(b"websocket", b"h2c"))
    answer_raw(origin, "/silent", b"", close=False)
    route = Route.start(mode, wornpath, origin, {"origin.timeout": "2s"})
    for path, status in [("/cut", 502), ("/noise", 502), ("/other", 502), ("/silent", 504)]:
        with route.send(route.head("GET", path, *UPGRADE)) as connection:
            assert read_answer(connection).status == status, path


def test_websocket_to_a_bad_certificate_is_refused(mode, wornpath, make_origin):
    origin = make_origin(tls=True)
    route = Route.start(mode, wornpath, origin)
    with route.send(route.head("GET", "/", *UPGRADE)) as connection:
        assert read_answer(connection).status == 502
    assert origin.requests == []


def test_tunnel_carries_the_sites_own_tls_even_on_a_used_connection(wornpath, make_origin):
    secure, plain = make_origin(tls=True), make_origin()
    page = secure.page("/", "Secure")
    route = Route.start("forward", wornpath, plain, {"forward.connect_ports": secure.port})
    with route.send(route.head("GET", "/")) as connection:
        assert read_answer(connection).status == 404
        open_tunnel(connection, secure.port)
        context = ssl.create_default_context(cafile=secure.ca_file)
        with context.wrap_socket(connection, server_hostname="127.0.0.1") as inside:
            inside.sendall(b"GET / HTTP/1.1\r\nHost: site\r\n\r\n")
            assert read_answer(inside).body == page


def test_tunnel_passes_on_a_half_close(tunnel):
    near, far = tunnel
    far.sendall(b"first")
    assert read_exactly(near, 5) == b"first"
    near.sendall(b"question")
    near.shutdown(socket.SHUT_WR)
    assert read_to_end(far) == b"question"
    far.sendall(b"answer")
    far.close()
    assert read_to_end(near) == b"answer"


def test_tunnel_has_back_pressure_both_ways(tunnel):
    sent = [send_until_stalled(sender, FLOOD) for sender in tunnel]
    for receiver, length in zip(reversed(tunnel), sent):
        assert length < FLOOD // 2
        assert read_exactly(receiver, length).count(0) == length


def test_connect_is_refused_with_its_cause(wornpath, origin, closed_port):
    proxy = wornpath.forward({"forward.connect_ports": closed_port})
    for head, status, cause in [
        (connect_head(closed_port), 502, b"connect"),
        (connect_head(origin.port), 403, b"forward.connect_ports"),
        (b"CONNECT 127.0.0.1 HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", 400, b"HOST:PORT"),
    ]:
        with proxy.connect() as connection:
            connection.sendall(head)
            answer = read_answer(connection)
            assert answer.status == status and cause in answer.body


def test_reverse_proxy_opens_no_tunnel(wornpath, origin):
    assert wornpath.reverse(origin).raw(connect_head(origin.port)).startswith(b"HTTP/1.1 501 ")
