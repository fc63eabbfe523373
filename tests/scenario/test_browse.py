"""browse, with a stand-in for the browser: starting and ending, the start page, and who may reach what."""

import json
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
from pathlib import Path

import pytest

from support.browsing import START, Browse, ask, stand_in, write_program
from support.certificates import Authority
from support.origin import Origin
from support.program import BINARY
from support.site import CHAIN, build, catch_up
from support.waiting import eventually
from support.wire import read_answer, read_exactly, read_to_end, read_until

pytestmark = pytest.mark.sqlite

SWITCHED = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"


@pytest.fixture
def programs(tmp_path):
    return stand_in(tmp_path / "bin").parent


@pytest.fixture
def start(wornpath, programs, authority):
    env = {"PATH": f"{programs}:{os.environ['PATH']}"}
    return lambda *arguments: Browse(
        wornpath, *arguments, "--set", f"origin.ca_file={authority.ca_file}", env=env)


@pytest.fixture
def make_site(make_origin):
    def make(host, tls=True):
        origin = make_origin(tls=tls, names=[host])
        origin.site = origin.url.replace("127.0.0.1", host)
        build(origin, texts=dict.fromkeys(CHAIN, f"All about {host[:4]}word."))
        return origin

    return make


def run(wornpath, *arguments, **env):
    command = [BINARY, "browse", *map(str, arguments)]
    return subprocess.run(command, env=wornpath.env | env, capture_output=True, text=True, timeout=120)


def calls(programs, count):
    file = programs / "calls"
    eventually(lambda: file.exists() and len(file.read_text().splitlines()) == count)
    return [line.split() for line in file.read_text().splitlines()]


def browser_pid(browse):
    lock = browse.folder / "chromium/SingletonLock"
    eventually(lock.is_symlink)
    return int(os.readlink(lock).rpartition("-")[2])


def walk(browse, origin, *paths):
    answers = browse.walk([origin.site + path for path in paths])
    assert [answer.status for answer in answers] == [200] * len(paths)
    catch_up(browse)
    return answers


def start_page(browse):
    answer = browse.navigate(START + "/")
    assert answer.status == 200
    return answer.text


def found(browse, words):
    results = browse.navigate(f"{START}/_wornpath/search?format=json&typing=1&q={words}").json()["results"]
    return {result["url"] for result in results}


def test_says_what_to_install(wornpath, tmp_path):
    result = run(wornpath, PATH=str(tmp_path))
    assert result.returncode == 1
    assert "apt install chromium" in result.stderr and "firefox-esr" in result.stderr
    result = run(wornpath, PATH=str(stand_in(tmp_path / "bin", "firefox-esr").parent))
    assert result.returncode == 1
    assert "apt install libnss3-tools" in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["--browser", "netscape"], '"netscape" is not installed'),
    (["file:///etc/passwd"], "not a web address"),
    (["javascript:alert(1)"], "not a web address"),
    (["./docs"], "not a web address"),
    (["--", "--no-sandbox"], "not a web address"),
    (["--set", "forward.ca=/tmp"], "an authority of its own"),
    (["--listen", "127.0.0.1"], "ADDRESS:PORT"),
])
def test_wrong_call_opens_no_browser(wornpath, programs, arguments, cause):
    result = run(wornpath, *arguments, PATH=str(programs))
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert not (programs / "calls").exists()


def test_failing_browser_is_reported_with_its_log(wornpath, tmp_path):
    result = run(wornpath, "--browser", write_program(tmp_path / "bin/chromium", "echo no screen; exit 3"))
    assert result.returncode == 1
    assert Path(re.search(r"/\S+\.log", result.stderr)[0]).read_text() == "no screen\n"


