"""Score recall on real bug reports: does a duplicate's title find the earlier report?

Usage: python recalling.py BUG_REPORTS [--peer PYTHON] [--vectors]

Each report is recorded as a fact, oldest first. Before one that has duplicates is recorded, its
title is asked for, and one of them should be among the first ten results.
"""

import argparse
import gzip
import json
import re
import sqlite3
import subprocess
import sys

CREDIT = (
    "Bug reports: Hadoop's, from GitBugs (Avinash Patil, arXiv:2504.09651), CC BY 4.0.\n"
    "The project's own people marked the duplicates."
)
LIMIT = 10


class PlainBm25:
    """SQLite's FTS5, over any word of the query."""

    def __init__(self, tokenizer):
        self.database = sqlite3.connect(":memory:")
        self.database.execute(
            f"CREATE VIRTUAL TABLE reports USING fts5(said, tokenize={tokenizer})"
        )

    def record(self, number, said):
        self.database.execute("INSERT INTO reports (rowid, said) VALUES (?, ?)", (number, said))

    def ask(self, title):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", title))
        best = "SELECT rowid FROM reports WHERE reports MATCH ? ORDER BY rank LIMIT ?"
        return [number for (number,) in self.database.execute(best, (words, LIMIT))]


class Installed:
    """Whichever `provalume` this interpreter has."""

    def __init__(self, **options):
        from provalume import Provalume

        self.pv = Provalume.open(":memory:", project_id="hadoop", use_git=False)
        self.options, self.numbers = options, {}

    def record(self, number, said):
        self.numbers[self.pv.record_fact(statement=said).event_id] = number

    def ask(self, title):
        if self.options.get("use_vectors"):
            from provalume.recall.vectors import index

            index(self.pv._project)
        found = self.pv.recall(title, limit=LIMIT, **self.options)
        return [self.number_of(result.memory_id) for result in found]

    def number_of(self, memory_id):
        first = self.pv.memories.get(memory_id).source_event_ids[0]
        return self.numbers[first]


def ranks(system, path):
    """For each question, the rank of the first right answer, or 0."""
    found = []
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for report in map(json.loads, lines):
            if report["duplicates"]:
                answers = enumerate(system.ask(report["title"]), 1)
                found.append(next((n for n, it in answers if it in report["duplicates"]), 0))
            system.record(report["id"], f"{report['title']}\n{report['body']}")
    return found


def row(name, found):
    """Constants were chosen on the odd questions, and checked on the even ones."""
    parts = [f"{sum(map(bool, it))}/{len(it)}" for it in (found, found[::2], found[1::2])]
    reciprocal = sum(1 / rank for rank in found if rank) / len(found)
    return f"| {name} | {' | '.join(parts)} | {found.count(1)} | {reciprocal:.3f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reports", help="bug-reports.jsonl.gz")
    parser.add_argument("--peer", help="a Python that has Provalume 0.1.4")
    parser.add_argument("--vectors", action="store_true", help="also with the vectors extra")
    parser.add_argument("--ranks", action="store_true", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.ranks:
        json.dump(ranks(Installed(), asked.reports), sys.stdout)
        return
    print("| Search | Found in ten | Tuned | Checked | Found first | Mean reciprocal rank |")
    print("| --- | --- | --- | --- | --- | --- |")
    print(row("Words", ranks(Installed(use_vectors=False), asked.reports)), flush=True)
    if asked.vectors:
        print(row("Words and vectors", ranks(Installed(use_vectors=True), asked.reports)))
    for name, tokenizer in (("Plain BM25", "unicode61"), ("Plain BM25, stemmed", "porter")):
        print(row(name, ranks(PlainBm25(tokenizer), asked.reports)), flush=True)
    if asked.peer:
        told = subprocess.check_output([asked.peer, __file__, asked.reports, "--ranks"])
        print(row("Provalume 0.1.4", json.loads(told)))
    print(f"\n{CREDIT}")


if __name__ == "__main__":
    main()
