"""The dashboard's Tuning and Audiences views."""

from browser.dashboard import Dashboard
from support.audiences import HIGH_SYMMETRY, Site, hub_walks, write_walks
from support.waiting import eventually


def test_the_owner_tunes_applies_and_resets(browser, wornpath, origin):
    proxy = wornpath.reverse(origin, {**HIGH_SYMMETRY, "crawl.enabled": "off"})
    wornpath.run("import", write_walks(wornpath, hub_walks(300), proxy.url))
    dashboard = Dashboard(browser, proxy).open("tuning")
    dashboard.press("Tune")
    apply = dashboard.control("Apply")
    assert dashboard.rows("Before and after")[2][:2] == ["After", "0.333"]
    tuned = [row[2] for row in dashboard.rows("Tuned weights")]
    assert proxy.api("tuning")["tuned_at"] is None
    apply.click()
    dashboard.control("Reset")
    assert [row[2] for row in dashboard.rows("Weights in use")] == tuned
    dashboard.check()
    dashboard.follow("Reset")
    assert all(usual == in_use for _, usual, in_use in dashboard.rows("Weights in use"))
    assert dashboard.control("Apply").is_enabled()


def test_the_owner_finds_audiences_applies_and_resets(browser, wornpath, origin):
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    Site(audiences=2, visits=1000, seed=1, pages=30).import_into(wornpath, proxy.url)
    dashboard = Dashboard(browser, proxy).open("groups")
    dashboard.press("Look for groups")
    apply = dashboard.control("Apply")
    assert "2 audiences" in dashboard.text() and "strangers never get them" in dashboard.text()
    apply.click()
    eventually(lambda: len(dashboard.texts("#in-use summary")) == 2)
    browser.find("#in-use summary").click()
    mark = proxy.api("groups")["groups"][0]["pages"][0]
    assert dashboard.rows("Group 1: pages")[0][:2] == [mark["page"]["title"], str(mark["views"])]
    dashboard.check()
    dashboard.follow("Reset")
    assert proxy.api("groups")["groups"] == [] and dashboard.texts("#in-use summary") == []
    assert len(dashboard.texts("#look summary")) == 2 and dashboard.control("Apply").is_enabled()
