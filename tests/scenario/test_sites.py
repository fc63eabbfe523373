"""Which stored site an address stands for, and move."""

import csv
import io
import os
import random
import signal

import pytest

from support.postgres import locked, query, stored_bytes
from support.site import CHAIN, build, catch_up, clicks, found, serve_crawled, suggested
from support.waiting import eventually

A, B = "http://a.test", "http://b.test"
DIRECT = {"crawl.via": "origin", "learn.min_visitors": 1}
NO_CRAWL = {"crawl.enabled": "off"}


def all_clicks(wornpath):
    rows = wornpath.export("links")
    return {(row["from"], row["to"]): row["frequency"] for row in rows if row["frequency"]}


def use(wornpath, origin, site, walk, reader="reader", settings=NO_CRAWL):
    """Serves the site for one walk."""
    proxy = wornpath.reverse(origin, settings, site=site)
    proxy.walk(walk, reader)
    proxy.stop()
    return proxy


def load(wornpath, site, walks, start=1_700_000_000):
    rows = [
        f"{start}-{number},{start + 60 * step},{path}\n"
        for number, walk in enumerate(walks) for step, path in enumerate(walk)
    ]
    options = ["--site", site] if site else []
    return wornpath.run("import", "-", *options, stdin="visitor,time,url\n" + "".join(rows))


def sites(wornpath):
    return {origin + home for origin, home in query(wornpath.db, "SELECT origin, home FROM site")}


def refusal(wornpath, *arguments):
    result = wornpath.run(*arguments, check=False)
    assert result.returncode != 0
    return result.stderr


@pytest.mark.both_stores
def test_another_address_is_another_site_for_every_command(wornpath, origin):
    build(origin)
    assert "wornpath move" not in use(wornpath, origin, A, ["/a", "/b"]).log()
    wornpath.run("check", "--site", B)
    for command in [["export", "links"], ["forget", "/"], ["suggest", "/a"]]:
        assert f"holds no site {B}" in refusal(wornpath, *command, "--site", B)
    assert f"wornpath move {A}/ {B}/" in use(wornpath, origin, B, ["/b", "/c"]).log()
    crawl = wornpath.run("crawl", origin.url, "--site", "http://c.test", "--set", "crawl.via=origin")
    assert f"wornpath move {A}/ " in crawl.stderr and f"wornpath move {B}/ " in crawl.stderr
    assert "wornpath move" in load(wornpath, "http://d.test", [["/c"]]).stderr
    trial = wornpath.trial(origin)
    trial.stop()
    assert sites(wornpath) == {f"http://{name}.test/" for name in "abcd"} | {trial.url + "/"}
    assert all_clicks(wornpath) == {(f"{A}/a", f"{A}/b"): 1, (f"{B}/b", f"{B}/c"): 1}


@pytest.mark.both_stores
def test_a_stand_in_is_continued_once_and_lends_no_later_site_its_history(wornpath, origin):
    build(origin)
    load(wornpath, None, [["/a", "/b"]])
    killed = wornpath.reverse(origin, NO_CRAWL)
    catch_up(killed)
    killed.kill()
    local = use(wornpath, origin, None, ["/a", "/b"], "second")
    use(wornpath, origin, A, ["/a", "/b"], "third")
    assert all_clicks(wornpath) == {(f"{A}/a", f"{A}/b"): 3}
    use(wornpath, origin, local.url, [])
    use(wornpath, origin, B, [])
    assert wornpath.links("--site", B) == {} and len(sites(wornpath)) == 2


@pytest.mark.both_stores
@pytest.mark.parametrize("newcomer", ["serve", "crawl", "import"])
def test_a_loopback_address_that_a_live_server_holds_is_not_continued(wornpath, origin, newcomer):
    build(origin)
    live = wornpath.reverse(origin, NO_CRAWL)
    live.walk(["/a", "/b"])
    catch_up(live)
    if newcomer == "serve":
        use(wornpath, origin, B, [])
    elif newcomer == "crawl":
        wornpath.run("crawl", origin.url, "--site", B, "--set", "crawl.via=origin")
    else:
        load(wornpath, B, [["/a"]])
    assert sites(wornpath) == {live.url + "/", B + "/"}
    assert all_clicks(wornpath) == {(f"{live.url}/a", f"{live.url}/b"): 1}


@pytest.mark.both_stores
def test_a_reload_continues_its_own_loopback_address_and_no_other(wornpath, origin):
    build(origin)
    config, port = wornpath.folder / "wornpath.conf", wornpath.free_port()
    config.write_text(f"[server]\nsite = http://127.0.0.1:{port}\n")
    proxy = wornpath.start("serve", "--origin", origin.url, "--config", config, settings=NO_CRAWL, port=port)
    proxy.walk(["/a", "/b"])
    for reloads, site in enumerate([A, B], 1):
        config.write_text(f"[server]\nsite = {site}\n")
        proxy.process.send_signal(signal.SIGHUP)
        eventually(lambda: proxy.log().count("settings are reloaded") == reloads)
    proxy.stop()
    assert sites(wornpath) == {A + "/", B + "/"} and all_clicks(wornpath) == {(f"{A}/a", f"{A}/b"): 1}


