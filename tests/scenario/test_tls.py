"""Serving HTTPS, opening listed hosts, and who may use the forward proxy."""

import base64
import http.client
import shutil
import signal
import socket
import ssl
import stat
from pathlib import Path

import pytest

from support.client import navigation_headers
from support.site import build, clicks, public
from support.waiting import eventually


def tls_connection(port, trusted, tunnel=None, headers=None):
    context = ssl.create_default_context(cafile=trusted)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=30, context=context)
    if tunnel:
        connection.set_tunnel(*tunnel, headers)
    return connection


def get(connection, path, referrer=None, **headers):
    connection.request("GET", path, headers=navigation_headers("reader", referrer) | headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def served_certificate(port):
    return ssl.get_server_certificate(("127.0.0.1", port))


def test_https_is_served_and_the_certificate_is_reloaded(wornpath, origin, authority):
    def install(source, name):
        shutil.copy(source, wornpath.folder / name)

    def reload(expected_line):
        seen = proxy.log().count(expected_line)
        proxy.process.send_signal(signal.SIGHUP)
        eventually(lambda: proxy.log().count(expected_line) > seen)

    build(origin)
    first, second = (authority.issue(["127.0.0.1"]) for _ in range(2))
    install(first.file, "site.crt")
    install(first.key_file, "site.key")
    port = wornpath.free_port()
    settings = {"tls.certificate": "site.crt", "tls.key": "site.key", "origin.ca_file": authority.ca_file}
    proxy = wornpath.reverse(origin, settings, site=f"https://127.0.0.1:{port}", port=port)
    kept_open = tls_connection(port, authority.ca_file)
    eventually(lambda: f'href="https://127.0.0.1:{port}/b"' in get(kept_open, "/a")[1])
    assert origin.requests[-1].headers["X-Forwarded-Proto"] == "https"

    install(second.file, "site.crt")
    reload("the old certificate stays")
    assert served_certificate(port) == first.file.read_text()
    install(second.key_file, "site.key")
    reload("the certificate is reloaded")
    assert served_certificate(port) == second.file.read_text()
    assert get(kept_open, "/b")[0] == 200
    kept_open.close()


def test_a_bad_certificate_file_stops_the_start(wornpath, origin):
    (wornpath.folder / "site.crt").write_text("not a certificate")
    result = wornpath.run(
        "check",
        "--origin",
        origin.url,
        "--site",
        origin.url,
        "--set",
        "tls.certificate=site.crt",
        check=False,
    )
    assert result.returncode == 1 and "site.crt" in result.stderr and "PEM" in result.stderr


@pytest.fixture
def local_ca(wornpath):
    return Path(wornpath.json("ca")["certificate"])


def opening(wornpath, origin, settings=None):
    usual = {
        "forward.intercept": "LocalHost",
        "forward.connect_ports": origin.port,
        "origin.ca_file": origin.ca_file,
    }
    return wornpath.forward(usual | (settings or {}))


def test_the_authority_is_made_once_and_its_key_is_private(wornpath, local_ca):
    key, before = local_ca.with_suffix(".key"), local_ca.read_bytes()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert "certutil" in wornpath.run("ca").stdout and local_ca.read_bytes() == before
    for spoil, cure in [(lambda: key.chmod(0o644), "chmod 600"), (key.unlink, "wornpath ca")]:
        spoil()
        result = wornpath.run("check", "--set", "forward.intercept=docs.test", check=False)
        assert result.returncode == 1 and cure in result.stderr


def test_a_listed_host_is_opened_and_another_is_tunnelled(wornpath, make_origin, local_ca):
    origin = make_origin(tls=True)
    build(origin)
    proxy = opening(wornpath, origin)
    site = f"https://localhost:{origin.port}"
    opened = tls_connection(proxy.port, local_ca, ("localhost", origin.port))
    for referrer, path in [(None, "/"), (site + "/", "/a")]:
        assert 'id="wornpath"' in get(opened, path, referrer)[1]
    eventually(lambda: clicks(wornpath) == {("/", "/a"): 1} and public(wornpath) == {"/", "/a"})
    assert f'href="{site}/a"' in eventually(
        lambda: '<li><a href="https' in (page := get(opened, "/")[1]) and page
    )
    assert get(opened, "/", Host="other.test")[0] == 421
    own = tls_connection(proxy.port, local_ca, ("wornpath.internal", 443))
    assert f"{site}/a" in get(own, "/_wornpath/search?q=title")[1]

    tunnelled = tls_connection(proxy.port, origin.ca_file, ("127.0.0.1", origin.port))
    assert "wornpath" not in get(tunnelled, "/b")[1]
    assert "/b" not in wornpath.pages()
    for connection in [opened, own, tunnelled]:
        connection.close()


@pytest.mark.parametrize("fault", ["wrong name", "unknown authority"])
def test_a_bad_upstream_certificate_is_refused(wornpath, make_origin, local_ca, fault):
    origin = make_origin(tls=True, names=["elsewhere.test" if fault == "wrong name" else "localhost"])
    proxy = opening(wornpath, origin, {} if fault == "wrong name" else {"origin.ca_file": ""})
    connection = tls_connection(proxy.port, local_ca, ("localhost", origin.port))
    status, text = get(connection, "/")
    connection.close()
    assert status == 502 and "certificate" in text and not origin.requests


def test_an_opened_host_on_loopback_is_still_refused_by_default(wornpath, make_origin, local_ca):
    origin = make_origin(tls=True)
    proxy = opening(wornpath, origin, {"forward.allow_destinations": ""})
    connection = tls_connection(proxy.port, local_ca, ("localhost", origin.port))
    assert get(connection, "/")[0] == 403
    connection.close()


def test_the_pac_file_names_the_listed_hosts(wornpath, local_ca):
    proxy = wornpath.forward({"forward.intercept": "docs.test *.wiki.test", "forward.credentials": "a:b"})
    pac = proxy.request("GET", "/proxy.pac")
    assert pac.headers["Content-Type"] == "application/x-ns-proxy-autoconfig"
    assert all(f'"{part}"' in pac.text for part in ["docs.test", "*.wiki.test", f"127.0.0.1:{proxy.port}"])
    assert proxy.request("GET", "/proxy.pac", {"Host": "rebound.test"}).status == 421


def basic(credentials):
    return {"Proxy-Authorization": "Basic " + base64.b64encode(credentials.encode()).decode()}


def test_a_proxy_password_guards_requests_tunnels_and_the_proxys_own_pages(wornpath, origin):
    origin.page("/", "Home")
    proxy = wornpath.forward(
        {"forward.credentials": "reader:pa ss,wörd", "forward.connect_ports": origin.port}
    )
    requests = [
        ("GET", origin.url + "/"),
        ("CONNECT", f"127.0.0.1:{origin.port}"),
        ("GET", "http://wornpath.internal/"),
    ]
    for method, target in requests:
        for wrong in [{}, basic("reader:pa"), {"Proxy-Authorization": "Basic"}]:
            refusal = proxy.request(method, target, wrong)
            assert refusal.status == 407 and refusal.headers["Proxy-Authenticate"].startswith("Basic ")
        with proxy.stream(method, target, basic("reader:pa ss,wörd")) as response:
            assert response.status == 200
    assert proxy.request("GET", "/_wornpath/search?q=home").status == 421
    assert not any(request.headers["Proxy-Authorization"] for request in origin.requests)


def test_only_listed_networks_may_use_the_proxy(wornpath, origin):
    origin.page("/", "Home")
    proxy = wornpath.forward(
        {"forward.allow_clients": "203.0.113.0/24", "server.trusted_proxies": "127.0.0.1"}
    )
    for client, status in [("203.0.113.5", 200), ("198.51.100.5", 403)]:
        assert proxy.request("GET", origin.url + "/", {"X-Forwarded-For": client}).status == status


def test_plain_http_to_the_https_port_harms_nobody(wornpath, origin, authority):
    certificate = authority.issue(["127.0.0.1"])
    proxy = wornpath.reverse(origin, {"tls.certificate": certificate.file, "tls.key": certificate.key_file})
    assert b"200" not in proxy.raw(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
    socket.create_connection(("127.0.0.1", proxy.port)).close()
    assert served_certificate(proxy.port) == certificate.file.read_text()
