"""Simulated readers, played by wrk."""

import json
import subprocess
from pathlib import Path

from support.client import Client, navigation_headers

CONNECTIONS = 32
READERS_AT_ONCE = 2000
STEPS_OF_A_VISIT = 10


class Readers:
    """The readers of one proxy. Each run goes on where the last one stopped, so no click is repeated."""

    def __init__(self, proxy: Client, paths: list[str]) -> None:
        self._proxy = proxy
        self._paths = paths
        self._requests = 0
        self._runs = 0

    def run(self, seconds: int, accept_encoding: str) -> int:
        """Returns the number of requests that were answered."""
        headers = {"Host": f"127.0.0.1:{self._proxy.port}", **navigation_headers("any")}
        headers["Accept-Encoding"] = accept_encoding
        del headers["User-Agent"], headers["Sec-Fetch-Site"]  # the script varies these
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        command = [
            "wrk", "--threads", 1, "--connections", CONNECTIONS, "--duration", seconds, "--timeout", 30,
            "--script", Path(__file__).with_name("walks.lua"), self._proxy.url,
            "--", self._requests, READERS_AT_ONCE, STEPS_OF_A_VISIT, self._proxy.site, head, *self._paths,
        ]
        output = subprocess.check_output(list(map(str, command)), text=True)
        summary = json.loads(output.splitlines()[-1])
        assert summary["answered"] and not summary["failed"], output
        self._requests = summary["next_request"]
        self._runs += 1
        return int(summary["answered"])

    @property
    def clicks(self) -> int:
        """The requests made so far that had a referrer."""
        return sum(1 for request in range(self._requests) if request // READERS_AT_ONCE % STEPS_OF_A_VISIT)

    @property
    def clicks_in_doubt(self) -> int:
        """wrk discards its first request and drops those in flight at its end; each can cost two clicks."""
        return 2 * (1 + CONNECTIONS) * self._runs
