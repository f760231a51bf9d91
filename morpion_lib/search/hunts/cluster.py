"""A Dask cluster as an executor."""

import logging
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress

from ...util.errors import MorpionError, brief

_CONNECT_SECONDS = 10


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client  # Late: it is an extra.
        from distributed.comm import get_address_host_port
    except ImportError:
        raise MorpionError('a scheduler needs Dask: pip install ".[dask]"') from None
    try:
        get_address_host_port(address)  # A Client hangs on an address that it cannot parse.
    except (ValueError, TypeError, NotImplementedError):
        raise MorpionError(
            f"a scheduler's address is like tcp://host:8786, not {brief(address)}"
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise MorpionError(f"no Dask scheduler answers at {brief(address)}: {error}") from None
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL + 1)  # If the scheduler goes, it logs pages of tracebacks.
    try:
        if not client.nthreads():
            print(f"Waiting for workers to join the scheduler at {address}.", file=sys.stderr)
        yield client.get_executor(pure=False)
    except Exception:
        if client.status == "running":
            raise
        raise MorpionError(
            f"the Dask scheduler at {address} has gone: once it is back, the same hunt resumes"
        ) from None
    finally:
        with suppress(OSError):
            client.close(timeout=2)
        log.setLevel(level)
