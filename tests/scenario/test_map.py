"""The map's topics, its GraphML, and the search playground."""

from collections import Counter
from xml.etree import ElementTree

import pytest

from support.program import path_of
from support.sections import DRAFT, MARKUP, PAGES, SECTIONS, section_of, serving_sections
from support.site import ask, catch_up, paths

GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"


@pytest.fixture(scope="module")
def sections(tmp_path_factory):
    with serving_sections(tmp_path_factory.mktemp("sections")) as served:
        yield served


def listed(rows):
    return [row["page"]["path"] for row in rows]


def test_topics_are_the_sections_though_the_home_page_links_to_all(sections):
    answer = sections.proxy.api("map")
    topics = answer["topics"]
    members = Counter(
        (topics[row["topic"]]["name"], section_of(row["page"]["path"]))
        for row in answer["pages"]
        if row["page"]["path"].startswith("/p")
    )
    assert list(members.values()) == [PAGES] * len(SECTIONS)
    assert all(section.title() in name for name, section in members)
    assert sum(topic["pages"] for topic in topics) == answer["site_pages"] == len(sections.links) + 1


def test_clicks_make_the_strongest_links(sections):
    answer = sections.proxy.api("map")
    first, second = answer["pages"][:2]
    assert [(row["page"]["path"], row["views"]) for row in (first, second)] == [("/p0", 12), ("/p1", 7)]
    assert set(listed(answer["pages"][number] for number in first["near"][:2])) == {"/p1", DRAFT}
    assert second["topic"] in [link["topic"] for link in answer["topics"][first["topic"]]["links"][:2]]
    assert sum(row["views"] for row in sections.proxy.api("map", {"from": "2024-01-02"})["pages"]) == 0


def test_a_site_too_large_keeps_its_most_viewed_pages_and_the_one_asked_for(sections):
    assert listed(sections.proxy.api("map", {"limit": 3})["pages"]) == ["/p0", "/p1", DRAFT]
    answer = sections.proxy.api("map", {"limit": 3, "url": "/p40"})
    assert listed(answer["pages"]) == ["/p0", "/p1", "/p40"]
    assert (answer["chosen"], answer["site_pages"]) == (2, len(sections.links) + 1)
    assert sections.proxy.api("map", {"url": "/nowhere"})["chosen"] is None


def test_an_empty_store_has_an_empty_map(wornpath):
    assert wornpath.forward().api("map") == {"site_pages": 0, "chosen": None, "topics": [], "pages": []}


@pytest.mark.parametrize("method", ["spread", "agent", "keyword"])
@pytest.mark.parametrize("words, clues", [("apple", []), ("", ["/p0", "/p5"]), ("brigde", ["/p0"])])
def test_the_playground_finds_what_search_does(sections, method, words, clues):
    answer = sections.proxy.api("playground", {"q": words, "clues": " ".join(clues), "method": method})
    options = [f"--page={clue}" for clue in clues] + words.split()
    plain = sections.wornpath.json("search", "--method", method, *options)
    assert listed(answer["results"]) == paths(plain["results"]) == listed(answer["nodes"][:10])
    scores = [row["score"] for row in plain["results"]]
    assert [row["score"] for row in answer["results"]] == pytest.approx(scores, rel=1e-4)
    assert (answer["touched"], answer["corrected"]) == (plain["touched"], plain["corrected"])
    flows = 0 if method == "keyword" else bool(words) + len(clues)
    assert sum(step["number"] == 0 for step in answer["steps"]) == flows


def test_a_flow_from_words_runs_from_the_keyword_scores_to_the_final_ones(sections):
    answer = sections.proxy.api("playground", {"q": "apple"})
    results, steps = answer["results"], answer["steps"]
    by_words = sections.proxy.api("playground", {"q": "apple", "method": "keyword"})["results"]
    first = by_words[results[0]["keyword_place"] - 1]
    assert (first["page"], first["score"]) == (results[0]["page"], results[0]["keyword_score"])
    best = by_words[0]["score"]
    assert steps[-1]["activation"][:10] == pytest.approx([row["score"] / best for row in results])
    assert steps[0]["activation"][:10] == pytest.approx([row["keyword_score"] / best for row in results])
    assert any(row["score"] > row["keyword_score"] for row in results)


