"""Jobs that crash, hang or leak memory, for the sandbox tests."""

import os
import time


def get_pid():
    yield os.getpid()


def abort_process():
    yield os.abort()


def sleep_forever():
    yield os.getpid()
    time.sleep(600)


def exhaust_memory():
    yield len(bytearray(1024**3))


def raise_error():
    yield int("a secret cell")


def create_reference_cycle():
    cycle = [bytearray(200 * 1024**2)]
    cycle.append(cycle)
    yield len(cycle)
