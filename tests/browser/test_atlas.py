"""The dashboard's Map and Playground views."""

import itertools

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select

from browser.dashboard import Dashboard
from support.sections import DRAFT, MARKUP, SECTIONS, serving_sections
from support.waiting import eventually

# Keeps the boxes of the texts that the canvas's latest frame drew.
WATCH_LABELS = """
    const pen = document.querySelector('canvas').getContext('2d');
    const {clearRect, fillText} = pen;
    pen.clearRect = (...box) => { window.labels = []; clearRect.apply(pen, box); };
    pen.fillText = (text, x, y) => {
        const [across, up] = [pen.measureText(text).width / 2, pen.font.match(/(\\d+)px/)[1] / 2];
        labels.push({text, left: x - across, right: x + across, top: y - up, bottom: y + up});
        fillText.call(pen, text, x, y);
    };
"""


@pytest.fixture(scope="module")
def sections(tmp_path_factory):
    with serving_sections(tmp_path_factory.mktemp("sections")) as served:
        yield served


def prefer(browser, motion="reduce", scheme="light"):
    features = {"prefers-reduced-motion": motion, "prefers-color-scheme": scheme}
    listed = [{"name": name, "value": value} for name, value in features.items()]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": listed})


@pytest.fixture
def dashboard(browser, sections):
    prefer(browser)
    return Dashboard(browser, sections.proxy)


def view_of(browser):
    return browser.js("({...document.querySelector('canvas').__zoom})")


def is_at_rest(browser):
    """d3 shares one gesture among movements, so the end of one can cut the next short."""
    return browser.js("(c => !c.__transition && !c.__zooming)(document.querySelector('canvas'))")


def drawn(browser, text):
    return [label for label in browser.js("window.labels ?? []") if label["text"] == text]


def overlapping(boxes):
    return [
        (a, b)
        for a, b in itertools.combinations(boxes, 2)
        if max(a["left"], b["left"]) < min(a["right"], b["right"])
        and max(a["top"], b["top"]) < min(a["bottom"], b["bottom"])
    ]


def test_the_map_pans_and_zooms_by_buttons_keys_mouse_and_touch(browser, dashboard):
    dashboard.open("map")
    canvas = browser.find("canvas")
    whole = eventually(lambda: view_of(browser)["k"] != 1 and view_of(browser))
    box = browser.box("canvas")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def pinch():
        for kind, reach in [("touchStart", 20), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)]:
            fingers = [{"x": x - reach, "y": y, "id": 0}, {"x": x + reach, "y": y, "id": 1}] if reach else []
            browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    wheel = {"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": -200}
    for action, rises in [
        (lambda: dashboard.press("+"), "k"),
        (lambda: canvas.send_keys("+"), "k"),
        (lambda: canvas.send_keys(Keys.ARROW_LEFT), "x"),
        (ActionChains(browser, duration=0).drag_and_drop_by_offset(canvas, 0, 50).perform, "y"),
        (lambda: browser.execute_cdp_cmd("Input.dispatchMouseEvent", wheel), "k"),
        (pinch, "k"),
    ]:
        eventually(lambda: is_at_rest(browser))
        action()
        eventually(lambda: view_of(browser)[rises] > whole[rises] + 0.1 and is_at_rest(browser))
        canvas.send_keys("0")
        eventually(lambda: view_of(browser) == pytest.approx(whole))
    dashboard.check()


def test_a_topic_opens_to_labelled_pages_that_lead_to_their_traffic(browser, dashboard):
    dashboard.open("map")
    browser.execute_script(WATCH_LABELS)
    assert len(dashboard.texts("[aria-label=Topics] li")) == len(SECTIONS)
    browser.find("[aria-label=Topics] button").click()
    page = dashboard.texts("[aria-label=Pages] .name")[0]
    label = eventually(lambda: drawn(browser, page))[0]
    assert overlapping(browser.js("labels")) == []
    box = browser.box("canvas")
    offset = [(label["left"] + label["right"] - box["width"]) / 2, label["top"] - box["height"] / 2]
    mouse = ActionChains(browser, duration=0)
    mouse.move_to_element_with_offset(browser.find("canvas"), *offset).click().perform()
    eventually(lambda: dashboard.text("#map-chosen") == page)
    url = dashboard.parameters()["url"]
    dashboard.follow("See its traffic")
    assert (dashboard.text("#title"), dashboard.parameters()["url"]) == ("Pages", url)


