"""The panel sits well on any page, and leaves the page as it was."""

import pytest
from selenium.webdriver import ActionChains, Keys

from browser.sites import LINKS, LONG_TEXT, crawled, document, serve_pages
from support.manuals import PYTHON_MANUAL, SQLITE_MANUAL
from support.waiting import eventually

SHORT = f"<main>{LINKS}</main>"
LONG = f"<main>{LINKS}{LONG_TEXT}</main>"
SIDEBAR = "<nav>Menu</nav>"
FOOTER = "<footer>Footer</footer>"

# name: (body, style, where the script puts the panel)
LAYOUTS = {
    "short": (SHORT, "", "page"),
    "footer": (LONG + FOOTER, "", "page"),
    "bare text below": (LONG + "Last words", "", "page"),
    "flex row": (SIDEBAR + LONG, "body{display:flex;gap:30px} body>*{flex:1}", "page"),
    "grid": (SIDEBAR + LONG + FOOTER, "body{display:grid;grid-template-columns:200px 1fr}", "page"),
    "centred": (
        SHORT,
        "body{display:grid;place-content:center;height:100vh;margin:0} main{width:400px}",
        "page",
    ),
    "sticky footer": (
        SHORT + FOOTER,
        "body{display:flex;flex-direction:column;min-height:100vh;margin:0} main{flex:1}",
        "corner",
    ),
    "nearly a screenful": (SHORT, "main{height:calc(100vh - 60px)}", "corner"),
    "absolute body": (LONG, "body{position:absolute;top:40px;left:100px;right:100px}", "page"),
    "absolute panes": (
        SIDEBAR + LONG,
        "nav,main{position:absolute;inset:0;overflow:auto} main{left:200px}",
        "corner",
    ),
    "fixed shell": (LONG, "main{position:fixed;inset:0;overflow:auto}", "corner"),
    "fixed sidebar": (
        SIDEBAR + LONG,
        "nav{position:fixed;inset:0 auto 0 0;width:200px} main{margin-left:220px}",
        "page",
    ),
    "unscrollable": (
        LONG,
        "html,body{height:100%;margin:0;overflow:hidden} main{height:100%;overflow:auto}",
        "corner",
    ),
    "cut off": (LONG, "body{overflow:hidden}", "corner"),
    "right to left": (SIDEBAR + LONG, "html{direction:rtl} body{display:flex} nav{width:200px}", "page"),
    "overbearing rules": (
        LONG,
        "div,ol,summary,details,form{display:none!important} li{font-size:90px!important}"
        "body:has(dialog[open]) main{margin:99px}",
        "page",
    ),
}

CONTENT = "[...document.querySelectorAll('body *:not(#wornpath, #wornpath *, link, script, style)')]"
GEOMETRY = f"""[document.documentElement.clientWidth, ...{CONTENT}.map(element => {{
    const {{x, y, width, height}} = element.getBoundingClientRect();
    return width || height ? [x + scrollX, y + scrollY, width, height] : null;
}})]"""
COVERED_TEXT = f"""[document.body, ...{CONTENT}].flatMap(e => [...e.childNodes]).filter(node => {{
    if (!(node instanceof Text) || !node.parentElement.checkVisibility()) return false;
    const range = new Range(), panel = document.querySelector('#wornpath > details').getBoundingClientRect();
    range.selectNode(node);
    return [...range.getClientRects()].some(box =>
        box.right > panel.left && box.left < panel.right && box.bottom > panel.top && box.top < panel.bottom);
}}).map(node => node.data)"""


@pytest.fixture
def show(browser, origin, wornpath):
    """Opens a page through the proxy, as /a of a small site."""

    def open_page(page, settings=None):
        serve_pages(origin)
        origin.serve("/a", page)
        proxy = crawled(wornpath.reverse(origin, settings))
        browser.get(proxy.url + "/a")
        return proxy

    return open_page


