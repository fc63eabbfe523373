"""A relay in front of a test's own PostgreSQL, which cuts the connection at chosen COMMITs."""

import contextlib
import socket
import socketserver
import threading

BEFORE, AFTER = "PostgreSQL gets no COMMIT", "the client gets no answer"
COMMITTED = b"C\0\0\0\x0bCOMMIT\0"


def _read_sized(stream):
    size = stream.read(4)
    return size + stream.read(int.from_bytes(size, "big") - 4) if size else b""


class _Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.is_deaf = False
        with socket.create_connection(("127.0.0.1", self.server.postgres_port)) as database:
            database.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = threading.Thread(target=self._relay_answers, args=[database])
            answers.start()
            with contextlib.suppress(OSError):
                self._relay_requests(database)
                database.shutdown(socket.SHUT_RDWR)
            answers.join()

    def _relay_requests(self, database):
        database.sendall(_read_sized(self.rfile))  # the start-up message has no type
        prepared, transaction = {}, b""
        while kind := self.rfile.read(1):
            message = _read_sized(self.rfile)
            fields = message[4:].split(b"\0")
            if kind == b"P":
                prepared[fields[0]] = fields[1]
            elif kind == b"B" and prepared[fields[1]] != b"COMMIT":
                transaction += prepared[fields[1]]
            elif kind == b"B":
                cut, transaction = self.server.take_cut(transaction), b""
                if cut == BEFORE:
                    return
                self.is_deaf = cut == AFTER
            database.sendall(kind + message)

    def _relay_answers(self, database):
        withheld = b""
        with contextlib.suppress(OSError):
            while COMMITTED not in withheld and (piece := database.recv(1 << 16)):
                if self.is_deaf:
                    withheld += piece
                else:
                    self.connection.sendall(piece)
            self.connection.shutdown(socket.SHUT_RDWR)


class CommitCutter(socketserver.ThreadingTCPServer):
    """Each of `cuts`, as (text, BEFORE or AFTER), is spent on a transaction with that text in a statement."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, postgres_port):
        super().__init__(("127.0.0.1", 0), _Session)
        self.postgres_port = postgres_port
        self.cuts = []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def url_for(self, url):
        relayed = url.replace(f":{self.postgres_port}/", f":{self.server_address[1]}/")
        return relayed + "?sslmode=disable&gssencmode=disable"

    def take_cut(self, transaction):
        with self._lock:
            for text, moment in self.cuts:
                if text.encode() in transaction:
                    self.cuts.remove((text, moment))
                    return moment
        return None