def test_second_call_opens_its_address_in_the_running_browser(wornpath, start, programs):
    browse = start()
    assert calls(programs, 1)[0][-1] == START + "/"
    for count, (typed, opened) in enumerate([("docs.test/a?b#c", "https"), ("localhost:81", "http")], 2):
        assert run(wornpath, typed).returncode == 0
        first, *_, last = calls(programs, count)
        assert last == [*first[:-1], f"{opened}://{typed}"]
    assert ("--no-sandbox" in first) == (os.geteuid() == 0)
    for other in [["--browser", stand_in(programs, "firefox")], ["--db", "other.db"]]:
        assert "runs already" in run(wornpath, *other).stderr
    assert "wornpath" in start_page(browse)


def test_ends_when_the_browser_closes_and_keeps_what_it_learned(start, make_site):
    docs, browse = make_site("docs.localhost"), start()
    walk(browse, docs, "/", "/a", "/b")
    eventually(lambda: found(browse, "docsword"))
    certificate = browse.ca_file.read_text()
    os.kill(browser_pid(browse), signal.SIGHUP)
    assert browse.process.wait(60) == 0

    again = start()
    assert again.ca_file.read_text() == certificate
    assert eventually(lambda: found(again, "docsword"))


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_browser_ends_with_it(start, programs, sent):
    browse = start()
    calls(programs, 1)
    browse.kill() if sent == signal.SIGKILL else browse.process.send_signal(sent)
    browse.process.wait(60)
    eventually(lambda: not (browse.folder / "chromium/SingletonLock").is_symlink())


def test_lasts_through_a_browsers_restart(wornpath, programs):
    restarting = write_program(programs / "restarting", f'(sleep 0.3; exec {programs}/chromium "$@") &')
    browse = Browse(wornpath, "--browser", restarting)
    calls(programs, 1)
    assert "wornpath" in start_page(browse)
    browse.stop()
    assert not (browse.folder / "chromium/SingletonLock").is_symlink()


def test_authority_is_its_own_and_a_spoiled_one_is_replaced(wornpath, start):
    elsewhere = Path(wornpath.json("ca")["certificate"])
    browse = start()
    first = browse.ca_file.read_text()
    assert first != elsewhere.read_text()
    assert (browse.folder / "ca/wornpath-ca.key").stat().st_mode & 0o077 == 0
    browse.stop()
    (browse.folder / "ca/wornpath-ca.key").write_text("")
    settings = browse.folder / "chromium/Default/Preferences"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"homepage": "mine"}))

    assert "wornpath" in start_page(start())
    kept = json.loads(settings.read_text())
    assert kept["homepage"] == "mine"
    assert kept["certificates"]["ca_certificates"] == ["".join(browse.ca_file.read_text().split("\n")[1:-2])]
    assert browse.ca_file.read_text() != first


def test_start_page_shows_worn_paths_and_hosts_as_text(start, make_site):
    docs, browse = make_site("docs.localhost"), start()
    docs.page("/a", "<b>Bold</b> & more", links=["/b"])
    assert "docs.localhost" not in start_page(browse)
    walk(browse, docs, "/", "/a", "/b")
    steps = r'<li><a href="([^"]*)" dir="auto">([^<]*)</a>'
    expected = [("/", "Title of /"), ("/a", "&#60;b&#62;Bold&#60;/b&#62; &amp; more"), ("/b", "Title of /b")]
    eventually(lambda: re.findall(steps, start_page(browse)) == [(docs.site + p, t) for p, t in expected])
    assert "3 pages opened" in start_page(browse)
    assert "frame-ancestors 'none'" in browse.navigate(START + "/").headers["Content-Security-Policy"]
    assert browse.navigate("http://wornpath.internal/").headers["Location"] == START + "/"


