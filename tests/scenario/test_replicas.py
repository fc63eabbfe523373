"""Several servers on one store, behind nginx."""

import concurrent.futures
import contextlib
import os
import re
import signal
from urllib.parse import urlencode

import pytest

from support.client import user_agent
from support.commit_cutter import AFTER, BEFORE, CommitCutter
from support.postgres import locked, query
from support.program import Wornpath, basic
from support.replicas import (NO_CRAWL, PAGES, Crowd, Rotation, await_replicas, is_failing, learned,
                              learned_alone, settle, start_replicas, stopped, visit)
from support.searches import choices, counts
from support.site import CHAIN, ask, build, clicks, counter, found, public, suggested
from support.waiting import eventually

WOOL = {"/c": "Warm wool."}


@pytest.fixture(autouse=True)
def site(origin):
    build(origin, CHAIN | dict.fromkeys(PAGES, []), WOOL)


def count(db, rows):
    return query(db, f"SELECT count(*) FROM {rows}")[0][0]


def crawls_begun(origin):
    return sum(request.path == "/robots.txt" for request in origin.requests)


def await_crawl(wornpath, replicas):
    eventually(lambda: public(wornpath) == set(CHAIN))
    settle(replicas)


def search_and_choose(replicas, reader):
    """The search, the script's report of the choice and the page itself each reach the next replica."""
    searched, told, served = (replicas[step % len(replicas)] for step in range(3))
    ask(searched, "search", {"q": "wool"}, reader)
    choice = urlencode({"kind": "choice", "q": "wool", "url": "/c"})
    assert told.request("POST", "/_wornpath/beacon", {"User-Agent": user_agent(reader)}, choice).status == 204
    served.navigate("/c", reader, "/_wornpath/search?q=wool")


