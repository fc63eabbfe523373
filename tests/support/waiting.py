"""Waiting on conditions."""

import time


def eventually(condition, timeout=50):
    """Calls `condition` until it returns something true without an AssertionError, and returns that.

    The timeout stays short of the program's one-minute timers, which could bring about what a test waits for.
    """
    deadline = time.monotonic() + timeout
    pause = 0.005
    while True:
        last_try = time.monotonic() > deadline
        try:
            result = condition()
        except AssertionError:
            if last_try:
                raise
        else:
            if result:
                return result
            if last_try:
                raise AssertionError(f"{condition} still gave {result!r} after {timeout} s")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
