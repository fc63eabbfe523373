"""Advice on new links, by command and as a job, and acting on it."""

import json

import pytest

from bench.whatif import Site, address, ends
from support.funnel import reset, serve_funnel
from support.origin import Origin
from support.program import Wornpath, basic
from support.site import catch_up, suggested
from support.waiting import eventually

GOAL = {"goals": ["/thanks"]}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Origin(None) as origin, Wornpath(tmp_path_factory.mktemp("whatif")) as wornpath:
        yield wornpath, serve_funnel(wornpath, origin)


@pytest.fixture
def owner(served):
    return served[0]


@pytest.fixture
def proxy(served):
    yield served[1]
    reset(served[1])


def pairs(links):
    return [(link["from"]["path"], link["to"]["path"]) for link in links]


def pins(proxy):
    return [(rule["pages"]["text"], rule["to"]["text"]) for rule in proxy.api("controls")["rules"]]


def outcome(proxy, body):
    proxy.api("jobs/whatif", body=body)
    return eventually(lambda: (job := proxy.api("jobs/whatif"))["state"] != "running" and job)


def test_the_links_that_save_most_of_the_way_come_first(owner):
    advice = owner.json("whatif", "--goal", "/thanks")
    assert pairs(advice["links"])[:3] == [("/", "/thanks"), ("/shop", "/thanks"), ("/item", "/thanks")]
    assert [(pair[0], link["readers"]) for pair, link in zip(pairs(advice["baseline"]), advice["baseline"])
            ] == [("/shop", 16), ("/item", 16), ("/", 12)]
    assert (advice["goal_visits"], advice["visits"]) == (16, 52)
    assert [link["warning"] for link in advice["links"]] == [None] * 5
    text = owner.run("whatif", "--goal", "/thanks").stdout
    assert "  100.0       12  / → /thanks\n" in text and "%" not in text and "/secret" not in text


def test_a_goal_that_nobody_reached_gets_a_link_from_where_readers_came_close(owner):
    advice = owner.json("whatif", "--goal", "/thanks", "/form")
    assert advice == owner.json("whatif", "--goal", "/thanks", "--goal", "/f*m", "/thanks")
    unreached = advice["goals"][1]
    assert (unreached["visits"], pairs([unreached["best_link"]])) == (0, [("/help", "/form")])
    assert "/help → /form  (a guess)" in owner.run("whatif", "--goal", "/form").stdout


def test_links_that_readers_would_not_get_are_left_out_or_marked(owner, proxy):
    proxy.api("controls/add", body={"kind": "block", "pages": "/", "to": "/th*"})
    proxy.api("controls/add", body={"kind": "pin", "pages": "/sh*", "to": "/thanks"})
    proxy.api("controls/switch", body={"on": False, "pages": "/item"})
    own = {("/cart", "/thanks"): "written", ("/", "/thanks"): "blocked", ("/shop", "/thanks"): "pinned",
           ("/item", "/thanks"): "panel_off", ("/secret", "/thanks"): "hidden_source",
           ("/", "/secret"): "hidden_target", ("/post", "/thanks"): None}
    advice = owner.json("whatif", "--goal", "/thanks", *(word for link in own for word in ("--link", *link)))
    assert dict(zip(pairs(advice["proposed"]), (link["hindrance"] for link in advice["proposed"]))) == own
    assert set(pairs(advice["links"] + advice["baseline"])) & set(own) == {("/post", "/thanks")}
    assert "[1] Its target is not known to be public" in owner.run("whatif", "--goal", "/secret").stdout


def test_apply_pins_and_compares_and_leaves_a_running_comparison_alone_unless_told(owner, proxy):
    first = owner.json("whatif", "--goal", "/thanks", "--apply", "--percent", "10")
    catch_up(proxy)
    assert pins(proxy) == pairs(first["links"])
    [running] = proxy.api("comparison")["comparisons"]
    assert (running["percent"], [goal["text"] for goal in running["goals"]]) == (10, ["/thanks"])

    refused = owner.run("whatif", "--goal", "/form", "--apply", check=False)
    assert refused.returncode == 2 and "--restart" in refused.stderr and len(pins(proxy)) == 5
    second = owner.json("whatif", "--goal", "/form", "--apply", "--restart")
    assert second["applied"]["stopped"] == running["id"] and len(pins(proxy)) == 10
    assert proxy.api("comparison")["comparisons"][0]["goals"][0]["text"] == "/form"
    proxy.api("comparison/stop", body={})
    assert suggested(proxy, "/")[0] == "/thanks"


