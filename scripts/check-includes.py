#!/usr/bin/python3
"""Fails unless includes run one way: down LAYERS, between the parts of every folder, and between modules.

A module is a header and the source file of the same name. Run it from the project's root.
"""

import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LAYERS = ["cli", "lab", "admin", "proxy", "site", "ingest", "store", "templates", "core"]
# What only one folder may name.
CONFINED = {
    r"\bMHD_|<microhttpd\.h>": "proxy/http/",
    r"<sqlite3\.h>|<libpq-fe\.h>": "store/",
}
# What a folder may not name.
BARRED = {
    "proxy/http/": r'#include "(site|store|templates)/',
    "store/": r'pthread_create|#include "core/rank/',
    "core/": r"<(pthread|stdio|unistd)\.h>|g_get_(real|monotonic)_time",
}


def faults_in(file: str, text: str) -> list[str]:
    faults = [
        f"{file}: only {folder} may use {found[0]}"
        for pattern, folder in CONFINED.items()
        if not file.startswith(folder) and (found := re.search(pattern, text))
    ]
    return faults + [
        f"{file}: {folder} may not use {found[0]}"
        for folder, pattern in BARRED.items()
        if file.startswith(folder) and (found := re.search(pattern, text))
    ]


def parting(user: Path, used: Path) -> tuple[str, str]:
    """The two folders or modules, side by side in one folder, that hold these files."""
    for depth in range(1, len(user.parts) + 1):
        pair = [str(Path(*file.parts[:depth]).with_suffix("")) for file in (user, used)]
        if pair[0] != pair[1]:
            break
    return pair[0], pair[1]


def circle_in(uses: dict[str, dict[str, str]]) -> list[str]:
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        return ["a circle: " + "; ".join(uses[user][used] for user, used in zip(circle, circle[1:]))]
    return []


def main() -> None:
    faults: list[str] = []
    parts: dict[str, dict[str, str]] = defaultdict(dict)
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for file in sorted(file for layer in LAYERS for file in Path(layer).rglob("*.[ch]")):
        text = file.read_text()
        faults += faults_in(str(file), text)
        for used in map(Path, re.findall(r'^#include "(.+)"', text, re.MULTILINE)):
            include = f"{file} includes {used}"
            user_layer, used_layer = file.parts[0], used.parts[0]
            if LAYERS.index(used_layer) < LAYERS.index(user_layer):
                faults.append(f"{include}, which lies above it")
            elif used_layer == "lab" and user_layer not in ("cli", "lab"):
                faults.append(f"{include}, which is for cli/ alone")
            elif used_layer == user_layer:
                for graph, pair in (parts, parting(file, used)), (folders, (file.parent, used.parent)):
                    if pair[0] != pair[1]:
                        graph[str(pair[0])][str(pair[1])] = include
    faults += circle_in(parts) + circle_in(folders)
    sys.exit("\n".join(faults) or None)


main()
