"""groups: finding audiences among simulated readers, and serving each its links."""

import json

import pytest

from support.audiences import Site, write_walks
from support.postgres import query
from support.site import ask, catch_up, paths, suggested
from support.waiting import eventually

STEADY = {"rank.rotate": "off"}


@pytest.fixture(scope="module")
def site():
    return Site(audiences=2, visits=1000, seed=1, pages=30)


def typical_trails(site, audience):
    """Four clicks without a repeat, after which the two audiences want different pages."""
    trails = [walk[:5] for whose, walk in site.visits if whose == audience and len(set(walk[:5])) == 5]
    return [trail for trail in trails if site.favourite(audience, trail[-1]) not in trail
            and site.favourite(0, trail[-1]) != site.favourite(1, trail[-1])]


def test_planted_audiences_are_found_and_a_trail_picks_its_own(wornpath, site):
    site.import_into(wornpath)
    cases = [(trail, site.favourite(of, trail[-1])) for of in (0, 1) for trail in typical_trails(site, of)]

    def favourites_first():
        lines = wornpath.run("suggest", "-", stdin="\n".join(" ".join(trail) for trail, _ in cases)).stdout
        firsts = [paths(json.loads(line)["suggestions"])[0] for line in lines.splitlines()]
        return sum(first == wanted for first, (_, wanted) in zip(firsts, cases)) / len(cases)

    found = wornpath.json("groups")
    assert found["useful"] is True and not found["applied"] and found["served"]["gain"]["next"] > 0
    assert sorted(map(site.audience_of, found["groups"])) == [0, 1]
    for group in found["groups"]:
        whose = site.audience_of(group)
        assert group["size"] == pytest.approx(sum(each == whose for each, _ in site.visits[:800]), rel=0.1)
        mark = group["pages"][0]["page"]["path"]
        assert site.likings[whose][mark] > site.likings[1 - whose][mark]
    shared = favourites_first()
    assert "Group 2: " in wornpath.run("groups", "--apply").stdout
    assert 1 - favourites_first() < (1 - shared) / 2
    assert wornpath.json("groups", "--reset") == {"reset": True} and favourites_first() == shared


def test_a_site_with_one_audience_is_told_so_and_loses_its_old_groups(wornpath, site):
    site.import_into(wornpath)
    assert wornpath.json("groups", "--apply")["applied"]
    assert wornpath.run("groups", "--reset", "--to", "2020-01-01", check=False).returncode == 2
    few = wornpath.json("groups", "--apply", "--from", "2030-01-01")
    assert (few["useful"], few["verdict"], few["withdrawn"]) == (False, "too_few", False)
    alike = [walk for _, walk in Site(audiences=1, visits=1000, seed=1, pages=30).visits]
    wornpath.run("import", write_walks(wornpath, alike, start=1_750_000_000))
    found = wornpath.json("groups", "--apply", "--from", "2025-01-01")
    assert (found["useful"], found["groups"], found["withdrawn"]) == (False, [], True)
    assert "one audience" in found["summary"] and query(wornpath.db, "SELECT * FROM group_link") == []


def test_readers_get_their_groups_links_and_the_owners_rules_still_hold(wornpath, origin, site):
    proxy = site.serve(wornpath, origin, STEADY)
    trails = [trail for whose in (0, 1) for trail in typical_trails(site, whose)[:4]]
    for reader, trail in enumerate(trails):
        proxy.walk(trail, f"reader {reader}")
    catch_up(proxy)

    def lists():
        return [suggested(proxy, trail[-1], reader=f"reader {reader}") for reader, trail in enumerate(trails)]

    def panels():
        return [proxy.navigate(trail[-1], headers={"Sec-GPC": "1"}).panel for trail in trails]

    shared_lists, shared_panels = lists(), panels()
    assert wornpath.json("groups", "--apply")["pages"] == "public"
    catch_up(proxy)
    assert lists() != shared_lists and panels() == shared_panels
    assert lists() == [paths(wornpath.json("suggest", *trail)["suggestions"]) for trail in trails]

    blocked, excluded, forgotten = list(dict.fromkeys(links[0] for links in lists()))[:3]
    [(gone,)] = query(wornpath.db, f"SELECT id FROM page WHERE path = '{forgotten}'")
    naming_it = f"SELECT * FROM group_link WHERE {gone} IN (page, target)"
    assert query(wornpath.db, naming_it)
    origin.serve(forgotten, status=404)
    proxy.api("controls/add", body={"kind": "block", "pages": "*", "to": blocked})
    proxy.api("controls/add", body={"kind": "exclude", "pages": excluded})
    proxy.api("controls/forget", body={"url": forgotten})
    assert not {blocked, excluded, forgotten} & {page for links in lists() for page in links}
    assert query(wornpath.db, naming_it) == [] and len(proxy.api("groups")["groups"]) == 2


def test_a_page_that_moves_is_offered_at_its_new_address_only(wornpath, origin, site):
    proxy = site.serve(wornpath, origin, STEADY)
    assert wornpath.json("groups", "--apply")["applied"]
    trail = typical_trails(site, 0)[0]
    moved = site.favourite(0, trail[-1])
    origin.serve(moved, status=301, headers={"Location": "/new"})
    origin.page("/new", "New", links=site.links[moved])
    wornpath.run("crawl", proxy.url)
    proxy.walk(trail)
    eventually(lambda: "/new" in (links := suggested(proxy, trail[-1])) and moved not in links)


def test_hidden_pages_shape_no_group_that_a_stranger_gets(wornpath, origin, site):
    proxy = site.serve(wornpath, origin, STEADY)
    found = wornpath.json("groups")
    secrets = [["/secret", f"/secret{number % 3}", "/p1"] for number in range(300)]
    wornpath.run("import", write_walks(wornpath, secrets, proxy.url, start=1_700_000_030))
    with_secrets = wornpath.json("groups")
    assert all(with_secrets[part] == found[part] for part in ["groups", "foresight", "visits"])

    trail = typical_trails(site, 0)[0]
    proxy.walk(trail)
    catch_up(proxy)
    before = ask(proxy, "suggest", {"url": trail[-1]}).json()
    private = wornpath.json("groups", "--apply", "--set", "privacy.single_user=on")
    assert (private["applied"], private["pages"]) == (True, "unlisted")
    catch_up(proxy)
    assert ask(proxy, "suggest", {"url": trail[-1]}).json() == before
