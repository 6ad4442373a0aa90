"""How often a statement is recalled for a message in other words.

Run `python -m tests.benchmarks.recall LINES [MODEL]`. LINES is a text file of other lines, such as commit subjects, to
hide the statements among. `statements.json` is model-written and model-labelled. An item with no statement should
recall nothing.
"""

import contextlib
import json
import random
import sys
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support import embedding
from tests.support.product import Product

ITEMS = json.loads(Path(__file__).with_name("statements.json").read_text())
A_DAY = 12


def history(lines):
    chance = random.Random(7)
    chance.shuffle(lines)
    for item in ITEMS:
        place = 0
        for statement in item["said"]:
            lines.insert(place := chance.randint(place + 1, len(lines)), statement)
    for number, text in enumerate(lines):
        day, minute = divmod(number, A_DAY)
        at = datetime(2025, 1, 1, 9, tzinfo=UTC) + timedelta(days=day, minutes=minute)
        yield {"id": number, "conversation": f"day {day}", "author": "user", "at": at.isoformat(), "text": text}


def main(lines_file, model=str(embedding.FOLDER)):
    results = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Product(Path(folder), {"ADE_EMBEDDING_MODEL": model})) as product,
    ):
        project = product.start().new_project()
        project.call("cto.importHistory", {"messages": list(history(Path(lines_file).read_text().splitlines()))})
        embedding.caught_up(project)
        for item in ITEMS:
            lines = project.call("cto.recall", {"text": item["asked"]})["text"].splitlines()[1:]
            quotes = [json.loads(line)["quote"] for line in lines]
            results[item["kind"]].append(item["said"][-1] in quotes if item["said"] else not quotes)
    print(", ".join(f"{kind} {sum(each)} of {len(each)}" for kind, each in results.items()))  # noqa: T201


if __name__ == "__main__":
    main(*sys.argv[1:])
