"""A server process whose output goes to a file."""

import subprocess

from support.waiting import eventually


class Process:
    def __init__(self, command, log_file, **options):
        self._log_file = log_file
        with open(log_file, "wb") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT, **options
            )
        self.pid = self.process.pid

    def log(self):
        """All that it has printed so far, on standard output and standard error."""
        return self._log_file.read_text(errors="replace")

    def wait_until(self, is_ready):
        eventually(lambda: self.process.poll() is not None or is_ready(), timeout=60)
        assert self.process.poll() is None, f"it ended with status {self.process.returncode}:\n{self.log()}"

    def terminate(self):
        """Sends SIGTERM and returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            raise AssertionError(f"SIGTERM did not stop it:\n{self.log()}") from None
