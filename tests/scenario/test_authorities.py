"""Who may vouch for an HTTPS origin, and when the authorities are read."""

import contextlib
import ctypes
import os
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from support.certificates import Authority
from support.origin import Origin
from support.site import CHAIN, build, public
from support.waiting import eventually
from support.wire import Route, read_answer

SYSTEMS = Path("/etc/ssl/certs/ca-certificates.crt")
# Each takes its connection to the origin in another way.
WAYS = [[], ["Authorization: NTLM x"], ["Connection: Upgrade", "Upgrade: websocket"]]


def statuses(route):
    found = []
    for fields in WAYS:
        with route.send(route.head("GET", "/", *fields)) as connection:
            found.append(read_answer(connection).status)
    return set(found)


@pytest.fixture
def unpooled(make_origin):
    """An HTTPS origin that needs a new connection for each request."""
    origin = make_origin(tls=True)
    origin.serve("/", "ok", content_type="text/plain", headers={"Connection": "close"})
    return origin


@contextlib.contextmanager
def counting_opens(file):
    """Gives a function that tells how often any process has opened the file since the last call."""
    libc, opened, closed = ctypes.CDLL(None), 0x20, 0x10
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        # Without the closings between them, the kernel would merge the openings into one event.
        assert libc.inotify_add_watch(events.fileno(), bytes(file), opened | closed) > 0
        yield lambda: sum(event[1] == opened for event in struct.iter_unpack("iIII", events.read() or b""))


@pytest.mark.parametrize("name, settings", [(SYSTEMS.name, {}), ("own.pem", {"origin.ca_file": ""})])
def test_the_systems_authorities_vouch_for_an_origin(
    wornpath, make_origin, tmp_path, monkeypatch, name, settings
):
    origin = make_origin(tls=True)
    build(origin)
    certificates = tmp_path / "certificates"
    certificates.mkdir()
    shutil.copy(origin.ca_file, certificates / name)
    (certificates / "README").write_text("Not a certificate")
    trusting = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc/ssl/certs && exec "$@"', certificates]
    if subprocess.run([*trusting, "true"]).returncode:
        pytest.skip("this user may not make a mount namespace")
    command = wornpath._command
    monkeypatch.setattr(wornpath, "_command", lambda arguments: trusting + command(arguments))

    assert Route.start("reverse", wornpath, origin, settings).request("GET", "/a").status == 200
    wornpath.run("crawl", origin.url, *(f"--set={key}={value}" for key, value in settings.items()))
    assert public(wornpath) == set(CHAIN)


def test_the_authorities_are_read_once_for_all_loops_and_connections(wornpath, unpooled, tmp_path):
    bundle = tmp_path / "bundle.pem"
    bundle.write_text(SYSTEMS.read_text() + Path(unpooled.ca_file).read_text())
    with counting_opens(bundle) as opens:
        route = Route.start("forward", wornpath, unpooled, {"origin.ca_file": bundle, "server.threads": 4})
        assert opens() == 1
        for _ in range(8):
            assert statuses(route) == {200}
        assert opens() == 0
    assert len({request.connection for request in unpooled.requests}) >= 8 * len(WAYS)


@pytest.mark.parametrize("host, names, fault", [
    ("127.0.0.1", ["127.0.0.1"], None),
    ("localhost", ["localhost"], None),
    ("127.0.0.1", ["127.0.0.1"], "pinned"),
    ("127.0.0.1", ["127.0.0.2", "localhost"], "name"),
    ("localhost", ["other.test", "127.0.0.1"], "name"),
    ("127.0.0.1", ["127.0.0.1"], "expired"),
    ("127.0.0.1", ["127.0.0.1"], "namesake"),
])
def test_an_origin_needs_a_current_certificate_for_its_name_from_a_named_authority(
    wornpath, authority, tmp_path, host, names, fault
):
    signer = Authority(tmp_path) if fault == "namesake" else authority
    certificate = signer.issue(names, is_expired=fault == "expired")
    ca_file = certificate.file if fault == "pinned" else authority.ca_file
    is_good = fault in (None, "pinned")
    with Origin(certificate) as origin:
        origin.serve("/", "ok", content_type="text/plain")
        url = f"https://{host}:{origin.port}"
        route = Route.start("reverse", wornpath, url, {"origin.ca_file": ca_file})
        assert statuses(route) == {200 if is_good else 502}
        assert bool(origin.requests) == is_good
        assert fault != "expired" or "has expired" in route.proxy.log()
        result = wornpath.run(
            "check", "--origin", url, "--site", url, "--set", f"origin.ca_file={ca_file}", check=False)
        assert result.returncode == 0 if is_good else "origin.ca_file" in result.stderr


def test_a_changed_file_takes_effect_and_a_damaged_one_does_not(wornpath, unpooled, tmp_path):
    right, wrong = Path(unpooled.ca_file).read_text(), Authority(tmp_path).ca_file.read_text()
    ca_file = tmp_path / "trusted.pem"

    def replace(text):
        ca_file.with_suffix(".new").write_text(text)
        ca_file.with_suffix(".new").replace(ca_file)

    replace(wrong)
    route = Route.start("reverse", wornpath, unpooled, {"origin.ca_file": ca_file})
    assert statuses(route) == {502}
    replace(right)
    route.proxy.process.send_signal(signal.SIGHUP)
    eventually(lambda: statuses(route) == {200})
    replace(right[:200])
    eventually(lambda: "the old authorities stay" in route.proxy.log())
    assert statuses(route) == {200}
    replace(wrong)  # with no signal, and with no session resumed from before
    eventually(lambda: statuses(route) == {502})


@pytest.mark.parametrize("command", ["vet", "check", "serve"])
def test_a_file_without_a_certificate_is_refused_at_the_start(wornpath, tmp_path, command):
    (tmp_path / "notes").write_text("Not a certificate")
    result = wornpath.run(command, "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0",
                          "--set", f"origin.ca_file={tmp_path}/notes", check=False)
    assert result.returncode == 2 and "holds no certificate" in result.stderr


def test_a_plain_site_reads_the_authorities_only_when_its_crawler_meets_https(wornpath, origin, make_origin):
    secure = make_origin(tls=True)
    secure.serve("/robots.txt", "User-agent: *\nDisallow: /b", content_type="text/plain")
    build(origin)
    settings = {"origin.ca_file": secure.ca_file, "forward.allow_destinations": "127.0.0.1"}
    with counting_opens(Path(secure.ca_file)) as opens:
        route = Route.start("reverse", wornpath, origin, settings)
        assert route.request("GET", "/a").status == 200 and opens() == 0
        route.proxy.stop()
        origin.serve("/robots.txt", status=301, headers={"Location": secure.url + "/robots.txt"})
        wornpath.reverse(origin, settings)
        eventually(lambda: public(wornpath) == {"/", "/a"})
        assert opens() == 1
