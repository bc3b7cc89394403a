"""Making reports, reading their data back, and opening them in a real browser."""

import json
import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from provalume.overview.overview import overview
from provalume.report.page import render

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def seen(pv, **options):
    return overview(pv._project, **options)


def entry(pv, event, **options):
    identity = pv.memories.get(event.event_id).memory_id
    return next(it for it in seen(pv, **options).entries if it.id == identity)


def page_of(pv, **options):
    return render(seen(pv, **options)).decode()


def memories_in(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page, re.DOTALL)[1])[1:]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()
