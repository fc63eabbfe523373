"""Each piece passes as it comes, and a side that stops taking makes the other stop giving."""

import queue
import random
import socket
import threading
import zlib

import pytest

from support.wire import Route, begin_answer, read_answer, read_exactly, read_to_end, send_until_stalled

# Several times what the kernel's socket buffers can hold.
FLOOD = 128 << 20
WAIT = 30


@pytest.mark.parametrize("content_type, coding", [
    ("text/event-stream", "identity"), ("text/html", "identity"), ("text/html", "gzip"),
])
def test_each_piece_arrives_before_the_next_is_sent(route, origin, content_type, coding):
    pieces, is_gzip = queue.Queue(), coding == "gzip"
    deflater, inflater = zlib.compressobj(wbits=31), zlib.decompressobj(wbits=31)
    origin.serve("/", content_type=content_type, headers={"Content-Encoding": coding},
                 chunks=iter(lambda: pieces.get(timeout=WAIT), None))
    texts = [b"<!doctype html>", b"data: 1\n\n", b"x", b"data: 2\n\n"]

    def give(text):
        pieces.put(deflater.compress(text) + deflater.flush(zlib.Z_SYNC_FLUSH) if is_gzip else text)

    def decode(data):
        return inflater.decompress(data) if is_gzip else data

    give(texts[0])
    with route.proxy.stream("GET", route.prefix + "/") as answer:
        for text, following in zip(texts, [*texts[1:], b""]):
            received = b""
            while len(received) < len(text):
                received += decode(answer.read1() or pytest.fail("the answer ended early"))
            assert received == text
            give(following)
        pieces.put(deflater.flush() if is_gzip else b"")
        pieces.put(None)
        assert (b'id="wornpath"' in decode(answer.read())) == (content_type == "text/html")


def test_head_of_an_event_stream_arrives_before_any_event(route, origin):
    pieces = queue.Queue()
    origin.serve("/", content_type="text/event-stream", chunks=iter(lambda: pieces.get(timeout=WAIT), None))
    with route.proxy.stream("GET", route.prefix + "/") as answer:
        pieces.put(None)
        assert (answer.status, answer.read()) == (200, b"")


def test_each_piece_of_an_upload_arrives_before_the_next_is_sent(route, origin):
    pieces = queue.Queue()

    def read(request, handler):
        for piece in handler.body_pieces():
            pieces.put(piece)
        handler.respond(status=204)

    origin.handle("/", read, read_body=False)
    for framing, form, end in [("Content-Length: 3", b"%c", b""),
                               ("Transfer-Encoding: chunked", b"1\r\n%c\r\n", b"0\r\n\r\n")]:
        with route.send(route.head("PUT", "/", framing)) as connection:
            for byte in b"abc":
                connection.sendall(form % byte)
                assert pieces.get(timeout=WAIT) == bytes([byte])
            connection.sendall(end)
            assert read_answer(connection).status == 204


@pytest.mark.parametrize("content_type", ["application/octet-stream", "text/html"])
def test_reader_who_stops_reading_stalls_the_origin(wornpath, origin, content_type):
    stalled_at = queue.Queue()

    def flood(request, handler):
        handler.respond("<html>", content_type=content_type, headers={"Content-Length": 6 + FLOOD})
        sent = send_until_stalled(handler.connection, FLOOD)
        stalled_at.put(sent)
        handler.wfile.write(bytes(FLOOD - sent))

    origin.handle("/", flood)
    route = Route.start("reverse", wornpath, origin)
    with route.proxy.stream("GET", "/") as answer:
        assert stalled_at.get(timeout=WAIT) < FLOOD // 2
        assert route.request("GET", "/other").status == 404
        assert answer.read(6 + FLOOD).count(0) == FLOOD
        assert (b'id="wornpath"' in answer.read()) == (content_type == "text/html")


