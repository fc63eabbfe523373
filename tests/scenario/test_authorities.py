"""Whom wornpath trusts unless it is told otherwise."""

import shutil
import subprocess

import pytest

from support.site import CHAIN, build, public
from support.wire import Route


def test_the_systems_authorities_vouch_for_an_origin(wornpath, make_origin, tmp_path, monkeypatch):
    origin = make_origin(tls=True)
    build(origin)
    certificates = tmp_path / "certificates"
    certificates.mkdir()
    shutil.copy(origin.ca_file, certificates / "ca-certificates.crt")
    trusting = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc/ssl/certs && exec "$@"', certificates]
    if subprocess.run([*trusting, "true"]).returncode:
        pytest.skip("this user may not make a mount namespace")
    command = wornpath._command
    monkeypatch.setattr(wornpath, "_command", lambda arguments: trusting + command(arguments))

    wornpath.run("crawl", origin.url)
    assert public(wornpath) == set(CHAIN)
    assert Route.start("reverse", wornpath, origin).request("GET", "/a").status == 200