@pytest.mark.parametrize("arguments, status, words", [
    ([], 2, "name a goal"),
    (["--goal", "/nowhere"], 2, "no page is known at /nowhere"),
    (["--goal", *["/thanks"] * 21], 2, "from 1 to 20"),
    (["--goal", "/thanks", "--link", "/"], 2, "two pages"),
    (["--goal", "/thanks", "--link=/", "/"], 2, "lead to itself"),
    (["--goal", "/thanks", "--link", "/", "/nowhere"], 2, "no page is known at /nowhere"),
    (["--goal", "/thanks", "--apply", "--percent", "100"], 2, "from 1 to 99"),
    (["--goal", "/thanks", "--apply", "--set", "panel.mode=off"], 2, "panel.mode is off"),
    (["--goal", "/thanks", "--percent", "10"], 2, "add --apply"),
    (["--goal", "/thanks", "--restart"], 2, "add --apply"),
    (["--goal", "/*", "--apply"], 1, "no new link would help"),
    (["--goal", "/thanks", "--from", "2031-01-01"], 1, "no visit"),
])
def test_a_wrong_call_is_told_in_one_line_and_changes_nothing(owner, proxy, arguments, status, words):
    result = owner.run("whatif", *arguments, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert words in result.stderr and pins(proxy) == []


def test_a_store_without_visits_is_told_so(wornpath):
    wornpath.run("import", "-", stdin="visitor,time,url\n1,1700000000,http://gone.test/\n")
    wornpath.run("forget", "http://gone.test/")
    for command in [["whatif", "--goal", "/thanks", "--seed", "4294967295"], ["tune"], ["groups"]]:
        result = wornpath.run(*command, check=False)
        assert result.returncode == 1 and "holds no visits yet" in result.stderr


def test_the_job_gives_what_the_command_gives_or_says_why_not(owner, proxy):
    for body in [{}, {"goals": "/thanks"}, {"goals": [1]}, GOAL | {"links": [3]}, GOAL | {"seed": "x"}]:
        job = outcome(proxy, body)
        assert (job["state"], job["asked"]) == ("failed", body) and " give " in job["error"]
    assert outcome(proxy, GOAL)["answer"] == owner.json("whatif", "--goal", "/thanks")
    assert proxy.api("jobs/whatif", body={"stop": True})["state"] == "done"
    assert proxy.as_admin("/api/jobs/whatif?format=csv&list=links").text.count("/thanks,") >= 3


def test_a_kept_answer_is_dropped_once_a_page_is_forgotten(wornpath, origin):
    proxy = serve_funnel(wornpath, origin)
    question = GOAL | {"links": [{"from": "/secret", "to": "/thanks"}]}
    kept = outcome(proxy, question)
    assert "/secret" in json.dumps(kept["answer"])
    proxy.api("controls/add", body={"kind": "exclude", "pages": "/post"})
    assert proxy.api("jobs/whatif") == kept
    wornpath.run("forget", "/secret")
    catch_up(proxy)
    assert proxy.api("jobs/whatif") == {"state": "dropped"}
    assert outcome(proxy, GOAL)["state"] == "done"
    proxy.api("controls/forget", body={"url": "/faq"})
    assert proxy.api("jobs/whatif") == {"state": "dropped"}


def test_no_job_starts_or_shows_without_the_password_or_from_elsewhere(proxy):
    before = outcome(proxy, GOAL)
    signed_in = basic(proxy.admin_password)
    for status, headers in [(401, {}), (403, signed_in | {"Origin": proxy.url})]:
        for method, body in [("GET", None), ("POST", json.dumps({"goals": ["/form"]}))]:
            headers = headers | {"Content-Type": "application/json"}
            response = proxy.admin.request(method, "/api/jobs/whatif", headers, body)
            assert (response.status, list(response.json())) == (status, ["error"])
    assert proxy.admin.request("DELETE", "/api/jobs/whatif", signed_in).status == 405
    assert proxy.api("jobs/whatif") == before


def test_more_simulated_readers_arrive_and_a_server_stops_cleanly_during_the_job(wornpath, origin):
    site = Site(0)
    wornpath.run("import", *site.write(wornpath.folder))
    goals = [address(goal) for goal in site.goals]
    links = ends(wornpath.json("whatif", "--goal", *goals)["links"])
    assert site.share_reaching_a_goal(links) > 2 * site.share_reaching_a_goal([])

    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    proxy.api("jobs/whatif", body={"goals": [f"/{goal}" for goal in site.goals]})
    proxy.stop()
