"""Naming a program that the server lacks, with how to get it."""

import re
import shutil

INSTALL_WITH = {
    "uv": "pipx install uv",
    "poetry": "pipx install poetry",
    "python3": "apt-get install python3 python3-venv",
    "python": "apt-get install python-is-python3",
    "node": "apt-get install nodejs",
    "npm": "apt-get install npm",
    "corepack": "npm install --global corepack",
    "pnpm": "npm install --global pnpm",
    "yarn": "npm install --global yarn",
    "bun": "npm install --global bun",
    "cargo": "apt-get install cargo",
    "go": "apt-get install golang-go",
    "make": "apt-get install make",
    "cc": "apt-get install build-essential",
    "gcc": "apt-get install build-essential",
    "g++": "apt-get install build-essential",
    "psql": "apt-get install postgresql-client",
    "createdb": "apt-get install postgresql-client",
    "pg_config": "apt-get install libpq-dev",
}
SEARCHED = 20_000
# As bash, dash, env, make, uv, cargo and setuptools word it.
_NOT_FOUND = re.compile(
    r"""(?:^|:[ ])([\w.+-]{1,64}):[ ](?:command[ ])?not[ ]found$
    |^(?:/usr/bin/)?env:[ ]\W?([\w.+-]{1,64})\W?:[ ]No[ ]such[ ]file
    |^make(?:\[\d+\])?:[ ]([\w.+-]{1,64}):[ ]No[ ]such[ ]file
    |Failed[ ]to[ ]spawn:[ ]`([\w.+-]{1,64})`
    |linker[ ]`([\w.+-]{1,64})`[ ]not[ ]found
    |([\w.+-]{1,64})[ ]executable[ ]not[ ]found
    |command[ ]'([\w.+-]{1,64})'[ ]failed:[ ]No[ ]such[ ]file""",
    re.MULTILINE | re.VERBOSE,
)


def is_installed(name: str) -> bool:
    return shutil.which(name) is not None


def how_to_get(name: str) -> str:
    if command := INSTALL_WITH.get(name):
        return f"The program {name} is missing. Install it on the server with `{command}`, on the server's PATH."
    return f"The program {name} is missing. Have the setup command install it, or put it on the server's PATH."


def missing_in(output: str) -> str:
    """Return the last program that a command's output says was not found, or nothing."""
    found = _NOT_FOUND.findall(output[-SEARCHED:])
    return "".join(found[-1]) if found else ""