def test_host_left_alone_is_tunnelled_and_unrecorded_until_read_again(wornpath, start, make_site, authority):
    bank, plain = make_site("bank.localhost"), make_site("bank.localhost", tls=False)
    docs = make_site("docs.localhost")
    browse = start()
    with browse.tunnel(bank.site) as open_before:
        assert ask(open_before, "/").panel is not None
        assert browse.choose("leave", " HTTPS://Bank.Localhost./sign-in ").status == 303
        assert read_to_end(open_before.sock) == b""
    browse.stop()

    browse = start()
    assert "Read again: bank.localhost" in start_page(browse)
    known = wornpath.export("pages")
    bank.requests.clear()
    assert [answer.panel for answer in walk(browse, plain, "/", "/a", "/b", "/c")] == [None] * 4
    beacon = f"kind=view&url={bank.site}/&referrer={bank.site}/a"
    assert browse.request("POST", plain.site + "/_wornpath/beacon", body=beacon).status == 404
    browse.navigate(docs.site + "/", referrer=bank.site + "/")
    with browse.tunnel(bank.site, authority.ca_file) as tunnel:
        assert [ask(tunnel, path).panel for path in ["/a", "/b", "/c"]] == [None] * 3
        catch_up(browse)
        assert [row for row in wornpath.export("pages") if "bank" in row["url"]] == known
        assert wornpath.export("links") == []
        assert (len(bank.requests), len(plain.requests)) == (3, 5)

        assert browse.choose("read", "bank.localhost").status == 303
        assert tunnel.sock.recv(1) == b""
    assert browse.navigate(bank.site + "/a").panel is not None


def test_forgetting_takes_every_origin_of_one_host(start, make_site):
    bank, plain = make_site("bank.localhost"), make_site("bank.localhost", tls=False)
    docs = make_site("docs.localhost")
    browse = start()
    for origin in [docs, bank, plain]:
        walk(browse, origin, "/", "/a", "/b")
        eventually(lambda: origin.site + "/b" in found(browse, origin.site.split("/")[2][:4] + "word"))
    browse.navigate(bank.site + "/c", referrer=docs.site + "/b")  # it is still queued
    assert browse.choose("forget", "bank.localhost").status == 303
    assert "bank.localhost" not in start_page(browse) and "docs.localhost" in start_page(browse)
    assert not found(browse, "bankword") and found(browse, "docsword")
    browse.stop()
    assert b"docsword" in browse.stored_bytes()
    assert b"bank" not in browse.stored_bytes()


def test_only_the_start_page_changes_anything(wornpath, start):
    browse = start()
    for sender in [None, "null", "https://docs.localhost", "http://wornpath.internal", START + ".test"]:
        assert browse.choose("leave", "bank.localhost", {"Origin": sender} if sender else {}).status == 403
    assert browse.navigate(START + "/?action=leave&host=bank.localhost").status == 200
    for host in [f"127.0.0.1:{browse.port}", "docs.localhost", "wornpath.internal"]:
        assert browse.request("GET", "/_wornpath/search?q=a", {"Host": host}).status == 421
    assert browse.navigate(browse.url + "/").status == 421
    assert browse.navigate(browse.admin.url + "/healthz").status == 403
    for action, host in [("leave", "<b> c"), ("leave", ""), ("leave", "wornpath.internal"), ("x", "a.test")]:
        answer = browse.choose(action, host)
        assert answer.status == 400 and "<b>" not in answer.text
    assert not (browse.folder / "left-alone.txt").exists()
    form, trial = "action=leave&host=bank.localhost", wornpath.trial()
    assert trial.request("POST", "http://wornpath.internal/", {"Origin": START}, form).status == 405


def test_list_that_cannot_be_written_or_read_is_an_error(wornpath, start, programs):
    browse = start()
    file = browse.folder / "left-alone.txt"
    file.mkdir()
    answer = browse.choose("leave", "bank.localhost")
    assert answer.status == 500 and "left-alone.txt" in answer.text and "Read again" not in answer.text
    browse.stop()
    file.rmdir()
    file.write_text("bank.localhost\nnot a host\n")
    assert "left-alone.txt:2" in run(wornpath, PATH=str(programs)).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")
@pytest.mark.parametrize("target", ["http://wornpath.internal/_wornpath/search?q=a", START + "/"])
def test_other_users_of_the_machine_are_refused(start, target):
    browse = start()
    command = [shutil.which("curl"), "-qskx", browse.url, "-w", "%{http_connect} %{http_code}", target]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith(" 200")
    assert "403" in subprocess.run(command, capture_output=True, text=True, user=65534).stdout[-7:]