@pytest.mark.parametrize("method", ["spread", "agent"])
def test_a_clue_s_first_step_shares_out_its_activation(sections, method):
    answer = sections.proxy.api("playground", {"clues": "/p0", "method": method})
    nodes, (start, step, *later) = listed(answer["nodes"]), answer["steps"]
    assert (nodes[start["clue"]], start["gifts"], set(start["activation"])) == ("/p0", [], {0})
    assert (step["explored"] and step["explored"]["path"]) == ("/p0" if method == "agent" else None)
    gifts = {nodes[gift["to"]]: gift for gift in step["gifts"]}
    assert {path for path, gift in gifts.items() if gift["written"]} == set(sections.links["/p0"])
    assert {path for path, gift in gifts.items() if gift["learned"]} == {"/p1", DRAFT}
    for gift in gifts.values():
        assert step["activation"][gift["to"]] == pytest.approx(gift["written"] + gift["learned"])
    assert sum(step["activation"]) == pytest.approx(1, rel=1e-4)
    assert [each["number"] for each in later] == list(range(2, len(later) + 2)) != []


def test_as_a_stranger_it_shows_what_strangers_get(sections):
    answer = sections.proxy.api("playground", {"clues": f"/p0 {DRAFT}", "as": "stranger"})
    assert [clue["is_visible"] for clue in answer["clues"]] == [True, False]
    assert DRAFT not in listed(answer["nodes"])
    assert DRAFT in listed(sections.proxy.api("playground", {"clues": "/p0"})["results"])
    answer = sections.proxy.api("playground", {"q": "apple", "as": "stranger"})
    given = ask(sections.proxy, "search", {"q": "apple", "format": "json"}).json()
    assert listed(answer["results"]) == paths(given["results"])


def test_an_excluded_page_is_on_the_map_and_found_by_the_owner_alone(sections):
    proxy = sections.proxy
    rule = proxy.api("controls/add", body={"kind": "exclude", "pages": "/p1"})["id"]
    try:
        assert "/p1" in listed(proxy.api("map")["pages"])
        assert "/p1" in listed(proxy.api("playground", {"clues": "/p0"})["results"])
        assert "/p1" not in listed(proxy.api("playground", {"clues": "/p0", "as": "stranger"})["nodes"])
    finally:
        proxy.api("controls/remove", body={"id": rule})


def test_playground_searches_are_not_counted(sections):
    sections.proxy.api("playground", {"q": "xylophone"})
    ask(sections.proxy, "search", {"q": "zeppelin"})
    catch_up(sections.proxy)
    searches = sections.wornpath.run("export", "searches").stdout
    assert "zeppelin" in searches and "xylophone" not in searches


@pytest.mark.parametrize("name, parameters, complaint", [
    ("map", {"limit": 0}, "from 1 to 20000"),
    ("playground", {}, "nothing to search for"),
    ("playground", {"q": "a" * 5000}, "use fewer words"),
    ("playground", {"q": "a", "method": "guess"}, "spread|agent|keyword"),
    ("playground", {"q": "a", "as": "king"}, "owner|stranger"),
    ("playground", {"clues": "/p0 /nowhere"}, "no page is known"),
    ("playground", {"clues": " ".join(["/p0"] * 9)}, "at most 8 clue pages"),
])
def test_a_wrong_call_is_refused_with_its_cure(sections, name, parameters, complaint):
    assert complaint in sections.proxy.api(name, parameters, status=400)["error"]


def test_graphml_has_each_page_and_each_link_once(sections):
    graph = ElementTree.fromstring(sections.wornpath.run("export", "graphml").stdout).find(f"{GRAPHML}graph")

    def fields(element):
        return {data.get("key"): data.text for data in element}

    nodes = {node.get("id"): fields(node) for node in graph.iter(f"{GRAPHML}node")}
    pages = {path_of(node["url"]): node for node in nodes.values()}
    assert set(pages) == {*sections.links, DRAFT}
    assert (pages["/p2"]["title"], pages["/p0"]["views"]) == (MARKUP, "12")
    assert pages["/p3"]["title"].startswith("Bell ")
    assert (pages["/p0"]["visibility"], pages[DRAFT]["visibility"]) == ("public", "unlisted")
    assert pages["/p0"]["topic"] == pages["/p4"]["topics"] != pages["/p5"]["topic"]

    edges = [
        (tuple(path_of(nodes[edge.get(end)]["url"]) for end in ["source", "target"]), fields(edge))
        for edge in graph.iter(f"{GRAPHML}edge")
    ]
    written = {(page, to) for page, targets in sections.links.items() for to in targets}
    learned = sections.wornpath.links()
    assert sorted(ends for ends, _ in edges) == sorted(written | set(learned))
    for ends, edge in edges:
        assert (edge["written"] == "true") == (ends in written)
        for name in ["weight", "frequency", "transitivity", "symmetry"]:
            assert float(edge[name]) == pytest.approx(learned.get(ends, {}).get(name, 0), rel=1e-4)
