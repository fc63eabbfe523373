"""The proxies that are compared. A new one is a Contender, and a line in CONTENDERS."""

import contextlib
from abc import ABC, abstractmethod
from pathlib import Path

from bench.load import Readers
from bench.report import progress
from bench.site import Site
from support.client import Response
from support.nginx import Nginx, running_nginx
from support.program import Proxy, Wornpath


class Contender(ABC):
    """A running proxy with one worker, in front of the origin, and its readers."""

    name: str

    def __init__(self, stack: contextlib.ExitStack, folder: Path, site: Site, origin: Nginx) -> None:
        self.site = site
        self.proxy = self.start(stack, folder, origin)
        self.readers = Readers(self.proxy, site.paths)

    @abstractmethod
    def start(self, stack: contextlib.ExitStack, folder: Path, origin: Nginx) -> Nginx | Proxy:
        """Starts it in the new `folder`, until `stack` closes."""

    @abstractmethod
    def check_page(self, response: Response) -> None:
        """Asserts that it did its whole job on the site's page."""

    def check_afterwards(self) -> str | None:
        """Checks what the rounds left behind, and says what it found."""
        return None


class NginxSubFilter(Contender):
    """nginx at its cheapest: pooled connections, buffers that hold the page, one short tag, gzip level 1."""

    name = "nginx sub_filter"
    MARK = "</head>"
    REPLACEMENT = '<script src="/panel.js" async></script></head>'

    def start(self, stack: contextlib.ExitStack, folder: Path, origin: Nginx) -> Nginx:
        upstream = f"""upstream origin {{
            server 127.0.0.1:{origin.port};
            keepalive 64;
            keepalive_requests 100000000;
        }}"""
        location = f"""location / {{
            proxy_pass http://origin;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
            proxy_set_header Accept-Encoding "";  # sub_filter cannot read gzip
            proxy_max_temp_file_size 0;
            proxy_buffer_size 64k;
            proxy_buffers 4 64k;
            proxy_busy_buffers_size 128k;
            sub_filter '{self.MARK}' '{self.REPLACEMENT}';
            sub_filter_once on;
            gzip on;
            gzip_proxied any;
            gzip_comp_level 1;
        }}"""
        return stack.enter_context(running_nginx(folder, location, upstream))

    def check_page(self, response: Response) -> None:
        expected = self.site.page.replace(self.MARK.encode(), self.REPLACEMENT.encode(), 1)
        assert response.content == expected != self.site.page, "nginx did not add its tag"


class LearningWornpath(Contender):
    """A reverse serve on a crawled map, with the default ranking, panel and learning."""

    name = "wornpath"

    def start(self, stack: contextlib.ExitStack, folder: Path, origin: Nginx) -> Proxy:
        folder.mkdir()
        self._program = stack.enter_context(Wornpath(folder))
        del self._program.env["G_SLICE"]  # a setting for leak checks, which users do not have
        progress("crawling the site")
        self._program.run("crawl", f"{origin.url}/")
        return self._program.reverse(origin, {"server.threads": 1, "server.trusted_proxies": "127.0.0.1"})

    def check_page(self, response: Response) -> None:
        assert response.content.startswith(self.site.page), "wornpath changed the page's own bytes"
        assert len(response.panel or []) == 10, f"the panel is not full: {response.panel}"

    def check_afterwards(self) -> str:
        self.proxy.terminate()
        links = self._program.links().values()
        votes, shortcuts = (sum(link[rule] for link in links) for rule in ("frequency", "transitivity"))
        clicks = self.readers.clicks
        finding = f"{clicks:,} clicks left {votes:,} frequency and {shortcuts:,} transitivity votes"
        assert shortcuts and clicks - self.readers.clicks_in_doubt <= votes <= clicks, finding
        return finding


# The first is the yardstick for the ratios.
CONTENDERS: list[type[Contender]] = [NginxSubFilter, LearningWornpath]