def test_private_sites_are_for_the_user_and_not_for_other_sites_pages(start, make_site):
    docs, router = make_site("docs.localhost"), make_site("bank.localhost", tls=False)
    browse = start()
    browser = {"User-Agent": "Mozilla/5.0"}
    assert browse.request("GET", router.site + "/", browser).status == 403
    assert browse.navigate(docs.site + "/", referrer="https://public.test/").status == 200
    assert browse.navigate(router.site + "/").status == 200
    for origin in [docs, router]:
        for headers, status in [
            ({"Origin": "https://public.test"}, 403),
            ({"Origin": "null"}, 403),
            ({"Referer": "http://public.test/"}, 403),
            ({"Sec-Fetch-Site": "cross-site"}, 403),
            ({"Origin": docs.site}, 200),
            ({"Referer": router.site + "/a"}, 200),
        ]:
            answer = browse.request("POST", origin.site + "/a", browser | headers, "x")
            assert answer.status == status, headers
        assert sum(request.method == "POST" for request in origin.requests) == 2


@pytest.mark.parametrize("tls", [False, True], ids=["ws", "wss"])
def test_websocket_passes_through_connect_unless_a_public_page_asks(start, make_site, tls):
    def echo(request, handler):
        handler.wfile.write(SWITCHED)
        handler.wfile.write(handler.rfile.read(4))
        handler.close_connection = True

    docs, browse = make_site("docs.localhost", tls), start()
    docs.handle("/socket", echo)
    host, target = "docs.localhost", f"docs.localhost:{docs.port}"
    browse.navigate(docs.site + "/")
    for sender, status in [("https://public.test", 403), (docs.site, 101)]:
        with browse.connect() as connection:
            connection.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode())
            read_until(connection, b"\r\n\r\n")
            context = ssl.create_default_context(cafile=browse.ca_file)
            with context.wrap_socket(connection, server_hostname=host) if tls else connection as inner:
                inner.sendall(f"GET /socket HTTP/1.1\r\nHost: {target}\r\nOrigin: {sender}\r\n"
                              "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n".encode())
                assert read_answer(inner).status == status
                if status == 101:
                    inner.sendall(b"ping")
                    assert read_exactly(inner, 4) == b"ping"


def test_tunnel_in_which_nothing_is_said_does_not_hold_up_the_end(start):
    browse = start()
    with browse.connect() as silent, browse.connect() as gone:
        for connection in [silent, gone]:
            connection.sendall(b"CONNECT docs.localhost:443 HTTP/1.1\r\nHost: docs.localhost\r\n\r\n")
            read_until(connection, b"\r\n\r\n")
        gone.shutdown(socket.SHUT_WR)
        assert read_to_end(gone) == b""
        browse.stop()
        assert read_to_end(silent) == b""


@pytest.mark.parametrize("agent", ["Chrome/150.0", "Firefox/150.0"])
def test_site_that_cannot_be_verified_is_left_to_the_browser(wornpath, start, tmp_path, agent):
    unknown = Authority(tmp_path)
    with Origin(unknown.issue(["docs.localhost"])) as docs:
        build(docs)
        browse, page = start(), f"https://docs.localhost:{docs.port}/a?b=c"
        answer = browse.navigate(page, headers={"User-Agent": agent})
        again = (answer.status, answer.headers["Location"], answer.headers["Refresh"])
        assert again == ((502, None, "0") if "Firefox" in agent else (307, page, None))
        assert answer.headers["Connection"] == "close"
        with pytest.raises(ssl.SSLCertVerificationError):
            browse.navigate(page)
        assert docs.requests == []
        assert "Title of /a" in browse.request("GET", page, ca_file=unknown.ca_file).text
        assert "origin.ca_file" in browse.log()
        assert wornpath.export("pages") == []
