"""Answers, connections on both sides, and origins that fail."""

import contextlib
import http.client
import socket
import threading
import time

import pytest

from support.origin import html_page
from support.wire import QUIET, Route, answer_raw, read_answer, read_to_end

PLAIN = {"content_type": "text/plain"}
UNREADABLE_ANSWERS = [
    b"",
    b"hello\r\n\r\n",
    b"HTTP/1.1 20 OK\r\n\r\n",
    b"HTTP/1.1 200 OK\r\nX-Cut: ",
    b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
    b"HTTP/1.1 200 OK\r\nContent-Length: 2x\r\n\r\nab",
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding:\r\n chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n",
    b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: other\r\n\r\n",
    b"HTTP/1.1 200 OK\r\nX-Long: " + b"x" * 40_000 + b"\r\nContent-Length: 0\r\n\r\n",
]


def echo_target(request, handler):
    handler.respond(request.target.encode() + request.body, **PLAIN)


def relay_connections(origin):
    """Leaves out the proxy's own requests, such as that for robots.txt."""
    return {request.connection for request in origin.requests if "Via" in request.headers}


def drop_connection(request, handler):
    handler.close_connection = True


def test_status_and_fields_arrive_as_they_are(route, origin):
    fields = [("Set-Cookie", "a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT"), ("x-lower", "caf\xe9"),
              ("Set-Cookie", "b=2"), ("X-Empty", ""), ("Date", "Sat, 01 Jan 2000 00:00:00 GMT")]
    for status in [200, 201, 299, 301, 401, 418, 503, 999]:
        origin.serve("/", "text", status=status, headers=fields, content_type=None)
        response = route.request("GET", "/")
        assert (response.status, response.body) == (status, b"text")
        del response.headers["Via"]
        assert response.headers.items() == [*fields, ("Content-Length", "4")]


def test_both_sides_keep_their_connections(route, origin):
    origin.page("/page", "Page")
    origin.serve("/chunked", chunks=["a" * 200_000, "b"], **PLAIN)
    origin.serve("/none", status=204)
    origin.serve("/empty", **PLAIN)
    steps = [("GET", "/page"), ("HEAD", "/empty"), ("GET", "/chunked"), ("DELETE", "/none"),
             ("GET", "/empty"), ("HEAD", "/missing"), ("GET", "/missing"), ("GET", "/page")]
    statuses = []
    with route.proxy.connect() as connection:
        for method, path in steps:
            connection.sendall(route.head(method, path))
            statuses.append(read_answer(connection, method).status)
    assert statuses == [200, 200, 200, 204, 200, 404, 404, 200]
    assert len(relay_connections(origin)) == 1


def test_pipelined_requests_are_answered_in_order(route, origin):
    origin.handle("/", echo_target)
    requests = [
        route.head("GET", "/?1"),
        route.head("POST", "/?2", "Content-Length: 2") + b"ab",
        route.head("POST", "/?3", "Transfer-Encoding: chunked") + b"2\r\ncd\r\n0\r\n\r\n",
        route.head("GET", "/?4"),
    ]
    with route.send(b"".join(requests) * 20) as connection:
        assert [read_answer(connection).body for _ in range(80)] == [b"/?1", b"/?2ab", b"/?3cd", b"/?4"] * 20


def test_answers_without_a_body_have_no_stray_bytes_or_false_length(route, origin):
    origin.serve("/chunked", chunks=["text"], **PLAIN)
    origin.serve("/sized", "text", **PLAIN)
    origin.serve("/same", status=304)
    origin.serve("/none", status=204)
    origin.serve("/next", "next", **PLAIN)
    following = route.head("GET", "/next", "Connection: close")
    for method, path, length in [("HEAD", "/chunked", None), ("HEAD", "/sized", "4"), ("GET", "/same", None),
                                 ("GET", "/none", None)]:
        with route.send(route.head(method, path) + following) as connection:
            response = read_answer(connection, method)
            assert response.headers["Content-Length"] == length
            if response.headers["Connection"] != "close":
                assert read_answer(connection).body == b"next"
            with contextlib.suppress(ConnectionResetError):
                assert read_to_end(connection) == b""


