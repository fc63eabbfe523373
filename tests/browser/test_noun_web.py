"""A person in the noun web."""

from selenium.webdriver.common.keys import Keys

from support.site import catch_up
from support.waiting import eventually


def test_two_clicks_make_links_that_clue_words_then_follow(wornpath, browser):
    proxy = wornpath.start("simulate", "nouns", "--serve")
    catch_up(proxy)
    browser.get(proxy.url)
    trail = []
    while True:
        browser.wait_for_refresh()
        trail.append((browser.js("location.pathname"), browser.find("h1").text))
        assert len(browser.suggestions()) == 10 and browser.place() == "slot"
        if len(trail) == 3:
            break
        browser.follow_suggestion(next(path for path in browser.suggestions() if path != trail[0][0]))
    (first, first_word), (second, second_word), (third, third_word) = trail

    browser.get(proxy.url + first)
    browser.wait_for_refresh()
    eventually(lambda: browser.suggestions()[:2] == [second, third])
    browser.find("#words").send_keys(f"{first_word} {third_word}", Keys.ENTER)
    assert browser.find(".results h2").text == second_word
    assert browser.errors() == []
