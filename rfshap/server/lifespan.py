"""What runs beside the server for as long as it is up."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rfshap.jobs.supervisor import supervising
from rfshap.jobs.workspace import Workspace, cores
from rfshap.server.access import check_address


@contextmanager
def serving(address: str | None, port: int, base_path: str) -> Iterator[None]:
    """Jobs go on with no browser open, and the kernel is compiled before the first one needs it."""
    check_address(address)
    workspace, count = Workspace.open(), cores()
    with supervising(workspace) as supervisor:
        supervisor.warm_up()
        host = f"[{address}]" if ":" in (address or "") else address
        print(f"rfshap is at http://{host}:{port}/{base_path.strip('/')}", file=sys.stderr)
        print(f"Its workspace is {workspace.home}, and jobs use {count} core(s).", file=sys.stderr, flush=True)
        yield