@contextlib.contextmanager
def frozen(wornpath, replica):
    with locked(wornpath.db):  # so that it does not freeze in a transaction
        os.kill(replica.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(replica.pid, signal.SIGCONT)


@pytest.mark.both_stores
def test_trails_that_hop_between_replicas_are_learned_as_by_one_server(wornpath, origin, tmp_path):
    balancer, replicas = start_replicas(wornpath, origin, NO_CRAWL)
    with Crowd(balancer) as crowd:
        crowd.await_visits(25)
    assert all(eventually(lambda: counter(replica, "stored")) for replica in replicas)
    for replica in replicas:
        replica.stop()
    assert learned(wornpath) == learned_alone(tmp_path / "alone", origin, crowd.readers)
    assert count(wornpath.db, "event WHERE kind = 1") == 8 * len(crowd.readers)
    assert count(wornpath.db, "staged") == count(wornpath.db, "replica") == 0


@pytest.mark.postgresql
def test_replicas_share_clicks_searches_rules_and_one_crawler(wornpath, origin):
    _, replicas = start_replicas(wornpath, origin, {"learn.min_visitors": 1, "rank.method": "frequency"})
    first, second, third = replicas
    await_crawl(wornpath, replicas)
    eventually(lambda: not any(counter(replica, "unstudied") for replica in replicas))
    assert crawls_begun(origin) == 1
    health = [replica.api("health") for replica in replicas]
    assert [(each["crawl"]["is_elsewhere"], each["problems"]) for each in health] == [
        (False, []), (True, []), (True, [])
    ]

    second.walk(["/a", "/d"])
    eventually(lambda: all(suggested(replica, "/a", reader="new")[:1] == ["/d"] for replica in replicas))
    third.api("controls/add", body={"kind": "block", "pages": "/a", "to": "/d"})
    eventually(lambda: not any("/d" in suggested(replica, "/a", reader="new") for replica in replicas))

    search_and_choose(replicas, "knitter")
    search_and_choose(replicas[::-1], "knitter")
    settle(replicas)
    assert (counts(wornpath), choices(wornpath)) == ({"wool": (1, 0, 1)}, {"/c": 1})

    origin.page("/b", "Title of /b", "Fine silk.", ["/c"])
    third.navigate("/b")
    eventually(lambda: all(found(replica, "silk")[:1] == ["/b"] for replica in replicas))
    origin.serve("/c", status=404)
    second.navigate("/c")
    eventually(lambda: not any("/c" in found(replica, "wool") for replica in replicas))
    assert crawls_begun(origin) == 1

    first.stop()
    eventually(lambda: second.api("health")["crawl"]["rounds"])
    assert crawls_begun(origin) == 2 and third.api("health")["crawl"]["is_elsewhere"]


@pytest.mark.postgresql
def test_the_others_serve_learn_and_crawl_when_the_head_is_killed(wornpath, origin, tmp_path):
    balancer, (head, *others) = start_replicas(wornpath, origin)
    with Crowd(Rotation(others)) as crowd:
        crowd.await_visits(5)
        head.kill()
        crowd.await_visits(5)
    readers = range(1000, 1010)
    for reader in readers:
        visit(balancer, reader)
    await_replicas(others)
    eventually(lambda: others[0].api("health")["crawl"]["rounds"])
    settle(others)
    assert learned(wornpath) == learned_alone(tmp_path / "alone", origin, [*crowd.readers, *readers])


@pytest.mark.postgresql
def test_clicks_made_while_postgresql_is_down_arrive_once_and_in_order(wornpath, origin, postgres, tmp_path):
    balancer, replicas = start_replicas(wornpath, origin, NO_CRAWL)
    with Crowd(balancer, pause=0.05) as crowd:
        crowd.await_visits(5)
        with stopped(postgres, abruptly=True):
            eventually(lambda: all(map(is_failing, replicas)))
            crowd.await_visits(15)
        eventually(lambda: not any(map(is_failing, replicas)))
    settle(replicas)
    assert learned(wornpath) == learned_alone(tmp_path / "alone", origin, crowd.readers)
    assert count(wornpath.db, "event WHERE kind = 1") == 8 * len(crowd.readers)


@pytest.mark.postgresql
@pytest.mark.parametrize("servers", [1, 2])
def test_a_commit_that_is_cut_off_is_neither_lost_nor_repeated(wornpath, origin, postgres, servers):
    cutter = wornpath.enter_context(CommitCutter(postgres.port))
    direct, wornpath.db = wornpath.db, cutter.url_for(wornpath.db)
    _, replicas = start_replicas(wornpath, origin, count=servers)
    wornpath.db = direct
    await_crawl(wornpath, replicas)
    tables = ["event", "search_count"] + ["staged"] * (servers > 1)
    cutter.cuts += [(f"INSERT INTO {table}", moment) for table in tables for moment in [BEFORE, AFTER]]
    readers = 0
    while cutter.cuts and readers < 10:
        search_and_choose(replicas[::-1], readers)
        readers += 1
        settle(replicas)
    assert not cutter.cuts
    assert count(direct, "event WHERE kind = 1") == readers
    assert (counts(wornpath), choices(wornpath)) == ({"wool": (readers, 0, readers)}, {"/c": readers})


def test_trails_stay_whole_while_a_replica_reloads(wornpath, origin, tmp_path):
    settings = wornpath.folder / "wornpath.conf"
    settings.write_text("")
    balancer, replicas = start_replicas(wornpath, origin, NO_CRAWL, count=2, options=["--config", settings])
    with Crowd(balancer) as crowd:
        crowd.await_visits(5)
        settings.write_text("[learn]\nmin_visitors = 2\n")
        os.kill(replicas[0].pid, signal.SIGHUP)
        eventually(lambda: "the settings are reloaded" in replicas[0].log())
        crowd.await_visits(10)
    await_replicas(replicas)
    settle(replicas)
    assert learned(wornpath) == learned_alone(tmp_path / "alone", origin, crowd.readers)


def test_a_frozen_replica_is_given_up_on_and_comes_back(wornpath, origin):
    _, (head, other) = start_replicas(wornpath, origin, NO_CRAWL, count=2)
    with frozen(wornpath, head):
        other.walk(["/a", "/b", "/c", "/d"])
        eventually(lambda: counter(other, "stored") == 4)
        wornpath.run("forget", other.site + "/c")
        await_replicas([other])
    await_replicas([other, head])
    head.walk(["/b", "/d"], "another")
    head.stop()
    assert clicks(wornpath) == {("/a", "/b"): 1, ("/b", "/d"): 1} and "/c" not in wornpath.pages()


def test_a_restarted_server_does_not_wait_for_its_former_self(wornpath, origin):
    killed = wornpath.reverse(origin, NO_CRAWL)
    await_replicas([killed])
    killed.kill()
    restarted = wornpath.reverse(origin, NO_CRAWL, port=killed.port)
    assert eventually(lambda: counter(restarted, "replicas")) == 1


@pytest.mark.postgresql
def test_replicas_that_start_together_make_one_store_and_one_password(wornpath, origin):
    site = f"http://127.0.0.1:{wornpath.free_port()}"

    def start(name):
        (wornpath.folder / name).mkdir()
        machine = wornpath.enter_context(Wornpath(wornpath.folder / name))
        machine.db = wornpath.db
        del machine.env["WORNPATH_ADMIN_PASSWORD"]
        return machine.reverse(origin, NO_CRAWL, site)

    with concurrent.futures.ThreadPoolExecutor() as pool:
        replicas = list(pool.map(start, "abc"))
    eventually(lambda: all(f"Admin   {replica.admin_url}/" in replica.log() for replica in replicas))
    await_replicas(replicas)
    [password] = re.findall(r"\b(?:\w{5}-){3}\w{5}\b", "".join(replica.log() for replica in replicas))
    for replica in replicas:
        assert replica.admin.request("GET", "/api/health", basic(password)).status == 200
