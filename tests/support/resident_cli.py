"""Runs one `ade` command for each line of input, in one process, since each start of Django takes two seconds."""

import json
import sys

from click.testing import CliRunner

from adeproj.cli import main

if __name__ == "__main__":
    for line in sys.stdin:
        done = CliRunner().invoke(main, json.loads(line), catch_exceptions=False)
        print(json.dumps([done.exit_code, done.stdout, done.stderr]), flush=True)  # noqa: T201