def test_http_1_0_client_gets_no_chunks(route, origin):
    origin.serve("/chunked", chunks=["a" * 300_000], **PLAIN)
    origin.serve("/sized", "text", **PLAIN)
    answer = route.proxy.raw(f"GET {route.prefix}/chunked HTTP/1.0\r\n\r\n".encode())
    head, _, body = answer.partition(b"\r\n\r\n")
    assert b"chunked" not in head and body == b"a" * 300_000
    assert origin.requests[0].headers["Via"] == "1.0 wornpath"
    with route.send(route.head("GET", "/sized", "Connection: keep-alive", version="1.0") * 2) as connection:
        assert [read_answer(connection).body for _ in range(2)] == [b"text", b"text"]


def test_http_1_0_origin_ends_its_body_by_closing(mode, route, origin):
    page = html_page("Old").encode()
    answer_raw(origin, "/", b"HTTP/1.0 200 OK\nContent-Type: text/html\n\n" + page)
    for _ in range(2):
        response = route.navigate("/")
        assert response.body.startswith(page) and response.panel == []
        assert response.headers["Via"] == ("1.0 wornpath" if mode == "forward" else None)


def test_interim_answers_folds_and_trailers_leave_the_answer_whole(route, origin):
    answer_raw(origin, "/", close=False, data=(
        b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n"
        b"HTTP/1.1 200 Fine\r\nX-Folded: one\r\n\ttwo\r\nX-Spaced : a\r\nContent-Length: 99\r\n"
        b"Transfer-Encoding: chunked\r\n\r\n2;note\r\nab\r\n0\r\nX-Late: 1\r\n\r\n"))
    response = route.request("GET", "/")
    assert (response.status, response.body) == (200, b"ab")
    names = ["X-Folded", "X-Spaced", "Link", "X-Late"]
    assert [response.headers[name] for name in names] == ["one two", "a", None, None]


def test_unreadable_answer_gives_502(route, origin):
    for answer in UNREADABLE_ANSWERS:
        answer_raw(origin, "/", answer)
        response = route.request("GET", "/")
        assert response.status == 502, answer[:80]
        assert response.text.startswith("wornpath: the site")


def test_client_that_closes_its_sending_side_is_answered(route, origin):
    origin.handle("/", echo_target)
    with route.send(route.head("POST", "/", "Content-Length: 2") + b"ab") as connection:
        connection.shutdown(socket.SHUT_WR)
        assert read_answer(connection).body == b"/ab"


def test_origin_that_dies_mid_body_gives_a_broken_transfer(route, origin):
    for content_type in [b"text/html", b"text/plain"]:
        for start in [b"", b"<ht", b"<html>", b"<html>" + b"x" * 300_000]:
            for framing in [b"Content-Length: %d\r\n\r\n" % (len(start) + 1),
                            b"Transfer-Encoding: chunked\r\n\r\n%x\r\n" % (len(start) + 1)]:
                head = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\n" % content_type
                answer_raw(origin, "/", head + framing + start)
                with pytest.raises(http.client.IncompleteRead) as broken:
                    route.navigate("/")
                assert start.startswith(broken.value.partial)
    with route.send(route.head("GET", "/", version="1.0")) as connection, pytest.raises(ConnectionResetError):
        read_to_end(connection)


@pytest.mark.parametrize("method, body", [("POST", b"pay=1"), ("POST", b""), ("PATCH", None), ("PUT", b"a")])
def test_request_that_may_have_acted_is_never_sent_twice(route, origin, method, body):
    origin.handle("/act", drop_connection)
    for _ in range(3):
        assert route.request("GET", "/").status == 404  # leaves a connection in the pool
        assert route.request(method, "/act", body=body).status == 502
    assert [request.method for request in origin.requests] == ["GET", method] * 3


def test_get_is_sent_again_when_a_pooled_connection_dies(route, origin):
    def answer_only_on_a_new_connection(request, handler):
        if sum(earlier.connection == request.connection for earlier in origin.requests) > 1:
            drop_connection(request, handler)
        else:
            handler.respond("ok", **PLAIN)

    origin.handle("/", answer_only_on_a_new_connection)
    for _ in range(8):  # more than libcurl lets one handle retry
        assert route.request("GET", "/").body == b"ok"
    for _ in range(5):
        assert route.request("POST", "/", body=b"a").status == 502
        assert route.request("POST", "/", body=b"a").status == 200
    assert route.request("GET", "/").body == b"ok"


