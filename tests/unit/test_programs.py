"""Runs the GLib test program that make builds from each C file in this folder."""

import subprocess
from pathlib import Path

import pytest

from support.program import BINARY, ROOT, environment


@pytest.mark.parametrize("name", sorted(source.stem for source in Path(__file__).parent.glob("*.c")))
def test_unit_program_passes(name, tmp_path):
    program = BINARY.parent / "tests/unit" / name
    result = subprocess.run(
        [program, "--keep-going"], cwd=ROOT, env=environment(home=tmp_path) | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace",
    )
    assert result.returncode == 0, result.stdout
    assert "\nok 1 " in result.stdout, "the program ran no test"
