"""Times the report on a large made-up store: `python -m tests.report.measure [MEMORIES]`."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.report.pages import chromium
from tests.support import Repo, cli_json, fail, succeed

DAY_MS = 86_400_000
WORDS = ["cart", "tax", "stock", "mail", "search", "coupon", "refund", "invoice", "login", "cache"]
# Each is timed in the page, up to the end of the layout that it causes.
ACTIONS = {
    "show the list": "document.getElementById('to-memories').click(); await moved()",
    "first search": "type('refund')",
    "later search": "type('tax rule 7')",
    "filter": "type(''); choose('trust', 'verified')",
    "open a memory": "document.querySelector('#results a.row').click()",
}
TIMER = """async () => {
  const moved = () => new Promise((done) => addEventListener('hashchange', done));
  const set = (id, value, event) => {
    document.getElementById(id).value = value;
    document.getElementById(id).dispatchEvent(new Event(event));
  };
  const type = (words) => set('search', words, 'input');
  const choose = (name, value) => set(`filter-${name}`, value, 'change');
  const start = performance.now();
  ACTION;
  document.body.offsetHeight;
  return performance.now() - start;
}"""


def fill(repo, count):
    """In every ten: four facts, three failures, two passes, a draft. One fails `count` times."""
    with repo.open() as pv:
        journal, now = pv._project.journal, pv._project.journal.clock()
        for n in range(count):
            journal.clock = lambda n=n: now - (count - n) * 300 * DAY_MS // count
            if n % 200 == 0:
                repo.commit({"cart.py": f"total = {n}\n"})
            record(pv, n)
        for _ in range(count - 1):
            fail(pv, "pytest tests/test_stock_4.py", "ValueError: no stock_4 in the catalogue")


def record(pv, n):
    word, slot = WORDS[n // 10 % 10], n % 10
    said = f"The {word} service applies rule {n} before it answers, and logs each refusal."
    filed = {"scope": f"shop/{word}", "tags": [word, f"team-{n % 40}"]}
    if slot < 4:
        cite = ["cart.py:1"] if n % 50 == 0 else []
        pv.record_fact(statement=said, source="human", cite=cite, **filed)
    elif slot < 7:
        name = f"{word if n > 4 else 'stock'}_{n}"
        fail(pv, f"pytest tests/test_{name}.py", f"ValueError: no {name} in the catalogue")
    elif slot < 9:
        succeed(pv, f"pytest tests/test_{word}_{n - 2}.py")
    else:
        pv.submit(pv.propose(text=said, agent="builder", **filed).event_id)


def use(browser, path):
    page = browser.new_page()
    started = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector("#ladder")
    times = {"load": 1000 * (time.perf_counter() - started)}
    times |= {name: page.evaluate(TIMER.replace("ACTION", it)) for name, it in ACTIONS.items()}
    page.close()
    return times


def main(count):
    os.environ |= {f"GIT_{it}_NAME": "operator" for it in ("AUTHOR", "COMMITTER")}
    os.environ |= {f"GIT_{it}_EMAIL": "operator@example.com" for it in ("AUTHOR", "COMMITTER")}
    with tempfile.TemporaryDirectory() as folder:
        repo, path = Repo.create(Path(folder) / "shop", {}), Path(folder) / "report.html"
        fill(repo, count)
        started = time.perf_counter()
        written = cli_json("report", "--all", "--out", path, cwd=repo.path)
        print(f"{written['memories']:,} memories in {time.perf_counter() - started:.1f} s")
        print(f"{path.stat().st_size / 1e6:.1f} MB")
        with chromium() as browser:
            rounds = [use(browser, path) for _ in range(5)]
    for name in rounds[0]:
        print(f"{name}: {statistics.median(it[name] for it in rounds):.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
