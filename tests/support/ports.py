"""Loopback ports that parallel tests cannot take from each other."""

import contextlib
import socket


@contextlib.contextmanager
def reserved_port():
    """Holds a port bound but not listening.

    The kernel then hands it to nobody else, while a server that sets SO_REUSEADDR can listen on it.
    """
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