def assert_covers_no_more_than_a_button(browser):
    if browser.place() == "corner":
        box = browser.box("#wornpath")
        assert 24 <= box["width"] <= 48 and 24 <= box["height"] <= 48
    else:
        assert browser.js(COVERED_TEXT) == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_content_keeps_its_size_and_place(browser, origin, show, layout):
    body, style, place = LAYOUTS[layout]
    proxy = show(document(body, style))
    browser.wait_for_refresh()
    assert browser.place() == place
    with_script = browser.js(GEOMETRY)
    assert_covers_no_more_than_a_button(browser)
    browser.follow_suggestion("/b")
    assert browser.errors() == []

    browser.emulate(javascript=False)
    browser.get(proxy.url + "/a")
    without_script = browser.js(GEOMETRY)
    assert browser.place() == "corner"
    assert_covers_no_more_than_a_button(browser)
    browser.follow_suggestion("/c")

    browser.get(origin.url + "/a")
    assert with_script == without_script == browser.js(GEOMETRY)


@pytest.mark.parametrize("size", [(1280, 900), (390, 800)], ids=["wide", "narrow"])
@pytest.mark.parametrize(
    "manual, path",
    [(SQLITE_MANUAL, "/lang_update.html"), (PYTHON_MANUAL, "/library/zlib.html")],
    ids=["sqlite", "python"],
)
def test_real_manuals_keep_their_layout(browser, origin, wornpath, manual, path, size):
    origin.serve_folder(manual, gzip=True)
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    browser.emulate(size=size)
    browser.get(origin.url + path)
    direct = browser.js(GEOMETRY)
    browser.get(proxy.url + path)
    eventually(lambda: browser.place() == "page")
    assert browser.js(GEOMETRY) == direct
    assert browser.js(COVERED_TEXT) == []


def test_panel_follows_the_main_content_beside_a_longer_sidebar(browser, show):
    show(document(SIDEBAR + SHORT, "nav{float:left;width:200px;height:3000px} main{margin-left:220px}"))
    panel, main = browser.box("#wornpath"), browser.box("main")
    assert panel["top"] == main["bottom"]
    assert main["left"] <= panel["left"] < panel["right"] <= main["right"]


def test_panel_gives_way_to_growing_content(browser, show):
    show(document(LONG))
    browser.js("document.querySelector('main').insertAdjacentHTML('beforeend', arguments[0])", LONG_TEXT)
    eventually(lambda: browser.box("#wornpath")["top"] >= browser.box("main")["bottom"])
    assert browser.place() == "page"


def test_longer_list_never_brings_a_scrollbar(browser, show):
    show(document(SHORT))
    browser.wait_for_refresh()
    assert browser.place() == "page"
    widths = browser.execute_script(
        """const list = document.querySelector('#wornpath ol');
        const before = document.documentElement.clientWidth;
        for (let i = 0; i < 99; i++) list.append(list.firstChild.cloneNode(true));
        return new Promise(done =>
            requestAnimationFrame(() => done([before, document.documentElement.clientWidth])));
        """
    )
    assert widths[0] == widths[1] and browser.place() == "corner"


@pytest.mark.parametrize("mode", ["inline", "script"])
def test_panel_opens_in_the_owners_element(browser, show, mode):
    show(document("<aside data-wornpath></aside>" + LONG, "aside{width:240px}"), {"panel.mode": mode})
    assert browser.find("aside > #wornpath").rect["width"] == 240
    assert browser.is_open()
    browser.follow_suggestion("/b")


def test_panel_comes_back_when_the_page_removes_it(browser, show):
    show(document(LONG))
    browser.js("document.body.replaceChildren(document.querySelector('main'))")
    browser.find("#wornpath")
    assert browser.js("getComputedStyle(document.querySelector('#wornpath ol')).display") == "grid"
    browser.follow_suggestion("/b")


def luminance(browser, selector, colour_property):
    channels = browser.execute_script(
        """const paint = new OffscreenCanvas(1, 1).getContext('2d');
        paint.fillStyle = getComputedStyle(arguments[0])[arguments[1]];
        paint.fillRect(0, 0, 1, 1);
        return [...paint.getImageData(0, 0, 1, 1).data];""",
        browser.find(selector),
        colour_property,
    )
    return sum(weight * (value / 255) ** 2.2 for weight, value in zip((0.2126, 0.7152, 0.0722), channels))


