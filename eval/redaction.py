"""Score secrets missed and harmless text redacted, beside the last release and gitleaks.

Usage: python redaction.py [RUNS...] [--gitleaks PROGRAM] [--show HALF]

data/secrets.txt is model-written and model-labelled. A blank between «» is filled with a made-up
secret, and one between ⟦⟧ with as random a value that is none. A digest of each line puts it in
one half. One model wrote the samples and then the rules, so the held-out half flatters them. The
last section, of other programs and spellings, came after the rules and is the harder test.
Some misses of both have been mended, so only their first scores, in `FIRST_SCORES`, are untuned.

Recorded runs had their tokens removed, so whatever is redacted there counts as needless.
"""

import argparse
import gzip
import json
import random
import re
import shutil
import string
import subprocess
import sys
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from briefings import LAST_RELEASE

HERE = Path(__file__).resolve().parent
HALVES = ("tuned on", "held out")
LATER = "Written after the rules"
FIRST_SCORES = "When first scored, 2/113 held-out secrets were missed, and 21/60 of the later ones."
ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "a": ALNUM,
    "b": ALNUM + "+/",
    "u": ALNUM + "-_",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "d": string.digits,
}
WORDS = ("marigold", "tangerine", "walrus", "lantern", "quartz", "bramble", "juniper", "meadow")
# A secret is missed if this many of its characters in a row are left.
TELLING = 6
# Run by each release. Text that is only cleaned of escapes comes back as it was.
REDACT = """
import json, sys
from provalume.journal.admission import Guard
texts = json.load(sys.stdin)
results = zip(texts, map(Guard().redact, texts))
json.dump([redacted if found else text for text, (redacted, found) in results], sys.stdout)
"""


class Sample(NamedTuple):
    kind: str
    half: str
    text: str
    secrets: list[str]

    def is_wrong(self, redacted: str) -> bool:
        if not self.secrets:
            return redacted != self.text
        pieces = (it[n : n + TELLING] for it in self.secrets for n in range(len(it) - TELLING + 1))
        return any(piece in redacted for piece in pieces)


def made_up(blank: str, dice: random.Random) -> str:
    """`p` is a person's password, `w` one of words alone, and `h32` 32 of the alphabet `h`."""
    if blank == "uuid":
        return str(uuid.UUID(int=dice.getrandbits(128), version=4))
    if blank == "w":
        return "".join(dice.sample(WORDS, 2))
    if blank == "p":
        return dice.choice(WORDS).title() + str(dice.randrange(10, 9999)) + dice.choice("!#_x")
    return "".join(dice.choices(ALPHABETS[blank[0]], k=int(blank[1:])))


def filled(kind: str, line: str) -> Sample:
    dice, secrets = random.Random(line), []

    def fill(blank: re.Match[str]) -> str:
        value = made_up(blank[2], dice)
        secrets.extend([value] if blank[1] == "«" else [])
        return value

    text = re.sub(r"([«⟦])(\w+)[»⟧]", fill, line)
    half = LATER if kind == LATER else HALVES[zlib.crc32(line.encode()) % 2]
    return Sample(kind, half, text, secrets)


def samples() -> Iterator[Sample]:
    for section in (HERE / "data/secrets.txt").read_text("utf-8").split("\n\n")[1:]:
        heading, *lines = section.splitlines()
        yield from (filled(heading.strip("[]"), line) for line in lines)


def recorded(path: Path) -> list[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if "command" in row]
    return [row[field] for row in rows for field in ("command", "output")]


def by_provalume(source: Path, texts: list[str]) -> list[str]:
    """The texts as the package in the folder `source` redacts them."""
    asked = json.dumps(texts).encode()
    return json.loads(
        subprocess.check_output([sys.executable, "-c", REDACT], input=asked, cwd=source)
    )


def by_gitleaks(program: str, texts: list[str]) -> list[str]:
    """The texts less whatever gitleaks matches with its default rules."""
    with tempfile.TemporaryDirectory() as folder:
        source, report = Path(folder, "texts"), Path(folder, "report.json")
        source.mkdir()
        for number, text in enumerate(texts):
            (source / str(number)).write_text(f"{text}\n", "utf-8", "replace")
        options = ["--no-git", "--exit-code", "0", "--source", source, "--report-path", report]
        subprocess.run([program, "detect", *options], check=True, capture_output=True)
        findings = json.loads(report.read_bytes())
    redacted = list(texts)
    for finding in findings:
        number = int(Path(finding["File"]).name)
        redacted[number] = redacted[number].replace(finding["Match"].strip(), "[FOUND]")
    return redacted


def print_row(name: str, cells: list[str]) -> None:
    print(f"| {name} | {' | '.join(cells)} |")


def print_samples(known: list[Sample], results: dict[str, list[str]]) -> None:
    def row(name: str, chosen: list[int]) -> None:
        wrong = [sum(known[n].is_wrong(it[n]) for n in chosen) for it in results.values()]
        print_row(name, [f"{count}/{len(chosen)}" for count in wrong])

    for half in HALVES:
        here = [n for n, it in enumerate(known) if it.half == half]
        row(f"Secrets missed, {half}", [n for n in here if known[n].secrets])
        row(f"Harmless lines redacted, {half}", [n for n in here if not known[n].secrets])
    row(f"Secrets missed, {LATER.lower()}", [n for n, it in enumerate(known) if it.half == LATER])
    for kind in dict.fromkeys(it.kind for it in known if it.secrets and it.half != LATER):
        row(
            f"Missed, held out: {kind}",
            [n for n, it in enumerate(known) if it[:2] == (kind, HALVES[1])],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path)
    parser.add_argument("--gitleaks", default=shutil.which("gitleaks"))
    parser.add_argument(
        "--show", choices=(*HALVES, LATER), help="list the samples that come out wrong"
    )
    options = parser.parse_args()
    known = list(samples())
    runs = {it.name: recorded(it) for it in (HERE / "data/failures.jsonl", *options.runs)}
    texts = [it.text for it in known] + sorted({text for it in runs.values() for text in it})
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(
            ["git", "archive", LAST_RELEASE, "provalume"], cwd=HERE.parent
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        results = {
            "Now": by_provalume(HERE.parent, texts),
            "0.2.0": by_provalume(Path(folder), texts),
        }
    if options.gitleaks:
        results["gitleaks"] = by_gitleaks(options.gitleaks, texts)
    else:
        print("gitleaks is left out: put it on PATH, or name it with --gitleaks.\n")
    print_row("Redaction", list(results))
    print_row("---", ["---"] * len(results))
    print_samples(known, results)
    changed = [{a for a, b in zip(texts, it, strict=True) if a != b} for it in results.values()]
    for name, listed in runs.items():
        counts = [f"{sum(text in it for text in listed)}/{len(listed):,}" for it in changed]
        print_row(f"Commands and outputs redacted: {name}", counts)
    print(f"\n{FIRST_SCORES}")
    for sample, redacted in zip(known, results["Now"], strict=False):
        if sample.half == options.show and sample.is_wrong(redacted):
            print(f"{sample.kind}: {redacted}")


if __name__ == "__main__":
    main()
