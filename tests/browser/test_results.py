"""The results page and the panel's search box, in a real browser."""

import html

import pytest
from selenium.webdriver import ActionChains, Keys

from browser.sites import crawled, document, serve_pages
from support.searches import choices, counts
from support.several import Several
from support.waiting import eventually

STRICT = {"Content-Security-Policy": "default-src 'self'; require-trusted-types-for 'script'"}
MARKUP = '<img src=x onerror="document.title=1">'
OPTIONS = "#wornpath [role=option]"
LAYOUT = """[scrollX, scrollY, document.documentElement.scrollHeight, document.documentElement.scrollWidth,
    [...document.querySelectorAll('main, footer, #wornpath')].map(e => e.getBoundingClientRect().toJSON())]"""


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def focused(browser):
    return browser.js("document.activeElement.href ?? document.activeElement.name ?? ''")


def type_in_panel(browser, url, text):
    browser.get(url)
    browser.wait_for_refresh()
    browser.open_panel()
    box = browser.find("#wornpath [name=q]")
    box.click()
    before = browser.js(LAYOUT)
    box.send_keys(text)
    wait_for_options(browser, text)
    assert browser.js(LAYOUT) == before
    return box


def wait_for_options(browser, text):
    last = "document.querySelector('#wornpath :popover-open > :last-child mark')?.textContent"
    eventually(lambda: browser.js(last) == text)


def test_a_result_is_chosen_without_javascript(browser, origin, wornpath):
    serve_pages(origin)
    proxy = crawled(wornpath.reverse(origin))
    browser.emulate(javascript=False)
    browser.get(proxy.url + "/_wornpath/search")
    press(browser, "topicb", Keys.ENTER)
    assert browser.find(".results mark").text == "topicb"
    browser.find(".results a").click()
    eventually(lambda: choices(wornpath) == {"/b": 1})
    assert counts(wornpath) == {"topicb": (1, 0, 1)}
    browser.back()
    browser.find(".similar").click()
    assert browser.find(".clue bdi").text == "Page b"


def test_keys_reach_a_cached_result_whose_choice_counts(browser, origin, wornpath):
    serve_pages(origin, headers={"Cache-Control": "max-age=3600"})
    proxy = crawled(wornpath.reverse(origin))
    browser.get(proxy.url + "/b")
    browser.get(proxy.url + "/_wornpath/search?q=page")
    first, second = [link.get_property("href") for link in browser.find_all(".results h2 a")[:2]]
    steps = [("/", "q"), (Keys.DOWN, first), (Keys.DOWN, second), (Keys.UP, first), (Keys.ESCAPE, "q")]
    for key, expected in steps:
        press(browser, key)
        assert focused(browser) == expected
    assert browser.find("[name=q]").get_property("value") == "page"
    browser.find('.results h2 a[href$="/b"]').send_keys(Keys.ENTER)
    browser.wait_for_path("/b")
    assert browser.came_from_cache()
    eventually(lambda: choices(wornpath) == {"/b": 1})
    assert browser.errors() == []


@pytest.mark.parametrize("mode", ["inline", "script"])
def test_results_come_as_the_reader_types_under_a_strict_policy(browser, origin, wornpath, mode):
    serve_pages(origin, headers=STRICT)
    proxy = crawled(wornpath.reverse(origin, {"panel.mode": mode}))
    box = type_in_panel(browser, proxy.url + "/a", "topicb")
    assert (box.aria_role, box.get_attribute("aria-expanded")) == ("combobox", "true")
    press(browser, Keys.ESCAPE)
    assert (box.get_attribute("aria-expanded"), box.get_property("value")) == ("false", "topicb")
    assert browser.is_open()
    press(browser, Keys.DOWN)
    wait_for_options(browser, "topicb")
    press(browser, Keys.UP, Keys.DOWN, Keys.DOWN)
    active = browser.find("#" + box.get_attribute("aria-activedescendant"))
    assert (active.aria_role, active.get_attribute("aria-selected")) == ("option", "true")
    press(browser, Keys.ENTER)
    browser.wait_for_path("/b")
    eventually(lambda: choices(wornpath) == {"/b": 1})
    assert counts(wornpath) == {"topicb": (1, 0, 1)}
    assert browser.errors() == []


def test_a_late_answer_is_dropped(browser, origin, wornpath):
    serve_pages(origin)
    box = type_in_panel(browser, crawled(wornpath.reverse(origin)).url + "/a", "topic")
    browser.execute_script(
        """const usual = fetch;
        window.fetch = async (url) => {
          window.fetch = usual;
          const answer = await (await usual(url)).json();
          await new Promise((resolve) => (window.release = resolve));
          return {status: 200, headers: new Headers(), json: () => answer};
        };"""
    )
    box.send_keys("b")
    eventually(lambda: browser.js("'release' in window"))
    box.send_keys(Keys.BACKSPACE, "c")
    wait_for_options(browser, "topicc")
    browser.execute_async_script("release(); setTimeout(arguments[0])")
    assert browser.find_all(OPTIONS)[-1].text.endswith("topicc")


def test_markup_stays_text_and_the_list_stays_on_a_phone_s_screen(browser, origin, wornpath):
    serve_pages(origin)
    text = html.escape(MARKUP)
    body = f'<main><p>{"Filler. " * 80}</p><h2 id="{text}">{text}</h2><p>😀 needle {text}</p>'
    body += "<aside data-wornpath></aside></main><footer>End</footer>"
    origin.serve("/a", document(body).replace("Page a", f"Page {text}").encode())
    proxy = crawled(wornpath.reverse(origin))
    browser.emulate(size=(360, 640), phone=True)
    type_in_panel(browser, proxy.url + "/a", f"needle {MARKUP}")
    assert MARKUP in browser.find(OPTIONS).get_property("textContent")
    edges = browser.box("#wornpath [role=listbox]")
    assert 0 <= edges["left"] < edges["right"] <= 360 and 0 <= edges["top"] < edges["bottom"] <= 640
    assert browser.find_all("img") == []

    browser.find_all(OPTIONS)[-1].click()
    assert browser.find(".results h2").text == f"Page {MARKUP}"
    assert "needle" in [mark.text for mark in browser.find_all(".results p mark")]
    assert browser.find(".section").text == MARKUP
    assert browser.find_all("img") == [] and browser.js("document.documentElement.scrollWidth") == 360
    browser.find(".section").click()
    assert browser.find("h2:target").text == MARKUP
    assert browser.errors() == []


def test_a_partners_result_shows_its_host_and_is_a_plain_link(browser, wornpath, make_origin):
    sites = {}
    for name, host in [("docs", "127.0.0.1"), ("blog", "localhost")]:
        origin = make_origin()
        origin.page("/", "Home", links=[f"/{name}"])
        origin.page(f"/{name}", f"Compost on the {name}")
        sites[name] = {"url": f"http://{host}:PORT/", "origin": origin.url}
    sites["docs"]["partners"] = "blog"
    server = Several(wornpath, sites)
    eventually(lambda: len(server["docs"].found("compost")) == 2)
    browser.get(server.urls["docs"] + "_wornpath/search?q=compost")
    addresses = {each.text for each in browser.find_all(".results cite")}
    assert addresses == {"docs", f"localhost:{server.port} › blog"}
    browser.get(server.urls["docs"])
    browser.open_panel()
    browser.find("#wornpath [name=q]").send_keys("compost")
    browser.find(f'#wornpath [role=option][href^="{server.urls["blog"]}"]').click()
    eventually(lambda: browser.current_url == server.urls["blog"] + "blog")
