"""A real PostgreSQL on loopback, and the workspace's list of sources."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.service.serving import free_port

USER, PASSWORD = "plant_reader", "s3cr@t:/#word"
_DEBIAN = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) if sys.platform == "linux" else []
INITDB = shutil.which("initdb") or (_DEBIAN and _DEBIAN[-1])


@contextmanager
def postgresql():
    """Gives the URL, without its password."""
    account = "nobody" if getattr(os, "geteuid", lambda: 1)() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(INITDB).resolve().with_name(program), "-D", Path(folder, "data"), *arguments]
            subprocess.run(command, check=True, user=account, cwd=folder, stdout=subprocess.DEVNULL)

        if account:
            shutil.chown(folder, account)
        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", USER, "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8")
        port = free_port()
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c timezone=UTC"
        run("pg_ctl", "start", "--wait", "-l", "log", "-o", options)
        try:
            yield f"postgresql+psycopg://{USER}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def list_source(home, query, connection, **source):
    """One source, called Plant."""
    sections = {"connections.historian": connection, "sources.Plant": {"connection": "historian", "query": query}}
    sections["sources.Plant"] |= source
    lines = [
        line
        for name, keys in sections.items()
        for line in (f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items()))
    ]
    home.mkdir(exist_ok=True)
    (home / "sources.toml").write_text("\n".join(lines), encoding="utf-8")
