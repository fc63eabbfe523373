"""Debian's PostgreSQL on a private loopback port, and SQL on a store of either kind."""

import contextlib
import io
import itertools
import os
import pwd
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import psycopg2

from support.ports import reserved_port
from support.process import Process

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
WRITERS_LOCK = "1466921582, 1"
USER, PASSWORD = "wornpath", "pg-secret-4f9c"
SETTINGS = ["fsync=off", "shared_buffers=32MB", "listen_addresses=127.0.0.1", "unix_socket_directories="]


class Postgres(contextlib.ExitStack):
    """A cluster of its own, which leaving the `with` block deletes. USER is no superuser."""

    def __init__(self):
        super().__init__()
        # Not under pytest's folders, which only their owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="wornpath-postgres-"))
        self.callback(shutil.rmtree, self.folder)
        self._options = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            account = pwd.getpwnam("postgres")
            os.chown(self.folder, account.pw_uid, account.pw_gid)
            self._options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        initdb = [PROGRAMS / "initdb", "data", "--no-sync", "--username=postgres", "--encoding=UTF8"]
        # A collation that is not bytewise, as most databases have.
        locale = ["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US", "--auth=trust"]
        subprocess.run(initdb + locale, check=True, stdout=subprocess.DEVNULL, **self._options)
        rules = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 password\n"
        (self.folder / "data/pg_hba.conf").write_text(rules)
        self.port = self.enter_context(reserved_port())
        self.server = None
        self._numbers = itertools.count()
        self.callback(self.stop, abruptly=True)
        self.start()
        self.administer(f"SET password_encryption = md5; CREATE ROLE {USER} LOGIN PASSWORD '{PASSWORD}'")

    def start(self):
        settings = [f"--{setting}" for setting in [*SETTINGS, f"port={self.port}"]]
        command = [PROGRAMS / "postgres", "-D", "data", *settings]
        self.server = Process(command, self.folder / "log", **self._options)
        self.server.wait_until(lambda: "ready to accept connections" in self.server.log())

    def stop(self, abruptly=False):
        """Ends every session and the server; `abruptly` is like a crash."""
        if self.server and self.server.process.poll() is None:
            self.server.process.send_signal(signal.SIGQUIT if abruptly else signal.SIGINT)
            self.server.process.wait(60)

    @contextlib.contextmanager
    def frozen(self):
        """The server and its sessions keep their sockets, and answer nothing."""
        pid = self.server.pid
        os.kill(pid, signal.SIGSTOP)
        children = [*map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]
        try:
            for child in children:
                os.kill(child, signal.SIGSTOP)
            yield
        finally:
            for process in [*children, pid]:
                os.kill(process, signal.SIGCONT)

    def administer(self, statement):
        return query(f"postgresql://postgres@127.0.0.1:{self.port}/postgres", statement)

    def url(self, name, password=PASSWORD):
        return f"postgresql://{USER}{':' + password if password else ''}@127.0.0.1:{self.port}/{name}"

    def database(self, options=""):
        """The URL of a new, empty database."""
        name = f"store{next(self._numbers)}"
        self.administer(f"CREATE DATABASE {name} OWNER {USER} {options}")
        return self.url(name)

    def drop(self, url):
        self.administer(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


def is_postgresql(db):
    return str(db).startswith("postgresql://")


def connect(db):
    """A connection to a file or a URL, on which each statement commits unless a BEGIN came before it."""
    if not is_postgresql(db):
        return contextlib.closing(sqlite3.connect(db, timeout=30, isolation_level=None))
    connection = psycopg2.connect(db)
    connection.autocommit = True
    return contextlib.closing(connection)


def query(db, statement, *values):
    """The rows of one statement, whose values are written as ?."""
    with connect(db) as connection:
        cursor = connection.cursor()
        if values:
            cursor.execute(statement.replace("?", "%s") if is_postgresql(db) else statement, values)
        else:
            cursor.execute(statement)
        rows = cursor.fetchall() if cursor.description else []
        return [tuple(bytes(cell) if isinstance(cell, memoryview) else cell for cell in row) for row in rows]


@contextlib.contextmanager
def locked(db):
    """Holds the lock that every writer needs."""
    with connect(db) as connection:
        lock = f"SELECT pg_advisory_lock({WRITERS_LOCK})" if is_postgresql(db) else "BEGIN EXCLUSIVE"
        connection.cursor().execute(lock)
        yield


def tables(url):
    listed = query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
    return [name for (name,) in listed]


def holds_store(db):
    return bool(tables(db)) if is_postgresql(db) else db.exists()


def stored_bytes(db):
    """All of a store's files, or every row of a database."""
    if not is_postgresql(db):
        return b"".join(file.read_bytes() for file in db.parent.glob(db.name + "*"))
    rows = io.BytesIO()
    with connect(db) as connection:
        for table in tables(db):
            connection.cursor().copy_expert(f"COPY {table} TO STDOUT (FORMAT binary)", rows)
    return rows.getvalue()
