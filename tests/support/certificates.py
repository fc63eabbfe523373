"""A throw-away certificate authority, made with openssl."""

import itertools
import subprocess
from pathlib import Path
from typing import NamedTuple


class Certificate(NamedTuple):
    file: Path
    key_file: Path
    ca_file: Path


def _make_certificate(file, key_file, subject, *options):
    command = "openssl req -x509 -config /dev/null -days 7 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    subprocess.run(
        [*command.split(), "-subj", f"/CN={subject}", "-out", file, "-keyout", key_file, *options],
        check=True,
        capture_output=True,
    )


class Authority:
    def __init__(self, folder):
        self._folder = folder
        self._serials = itertools.count()
        self._key_file = folder / "ca.key"
        self.ca_file = folder / "ca.pem"
        _make_certificate(
            self.ca_file, self._key_file, "Test authority",
            "-addext", "basicConstraints=critical,CA:TRUE",
            "-addext", "keyUsage=critical,keyCertSign",
        )

    def issue(self, names, is_expired=False):
        """Signs a server certificate for host names and IPv4 addresses."""
        file = self._folder / f"leaf-{next(self._serials)}.pem"
        key_file = file.with_suffix(".key")
        alternatives = ",".join(f"IP:{name}" if name[-1].isdigit() else f"DNS:{name}" for name in names)
        _make_certificate(
            file, key_file, names[0],
            "-CA", self.ca_file, "-CAkey", self._key_file,
            "-addext", f"subjectAltName={alternatives}",
            "-addext", "extendedKeyUsage=serverAuth",
        )
        if is_expired:  # "req" takes no date in the past
            x509 = ["openssl", "x509", "-copy_extensions", "copy"]
            request = subprocess.check_output([*x509, "-x509toreq", "-in", file, "-key", key_file])
            subprocess.run(
                [*x509, "-req", "-days", "-1", "-CA", self.ca_file, "-CAkey", self._key_file, "-out", file],
                input=request, check=True, capture_output=True,
            )
        return Certificate(file, key_file, self.ca_file)
