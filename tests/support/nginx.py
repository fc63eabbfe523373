"""A real nginx on loopback, as one process."""

import contextlib
import os
import shutil

from support.client import Client
from support.ports import is_listening, reserved_port
from support.process import Process

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{ worker_connections 16384; }}
http {{
    types {{ text/html html; text/css css; text/javascript js; image/png png; image/svg+xml svg; }}
    default_type application/octet-stream;
    access_log off;
    keepalive_requests 100000000;
    client_body_temp_path spool;
    proxy_temp_path spool;
    fastcgi_temp_path spool;
    scgi_temp_path spool;
    uwsgi_temp_path spool;
    {http}
    server {{
        listen 127.0.0.1:{port} backlog=4096;
        {server}
    }}
}}
"""


class Nginx(Client, Process):
    def __init__(self, folder, port, server, http):
        configuration = folder / "nginx.conf"
        configuration.write_text(CONFIGURATION.format(port=port, server=server, http=http))
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or "nginx"
        Client.__init__(self, port)
        Process.__init__(self, [program, "-e", "stderr", "-p", folder, "-c", configuration], folder / "log")


@contextlib.contextmanager
def running_nginx(folder, server, http=""):
    """Runs nginx in the new `folder`, with these directives in its server and http blocks."""
    folder.mkdir()
    with reserved_port() as port:
        nginx = Nginx(folder, port, server, http)
        try:
            nginx.wait_until(lambda: is_listening(port))
            yield nginx
        finally:
            nginx.terminate()