@pytest.mark.both_stores
def test_try_keeps_two_remote_sites_apart_at_one_address(wornpath, make_origin):
    port, remotes = wornpath.free_port(), []
    for origin in [make_origin(), make_origin()]:
        build(origin)
        remotes.append(origin.url.replace("127.0.0.1", "127.1"))  # not taken for loopback
    for number, (remote, walk) in enumerate([(0, ["/a", "/b"]), (1, ["/c", "/d"]), (0, ["/a", "/b"])]):
        proxy = wornpath.start("try", remotes[remote], settings=NO_CRAWL, port=port)
        proxy.walk(walk, f"reader {number}")
        proxy.stop()
    assert all_clicks(wornpath) == {
        (f"{proxy.url}/a", f"{proxy.url}/b"): 2, (f"{remotes[1]}/c", f"{remotes[1]}/d"): 1,
    }


@pytest.mark.both_stores
def test_a_site_moves_under_its_running_server(wornpath, origin):
    build(origin)
    proxy = serve_crawled(wornpath, origin, settings=DIRECT, site=A)
    proxy.walk(["/a", "/d"])
    catch_up(proxy)
    assert wornpath.json("move", A, B) == {"site": B + "/", "pages": 5, "merged": 0}
    proxy.walk(["/a", "/d"], "another")
    proxy.stop()
    proxy = wornpath.reverse(origin, DIRECT | NO_CRAWL, site=B)
    catch_up(proxy)
    assert "/d" in suggested(proxy, "/a") and found(proxy, "title") and "wornpath move" not in proxy.log()
    assert all_clicks(wornpath) == {(f"{B}/a", f"{B}/d"): 2}


@pytest.mark.both_stores
@pytest.mark.parametrize("crawls_first", [True, False])
def test_a_move_after_the_new_address_was_served_loses_nothing(wornpath, origin, crawls_first):
    build(origin, CHAIN | {"/unlinked": []})
    old = serve_crawled(wornpath, origin, settings=DIRECT, site=A)
    old.api("controls/add", body={"kind": "exclude", "pages": "/c"})
    old.walk(["/a", "/d", "/unlinked", "/gone"], "first")
    old.navigate(found(old, "title of b")[0], referrer="/_wornpath/search?q=title+of+b")
    settings = DIRECT if crawls_first else DIRECT | NO_CRAWL
    new = wornpath.reverse(origin, settings, site=B)
    catch_up(old)  # it counts the searches of both
    eventually(lambda: not crawls_first or len(found(new, "title")) == 5)
    new.walk(["/a", "/d", "/unlinked", "/gone"], "second")
    found(new, "title of b")
    catch_up(new)
    assert "still running" in refusal(wornpath, "move", A, B)
    old.stop()
    views = len(wornpath.json("export", "trails"))
    assert query(wornpath.db, "SELECT searched FROM search_count WHERE query = 'title of b'") == [(1,), (1,)]

    wornpath.run("move", A, B)
    new.walk(["/a", "/d"], "third")  # perhaps before its map is loaded again
    catch_up(new)
    assert "/d" in suggested(new, "/a") and set(found(new, "title")) == set(CHAIN) - {"/c"}
    new.stop()
    assert "paused" not in new.log() and sites(wornpath) == {B + "/"}
    assert all_clicks(wornpath) == {(f"{B}/a", f"{B}/d"): 3, (f"{B}/d", f"{B}/unlinked"): 2}
    assert len(wornpath.json("export", "trails")) == views + 2
    assert query(wornpath.db, "SELECT path, hits FROM missing") == [("/gone", 2)]
    assert query(wornpath.db, "SELECT searched FROM search_count WHERE query = 'title of b'") == [(2,)]
    assert query(wornpath.db, "SELECT path FROM choice JOIN page ON id = page") == [("/b",)]
    assert query(wornpath.db, "SELECT pages = (SELECT count(*) FROM page) FROM state") == [(True,)]
    wornpath.run("check")


@pytest.mark.sqlite  # PostgreSQL would grant a sleeper the lock
def test_views_that_wait_while_their_pages_are_merged_away_are_kept(wornpath, origin):
    build(origin)
    serve_crawled(wornpath, origin, settings=DIRECT, site=A).stop()
    new = wornpath.reverse(origin, NO_CRAWL, site=B)
    new.walk(["/a", "/d"])
    catch_up(new)
    with locked(wornpath.db):  # so that it sleeps without the lock, and with views in hand
        new.walk(["/a", "/d"], "another")
        new.process.send_signal(signal.SIGSTOP)
        os.waitpid(new.pid, os.WUNTRACED)
    try:
        wornpath.run("move", A, B)
    finally:
        new.process.send_signal(signal.SIGCONT)
    new.stop()
    assert all_clicks(wornpath) == {(f"{B}/a", f"{B}/d"): 2}


