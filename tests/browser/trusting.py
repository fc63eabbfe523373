"""A Chromium with a home folder of its own, in which authorities are trusted."""

import json
import os
import subprocess

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from browser.chromium import FLAGS, Chromium, program
from support.program import environment

# No driver can type into the browser's own password dialog, so an extension answers for the reader.
MANIFEST = {
    "manifest_version": 3,
    "name": "Proxy password",
    "version": "1",
    "permissions": ["webRequest", "webRequestAuthProvider"],
    "host_permissions": ["<all_urls>"],
    "background": {"service_worker": "answer.js"},
}
ANSWER = """chrome.webRequest.onAuthRequired.addListener(
    challenge => challenge.isProxy ? {authCredentials: %s} : {}, {urls: ["<all_urls>"]}, ["blocking"]);"""


class TrustingChromium(Chromium):
    def __init__(self, home, flags=(), credentials=None):
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        flags = [*FLAGS, *flags, *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        if credentials:
            flags.remove("--disable-extensions")
            flags.append(f"--load-extension={_write_extension(home / 'extension', credentials)}")
        for flag in flags:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = Service(program("chromedriver"), env=environment(home))
        webdriver.Chrome.__init__(self, service=service, options=options)
        self.execute_cdp_cmd("Network.enable", {})  # or it remembers no certificate

    def certificate(self):
        """The DER bytes, in Base64, of the certificate with which this page came."""
        origin = self.js("location.origin")
        return self.execute_cdp_cmd("Network.getCertificate", {"origin": origin})["tableNames"][0]

    def text(self):
        return self.js("document.body.innerText")


def _write_extension(folder, credentials):
    username, _, password = credentials.partition(":")
    folder.mkdir()
    (folder / "manifest.json").write_text(json.dumps(MANIFEST))
    (folder / "answer.js").write_text(ANSWER % json.dumps({"username": username, "password": password}))
    return folder


def follow_advice(wornpath, instead=None):
    """Runs the lines that `wornpath ca` prints for Chromium, perhaps for another authority's file."""
    advice = wornpath.run("ca").stdout
    commands = advice.partition("libnss3-tools):\n")[2].partition("  Firefox")[0]
    assert "certutil" in commands, advice
    if instead:
        own_file = wornpath.json("ca")["certificate"]
        commands = commands.replace(own_file, str(instead)).replace("-n wornpath", "-n other")
    subprocess.run(["sh", "-ec", commands], env=wornpath.env, stdin=subprocess.DEVNULL, check=True)