def test_the_map_centres_on_a_page_from_the_address_or_the_search(browser, dashboard, sections):
    browser.emulate(size=(390, 800))
    prefer(browser, scheme="dark")
    dashboard.open("map", url=sections.site + "/p0")
    assert dashboard.text("#map-chosen") == "Apple 0"
    assert "Bridge 1" in dashboard.texts("[aria-label='Strongest links'] .name")
    browser.execute_script(WATCH_LABELS)
    browser.find("#map-search").send_keys("comet 3")
    eventually(lambda: dashboard.texts("[role=option] :first-child")[:2] == ["Comet 30", "Comet 34"])
    browser.find("#map-search").send_keys(Keys.ARROW_DOWN, Keys.ENTER)
    assert dashboard.text("#map-chosen") == "Comet 34"
    width = browser.box("canvas")["width"]
    eventually(lambda: any(abs(box["left"] + box["right"] - width) < 2 for box in drawn(browser, "Comet 34")))

    dashboard.open("map", url="/p2")
    assert dashboard.text("#map-chosen") == MARKUP
    for summary in browser.find_all(".map-outline summary"):
        summary.click()
    eventually(lambda: len(dashboard.texts(".map-outline a")) == len(sections.links) + 1)
    assert MARKUP in dashboard.texts(".map-outline a") and not browser.find_all("#stage img")
    dashboard.check()
    assert "not on the map" in dashboard.open("map", url="/nowhere").text()


def test_the_playground_scrubs_through_a_search_by_words_and_clues(browser, dashboard, sections):
    dashboard.open("playground")
    dashboard.after(lambda: browser.find("#playground-words").send_keys("apple", Keys.ENTER))
    answer = sections.proxy.api("playground", {"q": "apple"})
    assert dashboard.texts(".playground-results a") == [row["page"]["title"] for row in answer["results"]]
    assert (dashboard.text("#trace-play"), dashboard.text(".trace-caption strong")) == ("Play", "Results")
    boxes = "[...document.querySelectorAll('.labels text')].map(e => e.getBoundingClientRect().toJSON())"
    assert len(browser.js(boxes)) >= 10 and overlapping(browser.js(boxes)) == []
    browser.find("#trace-step").send_keys(Keys.HOME)
    assert dashboard.text(".trace-caption strong") == "Start from the words"
    assert not browser.find_all(".flowing path")
    browser.find("#trace-step").send_keys(Keys.ARROW_RIGHT)
    assert dashboard.text(".trace-caption strong") == "Round 1 from the words"
    assert browser.find_all(".flowing path")

    browser.find("#playground-words").clear()
    browser.find("#playground-clue").send_keys("Apple 0")
    eventually(lambda: dashboard.texts("[role=option] :first-child") == ["Apple 0"])
    dashboard.after(browser.find("[role=option]").click)
    dashboard.after(lambda: Select(browser.find("#playground-method")).select_by_value("agent"))
    browser.find("#trace-step").send_keys(Keys.HOME, Keys.ARROW_RIGHT)
    assert "The agent explores “Apple 0”" in dashboard.text(".trace-caption")
    assert DRAFT[1:] in dashboard.texts(".playground-results a")
    dashboard.check()
    dashboard.after(lambda: Select(browser.find("#playground-as")).select_by_value("stranger"))
    assert DRAFT[1:] not in dashboard.texts(".playground-results a")
    dashboard.follow("×")
    assert "clues" not in dashboard.parameters()


def test_the_trace_plays_by_itself_and_shows_markup_as_text(browser, dashboard):
    browser.emulate(size=(390, 800))
    prefer(browser, motion="no-preference", scheme="dark")
    dashboard.open("playground", q=MARKUP, clues="/p2")
    assert browser.js("document.getElementById('trace-play').textContent") == "Pause"
    eventually(lambda: browser.find("#trace-step").get_property("valueAsNumber") > 0)
    browser.find("#trace-step").send_keys(Keys.END)
    assert dashboard.text("#trace-play") == "Play"
    assert browser.find("#playground-words").get_property("value") == MARKUP
    assert dashboard.text(".clue-chip bdi") == MARKUP
    assert dashboard.texts(".playground-results a")[0] == MARKUP and not browser.find_all("#stage img")
    dashboard.check()


def test_a_clue_that_is_unknown_can_be_removed(browser, dashboard):
    dashboard.open("playground", q="apple", clues="/nowhere")
    assert "no page is known" in dashboard.text("[role=alert]")
    dashboard.follow("×")
    assert len(dashboard.texts(".playground-results li")) == 10
