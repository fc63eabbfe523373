"""tune: fitting the weights, adopting them, and going back."""


import pytest

from support.audiences import GOALS, HIGH_SYMMETRY, SOURCES, Site, hub_walks, write_walks
from support.postgres import query
from support.site import ask, catch_up, paths, suggested
from support.waiting import eventually

SETTINGS = ["--set", "learn.symmetry=3"]


def learn(wornpath, walks, **how):
    wornpath.run("import", write_walks(wornpath, walks, **how))


def goals_listed(wornpath, hub="/hub"):
    return set(paths(wornpath.json("suggest", hub, *SETTINGS)["suggestions"])) & set(GOALS)


def run_job(proxy, body):
    proxy.api("jobs/tune", body=body)
    return eventually(lambda: (job := proxy.api("jobs/tune"))["state"] != "running" and job)


def test_tuning_changes_nothing_until_applied_and_reset_undoes_it(wornpath):
    learn(wornpath, hub_walks(300))
    found = wornpath.json("tune", "--random-search", *SETTINGS)
    assert (found["verdict"], found["applied"]) == ("better", False)
    assert found["visits"] == {"learn": 180, "tune": 60, "test": 60}
    assert found["after"]["clicks_saved"] == pytest.approx(1 / 3, abs=1e-5)
    assert found["gain"]["intervals"]["clicks_saved"][0] > 0 and found["gain"]["next"] == 0
    assert set(found["baselines"]) == {"popular", "random_search"}
    untuned = goals_listed(wornpath)
    assert len(untuned) < len(GOALS)

    def evaluated():
        blend = wornpath.json("evaluate", *wornpath.folder.glob("walks-*"), *SETTINGS)["methods"]["blend"]
        return blend["clicks_saved"]

    assert evaluated() == found["before"]["clicks_saved"]
    assert "They are adopted" in wornpath.run("tune", "--apply", *SETTINGS).stdout
    assert goals_listed(wornpath) == set(GOALS) and evaluated() == found["after"]["clicks_saved"]
    again = wornpath.json("tune", "--apply", *SETTINGS)
    assert [row["present"] for row in again["weights"]] == [row["tuned"] for row in found["weights"]]
    assert (again["verdict"], again["applied"]) == ("no_better", False)
    assert wornpath.json("tune", "--reset") == {"reset": True} and goals_listed(wornpath) == untuned


def test_the_latest_visits_choose_nothing_and_can_only_refuse(wornpath):
    results = []
    for name, ends in [("same", GOALS), ("changed", SOURCES)]:
        wornpath.db = wornpath.folder / f"{name}.db"
        learn(wornpath, hub_walks(240) + hub_walks(60, ends))
        results.append(wornpath.json("tune", "--apply", *SETTINGS))
    same, changed = results
    assert same["weights"] == changed["weights"] and same["applied"]
    assert changed["gain"]["clicks_saved"] < 0 and not changed["applied"]
    assert wornpath.json("tune", "--reset") == {"reset": False}


def test_a_running_server_takes_up_the_weights_and_keeps_them(wornpath, origin):
    settings = {**HIGH_SYMMETRY, "privacy.single_user": "on", "crawl.enabled": "off", "rank.rotate": "off"}
    origin.page("/hub", "Hub")
    proxy = wornpath.reverse(origin, settings)
    learn(wornpath, hub_walks(300), site=proxy.url)
    catch_up(proxy)

    def clue_scores():
        results = ask(proxy, "search", {"page": "/hub", "format": "json"}).json()["results"]
        return [result["score"] for result in results]

    assert not set(GOALS) <= set(paths(proxy.navigate("/hub").panel))
    untuned_scores = clue_scores()
    wornpath.run("tune", "--apply", *SETTINGS)
    eventually(lambda: set(GOALS) <= set(suggested(proxy, "/hub")))
    assert set(GOALS) <= set(paths(proxy.navigate("/hub").panel)) and clue_scores() != untuned_scores
    proxy.stop()
    proxy = wornpath.reverse(origin, settings)
    catch_up(proxy)
    assert set(GOALS) <= set(suggested(proxy, "/hub")) and proxy.api("tuning")["tuned_at"]
    assert proxy.api("tuning/reset", body={}) == {"reset": True, "in_effect": True}
    assert not set(GOALS) <= set(suggested(proxy, "/hub"))


def test_weights_that_trade_next_pages_for_clicks_are_refused(wornpath, origin):
    proxy = wornpath.reverse(origin, {"rank.method": "rules", "crawl.enabled": "off"})
    learn(wornpath, [["/", f"/way{n % 10}", f"/goal{n % 10}"] for n in range(200)], site=proxy.url)
    answer = run_job(proxy, {"weights": {"transitivity": 5}, "apply": True})["answer"]
    assert (answer["gain"]["clicks_saved"], answer["gain"]["next"]) == (1, -0.5)
    assert (answer["verdict"], answer["applied"]) == ("loses_next", False)
    assert run_job(proxy, {"apply": True})["answer"]["gain"]["next"] == 0
    for body in [{"weights": {"transitivity": 0}}, {"weights": {"luck": 1}}, {"seed": -1}, {"apply": 1}]:
        assert run_job(proxy, body)["error"].startswith(next(iter(body)))
    assert proxy.api("tuning")["tuned_at"] is None


@pytest.mark.parametrize("job", ["tune", "groups"])
def test_a_stopped_job_adopts_nothing(wornpath, origin, job):
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    Site(audiences=2, visits=1500, seed=1).import_into(wornpath, proxy.url)
    proxy.api(f"jobs/{job}", body={"apply": True})
    proxy.api(f"jobs/{job}", body={"stop": True})
    eventually(lambda: proxy.api(f"jobs/{job}")["state"] == "stopped")
    assert proxy.api("tuning")["tuned_at"] is None and proxy.api("groups")["groups"] == []


def test_each_site_has_weights_of_its_own_until_it_is_forgotten(wornpath):
    learn(wornpath, hub_walks(300), site="http://one.test")
    learn(wornpath, hub_walks(300), site="http://two.test", start=1_800_000_000)
    assert "--site" in wornpath.run("tune", check=False).stderr
    assert wornpath.json("tune", "--apply", "--site", "http://one.test", *SETTINGS)["visits"]["test"] == 60
    assert goals_listed(wornpath, "http://two.test/hub") < goals_listed(wornpath, "http://one.test/hub")
    wornpath.run("forget", "http://one.test/")
    assert query(wornpath.db, "SELECT * FROM tuned_weight") == []


@pytest.mark.parametrize("options, status, words", [
    ([], 1, "holds 199 with a click, and it takes 200"),
    (["--apply", "--reset"], 2, "give one"),
    (["--set", "rank.method=popular"], 2, "no weights to tune"),
])
def test_what_cannot_be_tuned_is_refused_in_one_line(wornpath, options, status, words):
    learn(wornpath, hub_walks(199))
    refusal = wornpath.run("tune", *options, check=False)
    assert refusal.returncode == status and words in refusal.stderr and refusal.stderr.count("\n") == 1