@pytest.mark.both_stores
@pytest.mark.parametrize("old, new", [
    (f"{A}/docs/", f"{B}/"), (f"{A}/", f"{B}/docs/"), (f"{A}/docs/", f"{A}/manual/"), (f"{A}/docs/", f"{A}/"),
    (f"{A}/", f"{B}/"),
])
def test_merged_votes_are_those_of_one_site_that_had_all_the_views(wornpath, old, new):
    chance, names = random.Random(5), ["", "a", "b", "c/", "c/d", "docs/a", "e?x=1"]
    if new == f"{A}/":  # there, the new site's docs/a could not be told from the old one's a
        names.remove("docs/a")
    walks = [[chance.sample(names, 4) for _ in range(30)] for _ in range(2)]

    def under(address, walks):
        return [[address.split(".test")[1] + name for name in walk] for walk in walks]

    load(wornpath, old, under(old, walks[0]))
    load(wornpath, new, under(new, walks[1]), 1_710_000_000)
    wornpath.run("move", old, new)
    moved, trails = wornpath.export("links"), wornpath.run("export", "trails").stdout
    assert sites(wornpath) == {new}
    wornpath.db = wornpath.folder / "whole.db"
    load(wornpath, new, under(new, walks[0]))
    load(wornpath, new, under(new, walks[1]), 1_710_000_000)

    def votes(rows):
        return {(r["from"], r["to"]): (r["frequency"], r["transitivity"], r["symmetry"]) for r in rows}

    def steps(text):
        return sorted((row["time"], row["url"], row["referrer"]) for row in csv.DictReader(io.StringIO(text)))

    assert votes(moved) == votes(wornpath.export("links"))
    assert steps(trails) == steps(wornpath.run("export", "trails").stdout)


@pytest.mark.both_stores
def test_rules_and_text_follow_a_site_into_a_folder_of_its_own(wornpath, origin):
    build(origin, {"/": ["/a", "/docs/a", "/hidden"], "/a": [], "/docs/a": [], "/hidden": []})
    proxy = serve_crawled(wornpath, origin, ["/a", "/docs/a", "/hidden"], DIRECT, site=A)
    proxy.api("controls/add", body={"kind": "exclude", "pages": "/hid*"})
    proxy.api("controls/add", body={"kind": "pin", "pages": "/a", "to": "/docs/a"})
    assert "still running" in refusal(wornpath, "move", A, f"{A}/docs/")
    proxy.stop()
    wornpath.run("move", A, f"{A}/docs/")
    proxy = wornpath.reverse(origin, NO_CRAWL, site=f"{A}/docs/")
    catch_up(proxy)
    assert set(found(proxy, "title", site="/docs/")) == {"/docs/", "/docs/a", "/docs/docs/a"}
    assert suggested(proxy, "/docs/a", site="/docs/")[0] == "/docs/docs/a"


@pytest.mark.both_stores
def test_a_wrong_move_is_refused_and_changes_nothing(wornpath):
    load(wornpath, f"{A}/docs/", [["/docs/a", "/docs/b"]])
    for arguments, cause in [
        ([B, A], f"holds no site {B}"), ([A, f"{A}/"], "both addresses"), (["a.test", B], "a.test"),
        ([A, f"{B}/docs/"], f"address is {A}/docs/"), ([A], "too few"),
    ]:
        assert cause in refusal(wornpath, "move", *arguments)
    assert all_clicks(wornpath) == {(f"{A}/docs/a", f"{A}/docs/b"): 1}
    wornpath.run("move", A, B)
    assert sites(wornpath) == {f"{B}/docs/"}


@pytest.mark.both_stores
def test_a_forgotten_browsed_site_leaves_the_store_and_running_maps(wornpath, origin):
    build(origin)
    origin.serve("/robots.txt", "User-agent: *\nDisallow: /xqz\n", content_type="text/plain")
    proxy = wornpath.forward()
    proxy.walk([origin.url + "/", origin.url + "/a"])
    eventually(lambda: b"xqz" in stored_bytes(wornpath.db) and clicks(wornpath))
    assert len(proxy.api("sites")["sites"]) == 1
    wornpath.run("forget", origin.url)
    catch_up(proxy)
    assert proxy.api("sites")["sites"] == []
    stored = stored_bytes(wornpath.db)
    assert b"xqz" not in stored and origin.url.encode() not in stored
