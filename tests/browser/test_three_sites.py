"""One server in front of Python's manual, SQLite's manual in a folder, and a DokuWiki."""

import contextlib

import pytest
from selenium.webdriver.common.keys import Keys

from browser.dokuwiki import running_dokuwiki
from browser.trusting import TrustingChromium, follow_advice
from support.manuals import PYTHON_MANUAL, SQLITE_MANUAL
from support.nginx import running_nginx
from support.several import Several
from support.site import catch_up
from support.waiting import eventually

RESOLVER = "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
WIKI = {
    "start": "====== Team ======\n[[backups]] and the [[rota]]",
    "backups": "====== Backups ======\nEach release copies the database. [[rota]]",
    "rota": "====== Rota ======\nWho is on call for a release. [[start]]",
}


@pytest.fixture
def server(tmp_path, wornpath, authority):
    with contextlib.ExitStack() as stack:
        python = stack.enter_context(running_nginx(tmp_path / "python", f"root {PYTHON_MANUAL}; gzip on;"))
        in_folder = f"location /sqlite/ {{ alias {SQLITE_MANUAL}/; }}"
        sqlite = stack.enter_context(running_nginx(tmp_path / "sqlite", in_folder))
        wiki = stack.enter_context(running_dokuwiki(tmp_path / "wiki", WIKI, {}, ["* @ALL 1"]))
        sites = {
            "python": {"url": "https://python.localhost:PORT/", "origin": python.url},
            "sqlite": {"url": "https://shared.localhost:PORT/sqlite/", "origin": sqlite.url},
            "wiki": {"url": "http://wiki.localhost:PORT/", "origin": wiki.url, "panel.heading": "See also"},
        }
        for name, host in {"python": "python.localhost", "sqlite": "shared.localhost"}.items():
            certificate = authority.issue([host])
            sites[name] |= {"tls.certificate": certificate.file, "tls.key": certificate.key_file}
        defaults = {
            "origin": {"ca_file": authority.ca_file},
            "crawl": {"pages": 60},
            "learn": {"min_visitors": 1},
        }
        server = Several(wornpath, sites, defaults, authority.ca_file)
        server.sites = sites
        for name in sites:
            eventually(lambda: server.api("health", {"site": name})["crawl"]["rounds"])
        catch_up(server)
        yield server
        server.stop()


@pytest.fixture
def browser(server, wornpath, authority):
    follow_advice(wornpath, instead=authority.ca_file)
    with TrustingChromium(wornpath.folder, [RESOLVER]) as chromium:
        yield chromium


def addresses(browser, selector):
    return set(browser.js("[...document.querySelectorAll(arguments[0])].map(a => a.href)", selector))


def panel_on(browser, url):
    browser.get(url)
    browser.wait_for_refresh()
    return eventually(lambda: addresses(browser, "#wornpath li a"))


def search(browser, words):
    browser.open_panel()
    browser.find("#wornpath [type=search]").send_keys(words, Keys.ENTER)
    eventually(lambda: "/_wornpath/search" in browser.current_url)
    return eventually(lambda: {url for url in addresses(browser, "main ol a") if "/_wornpath/" not in url})


def click_to(browser, url):
    """Follows a link to another site, as if the page had one."""
    link = "Object.assign(document.createElement('a'), {href: arguments[0]})"
    browser.js(f"document.body.appendChild({link}).click()", url)
    eventually(lambda: browser.current_url == url)
    browser.wait_for_refresh()


def sites_of(server, urls):
    return {next((name for name, home in server.urls.items() if url.startswith(home)), url) for url in urls}


def test_three_real_sites_stay_apart_until_one_names_a_partner(server, browser, wornpath):
    python, about = server.urls["python"], server.urls["sqlite"] + "about.html"
    for name, home in server.urls.items():
        panel_on(browser, home)
        for other in server.urls.values():
            click_to(browser, other + "?from=" + name)
    catch_up(server)
    for name, home in server.urls.items():
        assert sites_of(server, panel_on(browser, home)) == {name}
        assert ("See also" in browser.find("#wornpath summary").text) == (name == "wiki")
        assert sites_of(server, search(browser, "release")) == {name}
    assert all(len(sites_of(server, [row["from"], row["to"]])) == 1 for row in wornpath.export("links"))

    server.sites["python"]["partners"] = "sqlite"
    server.reload(server.sites)
    panel_on(browser, python + "about.html")
    click_to(browser, about)
    catch_up(server)
    assert about in panel_on(browser, python + "about.html")
    assert sites_of(server, search(browser, "serverless")) == {"sqlite"}
    assert sites_of(server, panel_on(browser, about)) == {"sqlite"}
