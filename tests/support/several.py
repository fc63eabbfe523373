"""One server for several [site NAME] sections. libcurl and Chromium take *.localhost for this machine."""

import re
import signal
import ssl
from urllib.parse import urlsplit

from support.client import Client
from support.program import BINARY, Proxy
from support.site import ask, build, catch_up
from support.waiting import eventually

RELOADED = "the settings are reloaded"


def section(heading, keys):
    return f"[{heading}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())


class SiteClient(Client):
    """A reader's way to one site. Over HTTPS it names the host, and checks the certificate."""

    def __init__(self, port, url, ca_file=None):
        self.home = urlsplit(url)
        super().__init__(port, f"{self.home.scheme}://{self.home.netloc}")
        self._ca_file = ca_file

    def wrap(self, connection):
        if self.home.scheme != "https":
            return connection
        context = ssl.create_default_context(cafile=self._ca_file)
        return context.wrap_socket(connection, server_hostname=self.home.hostname)

    def answer(self, endpoint, parameters, **how):
        return ask(self, endpoint, parameters, site=self.home.path, **how).json()

    def found(self, words, **how):
        return {row["url"] for row in self.answer("search", {"q": words, "format": "json"}, **how)["results"]}

    def suggested(self, page, **how):
        return {row["url"] for row in self.answer("suggest", {"url": page}, **how)["suggestions"]}


class Several(Proxy):
    """`sites` has each section's keys, in whose url PORT stands for the server's. `defaults` has sections."""

    def __init__(self, wornpath, sites, defaults=None, ca_file=None):
        port, admin_port = wornpath.free_port(), wornpath.free_port()
        self.port, self.ca_file, self.file = port, ca_file, wornpath.folder / "sites.conf"
        self.defaults = {"server": {"threads": 2, "drain": 1}} | (defaults or {})
        self.write(sites)
        command = [BINARY, "serve", "--config", self.file, "--db", wornpath.db,
                   "--listen", f"127.0.0.1:{port}", "--admin", f"127.0.0.1:{admin_port}"]
        log_file = wornpath.folder / f"several-{len(wornpath.proxies)}.log"
        super().__init__(command, log_file, port, admin_port, None, cwd=wornpath.folder, env=wornpath.env)
        wornpath.proxies.append(self)
        wornpath.callback(self.stop)
        self.wait_until_healthy()

    def write(self, sites):
        self.urls = {name: keys["url"].replace("PORT", str(self.port)) for name, keys in sites.items()}
        sections = {f"site {name}": keys | {"url": self.urls[name]} for name, keys in sites.items()}
        self.file.write_text("".join(map(section, *zip(*(sections | self.defaults).items()))))

    def reload(self, sites, awaited=RELOADED):
        """Gives the line of the log that has the awaited words."""
        before = len(self.log())
        self.write(sites)
        self.process.send_signal(signal.SIGHUP)
        return eventually(lambda: re.search(re.escape(awaited) + ".*\n", self.log()[before:]))[0]

    def __getitem__(self, name):
        return SiteClient(self.port, self.urls[name], self.ca_file)

    def await_crawl(self, name, pages):
        eventually(lambda: self.api("health", {"site": name})["public_pages"] >= pages)


def serve_two_on_one_host(wornpath, origin, docs_keys=None):
    """main is at /, with one visit and with docs as its partner. docs is at /docs/, with two visits."""
    build(origin, {"/": ["/a"], "/a": ["/b"], "/b": []})
    build(origin, {"/docs/": ["/docs/x"], "/docs/x": ["/docs/y"], "/docs/y": []})
    sites = {
        "main": {"url": "http://127.0.0.1:PORT/", "origin": origin.url, "partners": "docs"},
        "docs": {"url": "http://127.0.0.1:PORT/docs/", "origin": origin.url} | (docs_keys or {}),
    }
    server = Several(wornpath, sites, {"learn": {"min_visitors": 1}})
    for name in sites:
        server.await_crawl(name, 3)
    server.walk(["/", "/a", "/b"], "first")
    for reader in ["second", "third"]:
        server.walk(["/docs/", "/docs/x"], reader)
    catch_up(server)
    return server
