"""Debian's DokuWiki under PHP's own server, with its configuration and data in a private folder."""

import contextlib
import hashlib
import shutil
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urlencode

from browser.chromium import program
from support.client import Client
from support.ports import is_listening, reserved_port
from support.process import Process

PASSWORD = "correct horse"
DATA_FOLDERS = "attic cache index locks log media media_attic media_meta meta pages tmp".split()
SETTINGS = """<?php
$conf['title'] = 'Allotments';
$conf['savedir'] = '{data}';
$conf['useacl'] = 1;
$conf['useheading'] = 1;
$conf['indexdelay'] = 0; // or each edit makes a page noindex for five days
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
"""


def address(page):
    return f"/doku.php?id={page}"


def sign_in(client, user):
    """Signs in without a browser, and returns the Cookie header."""
    form = urlencode({"do": "login", "u": user, "p": PASSWORD})
    answer = client.request("POST", "/doku.php", {"Content-Type": "application/x-www-form-urlencoded"}, form)
    cookies = SimpleCookie()
    for header in answer.headers.get_all("Set-Cookie"):
        cookies.load(header)
    assert any(name.startswith("DW") for name in cookies), answer.headers
    return {"Cookie": "; ".join(f"{name}={cookie.value}" for name, cookie in cookies.items())}


class DokuWiki(Client, Process):
    def __init__(self, folder, port, pages, users, rules):
        self.data = folder / "data"
        for name in DATA_FOLDERS:
            (self.data / name).mkdir(parents=True)
        for page, text in pages.items():
            self.page_file(page).parent.mkdir(exist_ok=True)
            self.page_file(page).write_text(text)
        self._configure(folder / "conf", users, rules)
        (folder / "first.php").write_text(f"<?php define('DOKU_CONF', '{folder}/conf/');")
        options = ["-d", f"auto_prepend_file={folder}/first.php", "-d", f"session.save_path={self.data}/tmp"]
        command = [program("php"), *options, "-S", f"127.0.0.1:{port}", "-t", "/usr/share/dokuwiki"]
        Client.__init__(self, port)
        Process.__init__(self, command, folder / "log")

    def _configure(self, folder, users, rules):
        folder.mkdir()
        for file in Path("/etc/dokuwiki").glob("plugins*.php"):
            shutil.copy(file, folder)
        digest = hashlib.sha1(PASSWORD.encode()).hexdigest()
        accounts = [f"{user}:{digest}:{user}:{user}@wiki.test:{groups}\n" for user, groups in users.items()]
        (folder / "users.auth.php").write_text("".join(accounts))
        (folder / "acl.auth.php").write_text("".join(f"{rule}\n" for rule in rules))
        (folder / "local.php").write_text(SETTINGS.format(data=self.data))

    def add_rule(self, rule):
        with open(self.data.parent / "conf/acl.auth.php", "a") as rules:
            print(rule, file=rules)

    def page_file(self, page):
        return self.data / "pages" / f"{page.replace(':', '/')}.txt"


@contextlib.contextmanager
def running_dokuwiki(folder, pages, users, rules):
    """`pages` maps ids to wiki text, `users` names to their groups; `rules` are lines of acl.auth.php."""
    with reserved_port() as port:
        wiki = DokuWiki(folder, port, pages, users, rules)
        try:
            wiki.wait_until(lambda: is_listening(port))
            yield wiki
        finally:
            wiki.terminate()
