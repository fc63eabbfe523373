"""wornpath browse, with its default store and ports."""

import contextlib
import http.client
import json
import shlex
import ssl
from urllib.parse import urlencode, urlsplit

from support.client import TIMEOUT, Client, Response, navigation_headers
from support.process import Process
from support.program import BINARY, SANITIZER_REPORT

START = "https://wornpath.internal"


def write_program(file, script):
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return file


def loopback_names(wornpath, hosts):
    """The environment in which these names lead to loopback."""
    file = wornpath.folder / "hosts"
    file.write_text("".join(f"127.0.0.1 {host}\n" for host in hosts))
    return {
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_HOSTS": str(file),
        "NSS_WRAPPER_DISABLE_DEEPBIND": "1",  # this and the next let the sanitizers run
        "ASAN_OPTIONS": wornpath.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


def stand_in(folder, name="chromium"):
    """A program that notes its arguments and holds the profile as a browser does, until it is ended."""
    calls = shlex.quote(str(folder / "calls"))
    return write_program(folder / name, f"""
        profile=${{1#--user-data-dir=}}
        [ -L "$profile/SingletonLock" ] && {{ echo "$*" >> {calls}; exit; }}
        ln -s "here-$$" "$profile/SingletonLock"
        trap 'rm "$profile/SingletonLock"; exit' HUP
        echo "$*" >> {calls}
        while sleep 0.05; do :; done""")


class Browse(Client, Process):
    """A running browse, and a client that goes through it as a browser does."""

    def __init__(self, wornpath, *arguments, env=None):
        self.folder = wornpath.folder / ".local/share/wornpath/browse"
        self.ca_file = self.folder / "ca/wornpath-ca.crt"
        self._ended = False
        log_file = wornpath.folder.parent / f"browse-{len(wornpath.proxies)}.log"
        Process.__init__(self, [BINARY, "browse", "--json", *map(str, arguments)], log_file,
                         cwd=wornpath.folder, env=wornpath.env | (env or {}))
        wornpath.callback(self.stop)
        self.wait_until(lambda: "}" in self.log())
        self.described = json.JSONDecoder().raw_decode(self.log(), self.log().index("{"))[0]
        Client.__init__(self, urlsplit(self.described["listen"]).port)
        self.admin = Client(urlsplit(self.described["admin"]).port)
        wornpath.proxies.append(self)
        wornpath.db = self.described["db"]

    def stop(self):
        if not self._ended:
            self._ended = True
            status = self.terminate()
            assert status == 0, f"browse ended with status {status}:\n{self.log()}"
        assert not SANITIZER_REPORT.search(self.log()), self.log()

    def kill(self):
        self._ended = True
        self.process.kill()
        self.process.wait()

    def tunnel(self, url, ca_file=None):
        """A connection that trusts one authority: by default, the proxy's."""
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=TIMEOUT,
            context=ssl.create_default_context(cafile=ca_file or self.ca_file))
        connection.set_tunnel(urlsplit(url).hostname, urlsplit(url).port or 443)
        return contextlib.closing(connection)

    def request(self, method, target, headers=(), body=None, ca_file=None):
        if not target.startswith("https:"):
            return super().request(method, target, headers, body)
        with self.tunnel(target, ca_file) as connection:
            return ask(connection, "/" + target.split("/", 3)[3], method, dict(headers), body)

    def choose(self, action, host, headers=(("Origin", START),)):
        """Sends one of the start page's forms."""
        return self.request("POST", START + "/", headers, urlencode({"action": action, "host": host}))

    def stored_bytes(self):
        return b"".join(file.read_bytes() for file in self.folder.glob("wornpath.db*"))


def ask(connection, path, method="GET", headers=None, body=None):
    connection.request(method, path, body, navigation_headers("reader") if headers is None else headers)
    with connection.getresponse() as response:
        return Response(response.status, response.headers, response.read())