@pytest.mark.parametrize("scheme", ["NTLM", "Negotiate", "Kerberos"])
def test_signed_in_connection_is_never_shared(route, origin, scheme):
    def ask(connection, *fields):
        connection.sendall(route.head("GET", "/", *fields))
        read_answer(connection)
        return origin.requests[-1].connection

    with route.proxy.connect() as stranger, route.proxy.connect() as other:
        with route.proxy.connect() as member:
            shared = ask(stranger)
            own = ask(member, f"Authorization: {scheme} first")
            assert ask(member, f"Authorization: {scheme} second") == own
            assert ask(stranger) == shared != own
            assert ask(other, f"Authorization: {scheme} first") not in (own, shared)
            assert ask(member) == own
        assert ask(stranger) == shared


def test_https_origin_is_verified_and_kept_alive(mode, wornpath, make_origin):
    origin = make_origin(tls=True)
    page = origin.page("/", "Secure")
    origin.handle("/echo", echo_target)
    route = Route.start(mode, wornpath, origin, {"origin.ca_file": origin.ca_file})
    response = route.navigate("/")
    assert response.body.startswith(page) and response.panel == []
    assert route.request("POST", "/echo", body=b"x" * 1_000_000).body == b"/echo" + b"x" * 1_000_000
    assert len(relay_connections(origin)) == 1


def test_a_busy_origins_handshake_may_take_as_long_as_its_answer(wornpath, make_origin, monkeypatch):
    origin = make_origin(tls=True)
    origin.page("/", "Secure")
    route = Route.start("forward", wornpath, origin, {"origin.ca_file": origin.ca_file})
    answer = origin.finish_request
    # Longer than the 15 s that an origin has to accept the connection.
    monkeypatch.setattr(origin, "finish_request", lambda *request: (time.sleep(16), answer(*request)))
    assert route.request("GET", "/").status == 200


@pytest.mark.parametrize("fault", ["unknown authority", "wrong name"])
def test_bad_certificate_gives_502(mode, wornpath, make_origin, fault):
    origin = make_origin(tls=True, names=["other.test"] if fault == "wrong name" else ["127.0.0.1"])
    settings = {"origin.ca_file": origin.ca_file} if fault == "wrong name" else {}
    response = Route.start(mode, wornpath, origin, settings).navigate("/")
    assert response.status == 502 and "certificate" in response.text
    assert origin.requests == []


def test_origin_that_is_down_gives_502(mode, wornpath, closed_port):
    route = Route.start(mode, wornpath, f"http://127.0.0.1:{closed_port}")
    for response in [route.navigate("/"), route.request("POST", "/", body=b"x" * 500_000)]:
        assert response.status == 502 and "connect" in response.text
    if mode == "reverse":  # the origin's address is for the owner alone
        assert str(closed_port) not in response.text and str(closed_port) in route.proxy.log()


def test_silent_origin_gives_504_and_holds_up_nobody_else(mode, wornpath, origin):
    released = threading.Event()
    origin.handle("/silent", lambda request, handler: released.wait(60))
    route = Route.start(mode, wornpath, origin, {"origin.timeout": "2s"})
    with route.send(route.head("GET", "/silent")) as waiting:
        assert route.request("GET", "/").status == 404
        response = read_answer(waiting)
    released.set()
    assert response.status == 504 and "Timeout" in response.text


