"""Real Redis and PostgreSQL servers for team mode."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest
import redis

from tests.support.product import free_port
from tests.support.waiting import until


def find_program(name, install, extra_folders=()):
    found = shutil.which(name, path=os.pathsep.join([*map(str, extra_folders), os.environ["PATH"]]))
    return found or pytest.skip(f"{name} is missing. Install it with: {install}")


@contextlib.contextmanager
def _serving(command, answers, errors, **options):
    def ready():
        with contextlib.suppress(errors):
            return answers()

    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        until(ready, f"{command[0]} answers")
        yield
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def redis_server(port=None):
    program = find_program("redis-server", "apt-get install redis-server, or brew install redis")
    port = port or free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with _serving(command, redis.Redis("127.0.0.1", port).ping, redis.ConnectionError):
        yield f"redis://127.0.0.1:{port}/0"


@contextlib.contextmanager
def postgres_server():
    """Yields a function that makes a database, empty or as a copy of another, and returns its URL."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = Path(find_program("initdb", "apt-get install postgresql, or brew install postgresql", debian))
    port = free_port()
    server = f"postgresql://ade@127.0.0.1:{port}"

    def create_database(copy_of="template1"):
        name = f"ade_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of.rpartition('/')[2]}")
        return f"{server}/{name}"

    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        setup = [initdb, "-D", "data", "-U", "ade", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, **options)
        command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder, "-F"]
        with _serving(command, create_database, psycopg.OperationalError, **options):
            yield create_database
