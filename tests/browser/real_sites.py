"""Nine real sites, each behind a reverse proxy with default settings."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

from browser.dokuwiki import address, running_dokuwiki
from browser.generators import CHORES, GENERATORS, MONTHS, PAGES, Site, build_once, shared_folder
from browser.mediawiki import running_mediawiki
from support.manuals import DJANGO_MANUAL, POSTGRESQL_MANUAL, PYTHON_MANUAL, SQLITE_MANUAL
from support.nginx import running_nginx
from support.origin import Origin
from support.ports import reserved_port
from support.program import Proxy, Wornpath
from support.site import catch_up, public, suggested
from support.waiting import eventually

# A style sheet of Django's manual imports this unfilled template, which would be an error in the console.
DJANGO_IMPORT = "/_static/%7B%7B%20pathto('_static/fontawesome/css/fa-brands.min.css',%201)%20%7D%7D"
# The logo has no size until it has loaded, and then moves the whole page, with or without a panel.
SQLITE_LOGO = {"/sqlite.css": ".logo { width: 220px; height: 101px; }"}


class RealSite(NamedTuple):
    # Takes pytest's tmp_path_factory and the proxy's address; gives a context manager for the origin.
    running_origin: Callable
    long: str
    short: str
    # These three are selectors, which hold on both pages.
    main: str
    footer: str | None
    pager: str | None  # the previous/next bar below the content
    proxy: Proxy | None = None  # while it runs

    @property
    def pages(self):
        return {"long": self.proxy.url + self.long, "short": self.proxy.url + self.short}


def manual(folder, *crawled, more_style=None):
    """The whole manual, with a robots.txt that keeps the crawl to the paths that begin so."""
    rules = [f"Allow: {path}" for path in ["/$", "/index.html", *crawled]]

    @contextlib.contextmanager
    def running(tmp_path_factory, url):
        with Origin() as origin:
            origin.serve_folder(folder)
            robots = "\n".join(["User-agent: *", *rules, "Disallow: /", ""])
            origin.serve("/robots.txt", robots, content_type="text/plain")
            for path, rule in (more_style or {}).items():
                file = folder / path[1:]
                own = file.read_text() if file.exists() else ""
                origin.serve(path, own + rule, content_type="text/css")
            yield origin

    return running


def generated(name, **selectors):
    @contextlib.contextmanager
    def running(tmp_path_factory, url):
        with Origin() as origin:
            site = Site(name, build_once(name, shared_folder(tmp_path_factory)), origin, address=url)
            if site.generator.folder != "/":
                origin.serve("/", status=302, headers={"Location": site.home})
            yield origin

    return RealSite(running, GENERATORS[name].path("year"), GENERATORS[name].path("hives"), **selectors)


def wiki_pages(home, heading):
    """Wiki text by page name. `heading` is the wiki's markup for a section's heading."""
    topics = [name.title() for name in PAGES if name not in ("index", "year")]
    pages = {name: f"About {name.lower()}. See [[{other}]] and the [[Year]]."
             for name, other in zip(topics, topics[1:] + topics)}
    pages["Year"] = "".join(f"{heading.format(month)}\n{CHORES} [[{topic}]]\n\n"
                            for month, topic in zip(MONTHS, topics * len(MONTHS)))
    return pages | {home: "Keeping bees: " + ", ".join(f"[[{name}]]" for name in pages)}


@contextlib.contextmanager
def mediawiki(tmp_path_factory, url):
    folder = tmp_path_factory.mktemp("mediawiki")
    with running_mediawiki(folder / "wiki", url, "Keeper", wiki_pages("Main Page", "== {} ==")) as directives:
        with running_nginx(folder / "nginx", directives) as nginx:
            yield nginx


def dokuwiki(tmp_path_factory, url):
    pages = {name.lower(): f"====== {name} ======\n{text}"
             for name, text in wiki_pages("Start", "===== {} =====").items()}
    return running_dokuwiki(tmp_path_factory.mktemp("dokuwiki"), pages, {}, ["* @ALL 1"])


SITES = {
    "python": RealSite(manual(PYTHON_MANUAL, "/tutorial/"),
                       "/tutorial/errors.html", "/tutorial/interactive.html",
                       main="div.body", footer="div.footer", pager=".document ~ .related"),
    "django": RealSite(manual(DJANGO_MANUAL, "/faq/", "/intro/", more_style={DJANGO_IMPORT: ""}),
                       "/intro/tutorial01.html", "/faq/troubleshooting.html",
                       main="#yui-main .yui-g", footer="#ft", pager="#ft .nav"),
    "postgresql": RealSite(manual(POSTGRESQL_MANUAL, "/tutorial"),
                           "/tutorial-window.html", "/tutorial-delete.html",
                           main="body > .sect1", footer=None, pager=".navfooter"),
    # Its text stands straight in the body, and ends with the date of the last change.
    "sqlite": RealSite(manual(SQLITE_MANUAL, "/about", "/f", "/se", "/transactional", "/whentouse", "/zero",
                              more_style=SQLITE_LOGO),
                       "/whentouse.html", "/zeroconf.html",
                       main="body", footer="p:has(#mtimelink)", pager=None),
    "mkdocs": generated("mkdocs", main="article", footer=".md-footer", pager=".md-footer__inner"),
    # The theme hides the site's footer, .VPFooter, on pages with a sidebar.
    "vitepress": generated("vitepress", main="main", footer=".VPDocFooter", pager=".prev-next"),
    "docusaurus": generated("docusaurus", main="article", footer="footer.footer", pager=".pagination-nav"),
    "mediawiki": RealSite(mediawiki, "/wiki/Year", "/wiki/Hives",
                          main="#mw-content-text", footer="#footer", pager=None),
    "dokuwiki": RealSite(dokuwiki, address("year"), address("hives"),
                         main="#dokuwiki__content .page", footer="#dokuwiki__footer", pager=None),
}


def wait_for_links(wornpath, site):
    """Waits for the end of the first crawl, so that the links of both pages no longer change."""
    eventually(lambda: site.proxy.api("health")["crawl"]["rounds"])
    eventually(lambda: public(wornpath) >= {site.long, site.short})
    catch_up(site.proxy)
    eventually(lambda: all(suggested(site.proxy, page) for page in site.pages.values()))


@contextlib.contextmanager
def running_site(name, tmp_path_factory):
    """Yields the site with its proxy, once its pages have links. It suits a fixture of module scope."""
    site = SITES[name]
    with contextlib.ExitStack() as stack:
        wornpath = Wornpath(tmp_path_factory.mktemp(f"wornpath-{name}"))
        port = stack.enter_context(reserved_port())
        origin = stack.enter_context(site.running_origin(tmp_path_factory, f"http://127.0.0.1:{port}"))
        site = site._replace(proxy=stack.enter_context(wornpath).reverse(origin, port=port))
        wait_for_links(wornpath, site)
        yield site