@pytest.mark.parametrize("way", ["keep", "rewrite", "try"])
def test_reader_stays_on_the_proxy(wornpath, origin, way):
    origin.page("/", "Home")
    if way == "try":
        proxy = wornpath.trial(origin, QUIET)
    else:
        proxy = wornpath.reverse(origin, QUIET | {"origin.host": way})
    own, site = origin.url, proxy.url
    for name, sent, expected in [
        ("Location", f"{own}/b?next={own}/c", f"{site}/b?next={own}/c"),
        ("Location", own.upper(), site),
        ("Location", f"//localhost:{origin.port}/b", f"{site}/b"),
        ("Location", "/b", "/b"),
        ("Location", "https://elsewhere.test/b", "https://elsewhere.test/b"),
        ("Location", f"{own}.elsewhere.test/", f"{own}.elsewhere.test/"),
        ("Content-Location", f"{own}/b", f"{site}/b"),
        ("Refresh", f"5; URL='{own}/b'", f"5; URL='{site}/b'"),
        ("Link", f"<{own}/a>; rel=a, <{own}/b>; rel=b", f"<{site}/a>; rel=a, <{site}/b>; rel=b"),
        ("Access-Control-Allow-Origin", own, site),
        ("Alt-Svc", 'h3=":443"', None),
    ]:
        origin.serve("/go", status=302, headers=[(name, sent)])
        response = proxy.navigate("/go", referrer="/", headers={"Origin": site})
        assert (response.status, response.headers[name]) == (302, expected)
    assert "/b" not in [request.path for request in origin.requests]
    seen, address = origin.requests[-1].headers, site if way == "keep" else own
    assert (f"http://{seen['Host']}", seen["Origin"], seen["Referer"]) == (address, address, f"{address}/")


def test_reader_stays_when_an_https_origin_names_its_http_address(wornpath, make_origin):
    origin, site = make_origin(tls=True), "https://wiki.test"
    proxy = wornpath.reverse(origin, QUIET | {"origin.ca_file": origin.ca_file}, site=site)
    plain = f"http://127.0.0.1:{origin.port}"
    for method, name, sent, expected in [
        ("GET", "Location", f"{plain}/b", f"{site}/b"),
        ("GET", "Location", "HTTP://wiki.test/b", f"{site}/b"),
        ("GET", "Location", f"http://wiki.test:{origin.port}/go/", f"{site}/go/"),
        ("POST", "Location", f"{plain}/go", f"{site}/go"),
        ("GET", "Content-Location", f"{plain}/go", f"{site}/go"),
        ("GET", "Refresh", f"0; url={plain}/b", f"0; url={site}/b"),
        ("GET", "Link", f"<{plain}/b>; rel=next", f"<{site}/b>; rel=next"),
        ("GET", "Location", f"{plain}/go", None),  # it would be a loop
        ("GET", "Location", "http://127.0.0.1/b", None),  # another server
        ("GET", "Location", "http://elsewhere.test/b", None),
        ("GET", "Access-Control-Allow-Origin", "http://wiki.test", None),
    ]:
        origin.serve("/go", status=302, headers=[(name, sent)])
        assert proxy.request(method, "/go", {"Host": "wiki.test"}).headers[name] == (expected or sent)


def test_a_plain_origin_of_an_https_site_keeps_its_readers_on_https(wornpath, origin):
    proxy = wornpath.reverse(origin, QUIET, site="https://wiki.test")
    for sent, expected in [
        ("http://wiki.test/b", "https://wiki.test/b"),
        ("http://wiki.test/go", None),
        ("http://wiki.test:81/b", None),
        (f"https://127.0.0.1:{origin.port}/b", None),
    ]:
        origin.serve("/go", status=301, headers={"Location": sent})
        assert proxy.request("GET", "/go", {"Host": "wiki.test"}).headers["Location"] == (expected or sent)


def test_cookies_stay_separate_and_lose_the_origins_domain(wornpath, origin):
    cookies = ["a=1; Domain=127.0.0.1; Path=/", "b=domain=127.0.0.1", "c=3; domain=.wiki.test"]
    origin.serve("/", headers=[("Set-Cookie", cookie) for cookie in cookies])
    proxy = wornpath.reverse(origin, QUIET | {"origin.host": "rewrite"}, site="http://wiki.test")
    assert proxy.navigate("/").headers.get_all("Set-Cookie") == ["a=1; Path=/", *cookies[1:]]


def test_forward_mode_leaves_addresses_alone(wornpath, origin):
    origin.serve("/go", status=301, headers={"Location": f"{origin.url}/b"})
    assert wornpath.forward().navigate(f"{origin.url}/go").headers["Location"] == f"{origin.url}/b"
