"""Two real sites, from the packages sqlite3-doc and python3.11-doc."""

from pathlib import Path

SQLITE_MANUAL = Path("/usr/share/doc/sqlite3")
PYTHON_MANUAL = Path("/usr/share/doc/python3.11/html")
