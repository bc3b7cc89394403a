"""Score the help that a prompt brings: is what it needs told, and is all else left unsaid?

Usage: python task_help.py [BUG_REPORTS] [--only PROJECT] [--show]

Each project in tasks/ has 40 statements and 70 prompts, model-written and model-labelled. Every
prompt opens a conversation of its own, with no briefing. Bug reports of another project serve as
prompts that need nothing, and then as a large store of facts that no prompt here needs.
"""

import argparse
import gzip
import json
import re
import tomllib
from pathlib import Path

from provalume import Provalume

CREDIT = "Bug reports: Hadoop's, from GitBugs (Avinash Patil, arXiv:2504.09651), CC BY 4.0."
# The rules were tuned on the first, with the bug reports in even places.
PROJECTS = {"shop": "tuned on", "agent": "held out"}


def scratch_store():
    return Provalume.open(":memory:", use_git=False)


def fill(pv, project):
    """Record a project's statements, and return their names by the ids that a model is shown."""
    events = {name: pv.record_fact(statement=said) for name, said in project["facts"].items()}
    for name, (selected, rejected, why) in project["decisions"].items():
        events[name] = pv.record_decision(selected=selected, rejected=[rejected], rationale=why)
    return {event.event_id[:8]: name for name, event in events.items()}


def told(pv, prompt):
    """The ids in the labels of what a prompt brings."""
    labels = re.findall(r"^\w.*", pv.conversation().prompt(prompt).text, re.MULTILINE)
    return re.findall(r"\b[0-9a-f]{8}\b", " ".join(labels))


def share(count, total):
    return f"{count}/{total} ({count / max(1, total):.1%})"


def score_prompts(pv, names, prompts, show):
    hits = needing = noisy = apt = said = 0
    for prompt, needed, harmless in prompts:
        heard = {names[it] for it in told(pv, prompt)}
        stray = heard - {*needed.split(), *harmless.split()}
        needing += bool(needed)
        hits += needed in heard
        noisy += bool(stray and not needed)
        said, apt = said + len(heard), apt + len(heard - stray)
        if show and (stray or (needed and needed not in heard)):
            print(f"    {prompt[:80]!r}: needs {needed or 'nothing'}, told {sorted(heard)}")
    print(f"  Prompts that were told what they need: {share(hits, needing)}")
    print(f"  Prompts that need nothing, and got noise: {share(noisy, len(prompts) - needing)}")
    print(f"  Statements told that bear on their prompt: {share(apt, said)}")


def score_silence(label, pv, prompts, show):
    noisy = [prompt for prompt in prompts if told(pv, prompt)]
    print(f"  {label}: {share(len(noisy), len(prompts))}")
    for prompt in noisy[:8] if show else ():
        print(
            f"    {prompt[:100]!r}\n      {pv.conversation().prompt(prompt).text.splitlines()[3]}"
        )


def score(name, reports, show):
    project = tomllib.loads((Path(__file__).parent / "tasks" / f"{name}.toml").read_text("utf-8"))
    print(f"{name} ({PROJECTS[name]})")
    with scratch_store() as pv:
        score_prompts(pv, fill(pv, project), project["prompts"], show)
        if not reports:
            return
        titles = [it["title"] for it in reports]
        score_silence("Unrelated titles that got noise", pv, titles, show)
        whole = [f"{it['title']}\n\n{it['body']}" for it in reports]
        score_silence("Unrelated whole reports that got noise", pv, whole, show)
    with scratch_store() as pv:
        for said in whole:
            pv.record_fact(statement=said)
        prompts = [prompt for prompt, _, _ in project["prompts"]]
        score_silence(
            f"Prompts that got noise from {len(whole):,} unrelated facts", pv, prompts, show
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bug_reports", nargs="?")
    parser.add_argument("--only", choices=PROJECTS)
    parser.add_argument("--show", action="store_true", help="print the misses and the noise")
    options = parser.parse_args()
    reports = []
    if options.bug_reports:
        with gzip.open(options.bug_reports, "rt", encoding="utf-8") as file:
            reports = [json.loads(line) for line in file]
        print(CREDIT)
    for half, name in enumerate(PROJECTS):
        if options.only in (None, name):
            score(name, reports[half::2], options.show)


if __name__ == "__main__":
    main()