def test_origin_that_stops_reading_stalls_the_sender(wornpath, origin):
    released = threading.Event()

    def read_late(request, handler):
        released.wait(WAIT)
        handler.respond(str(sum(map(len, handler.body_pieces()))), content_type="text/plain")

    origin.handle("/", read_late, read_body=False)
    route = Route.start("reverse", wornpath, origin)
    with route.send(route.head("PUT", "/", f"Content-Length: {FLOOD}")) as connection:
        sent = send_until_stalled(connection, FLOOD)
        assert sent < FLOOD // 2
        released.set()
        connection.sendall(bytes(FLOOD - sent))
        assert read_answer(connection).text == str(FLOOD)


def test_large_bodies_keep_their_bytes_both_ways(route, origin):
    data = random.Random(2).randbytes(8 << 20)
    pieces = [data[start:start + 70_001] for start in range(0, len(data), 70_001)]
    origin.serve("/", chunks=pieces, content_type="application/zip")
    response = route.request("POST", "/", body=iter(pieces))
    assert zlib.crc32(response.body) == zlib.crc32(origin.requests[0].body) == zlib.crc32(data)


@pytest.mark.parametrize("status", [200, 413])
@pytest.mark.parametrize("framing", [
    b"Content-Length: 4\r\nConnection: close\r\n\r\n|full",
    b"Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n|4\r\nfull\r\n0\r\n\r\n",
    b"Transfer-Encoding: chunked\r\n\r\n|4\r\nfull\r\n0\r\n\r\n",
], ids=["sized", "chunked and closing", "chunked"])
def test_answer_that_begins_during_the_upload_arrives_whole(wornpath, origin, status, framing):
    head, body = framing.split(b"|")
    answered, reader_has_head = threading.Event(), threading.Event()

    def answer_early(request, handler):
        handler.wfile.write(b"HTTP/1.1 %d Early\r\n%b" % (status, head))
        answered.set()
        if status == 200:
            assert sum(map(len, handler.body_pieces())) == FLOOD // 4
        reader_has_head.wait(WAIT)
        handler.wfile.write(body)
        read_to_end(handler.connection)
        handler.close_connection = True

    origin.handle("/", answer_early, read_body=False)
    route = Route.start("reverse", wornpath, origin)
    with route.send(route.head("POST", "/", f"Content-Length: {FLOOD // 4}")) as connection:
        assert answered.wait(WAIT)
        connection.sendall(bytes(FLOOD // 4))
        with begin_answer(connection) as answer:
            reader_has_head.set()
            assert (answer.status, answer.read()) == (status, b"full")


def test_refusal_from_an_origin_that_hangs_up_on_an_upload_arrives(route, origin):
    hung_up = threading.Event()

    def refuse(request, handler):
        handler.respond("too large", status=413, content_type="text/plain", headers={"Connection": "close"})
        handler.connection.shutdown(socket.SHUT_RDWR)
        hung_up.set()

    origin.handle("/", refuse, read_body=False)
    with route.send(route.head("POST", "/", f"Content-Length: {4 << 20}")) as connection:
        assert hung_up.wait(WAIT)
        connection.sendall(bytes(4 << 20))
        response = read_answer(connection)
    assert (response.status, response.body) == (413, b"too large")


@pytest.mark.parametrize("has_begun", [False, True])
def test_reader_who_leaves_frees_the_origin(route, origin, has_begun):
    asked, left = threading.Event(), threading.Event()

    def wait_for_the_end(request, handler):
        if has_begun:
            handler.respond("<html>", headers={"Content-Length": 100})
        asked.set()
        read_to_end(handler.connection)
        left.set()

    origin.handle("/", wait_for_the_end)
    with route.send(route.head("GET", "/")) as connection:
        assert asked.wait(WAIT)
        if has_begun:
            assert read_exactly(connection, 12) == b"HTTP/1.1 200"
    assert left.wait(WAIT)


def test_reader_who_leaves_a_stalled_download_harms_no_later_one(route, origin):
    stalled = threading.Event()

    def flood(request, handler):
        handler.respond("<html>", headers={"Content-Length": FLOOD, "Connection": "close"})
        send_until_stalled(handler.connection, FLOOD)
        stalled.set()

    origin.handle("/flood", flood)
    origin.serve("/", "next", content_type="text/plain")
    with route.send(route.head("GET", "/flood")):
        assert stalled.wait(WAIT)
    assert route.request("GET", "/").body == b"next"