@pytest.mark.parametrize(
    "style, preference, javascript, is_dark",
    [
        ("", "dark", True, False),
        ("", "dark", False, False),
        ("body{background:#111;color:#ddd}", "light", True, True),
        ("body{background:#111;color:#ddd}", "light", False, True),
        ("html{color-scheme:light dark}", "dark", True, True),
        ("html{color-scheme:light dark}", "dark", False, True),
        ("html{background:oklch(0.2 0.05 280)} p{color:#fff}", "light", True, True),
    ],
)
def test_colours_follow_the_page_not_the_system(browser, show, style, preference, javascript, is_dark):
    browser.emulate(scheme=preference, javascript=javascript)
    show(document(LONG, style))
    paper = luminance(browser, "#wornpath > details", "backgroundColor")
    assert (paper < 0.5) == is_dark
    for text in ["summary", "p", "a", "small", "input"]:
        darker, lighter = sorted([paper, luminance(browser, f"#wornpath {text}", "color")])
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, text


def test_colours_follow_a_theme_switch(browser, show):
    show(document(LONG, ".night{background:#111;color:#ddd}"))
    browser.js("document.body.classList.add('night')")
    eventually(lambda: luminance(browser, "#wornpath > details", "backgroundColor") < 0.1)


@pytest.mark.parametrize("javascript", [True, False])
def test_panel_fits_a_phone(browser, origin, wornpath, javascript):
    serve_pages(origin, head='<meta name="viewport" content="width=device-width">')
    origin.page("/b", "Page " + "Unbroken" * 20)
    browser.emulate(size=(320, 568), phone=True, javascript=javascript)
    browser.get(crawled(wornpath.reverse(origin)).url + "/a")
    browser.open_panel()
    box = browser.box("#wornpath")
    assert "/b" in browser.suggestions()
    assert 0 <= box["left"] and box["right"] <= 320 and box["width"] > 260
    assert browser.js("document.documentElement.scrollWidth") == 320


def test_panel_is_not_printed(browser, show):
    show(document(LONG))
    assert browser.box("#wornpath")["height"] > 0
    browser.emulate(media="print")
    assert browser.box("#wornpath")["height"] == 0


def test_keyboard_opens_closes_and_follows(browser, show):
    show(document(LONG, "body{overflow:hidden} *{outline:none!important}"))
    browser.wait_for_refresh()
    first = browser.suggestions()[0]

    def press(*keys):
        ActionChains(browser).send_keys(*keys).perform()

    press(Keys.TAB * 3)
    summary = browser.find("#wornpath summary")
    assert browser.switch_to.active_element == summary
    assert summary.value_of_css_property("outline-style") == "solid"
    press(Keys.ENTER, Keys.TAB)
    assert browser.is_open()
    press(Keys.ESCAPE)
    assert not browser.is_open() and browser.switch_to.active_element == summary
    press(Keys.ENTER, Keys.TAB, Keys.ENTER)
    browser.wait_for_path(first)


@pytest.mark.parametrize("javascript", [True, False])
def test_site_under_a_path_with_a_base_elsewhere(browser, origin, wornpath, javascript):
    serve_pages(origin, "/docs")
    origin.page("/docs/a", "Page a", head='<base href="http://elsewhere.test/x/">')
    port = wornpath.free_port()
    proxy = wornpath.reverse(origin, site=f"http://127.0.0.1:{port}/docs/", port=port)
    browser.emulate(javascript=javascript)
    browser.get(crawled(proxy, "/docs").url + "/docs/a")
    assert browser.place() == ("page" if javascript else "corner")
    browser.open_panel()
    browser.find("#wornpath [name=q]").send_keys("topicc", Keys.ENTER)
    browser.find(".results a").click()
    browser.wait_for_path("/docs/c")
    assert browser.errors() == []


def test_search_page_says_when_nothing_is_found(browser, show):
    show(document(SHORT))
    browser.find("#wornpath [name=q]").send_keys("<em>zèbre</em>", Keys.ENTER)
    assert "<em>zèbre</em>" in browser.find("main .empty").text
    assert browser.find("[name=q]").get_property("value") == "<em>zèbre</em>"
    assert browser.errors() == []
