"""The page in headless Firefox, from a file. Chromium's tests cover the rest."""

import shutil
import socket

import pytest

from tests.report.pages import page_of
from tests.report.stores import briefed
from tests.support import REDIS, fail

FIREFOX = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
pytestmark = pytest.mark.skipif(not FIREFOX, reason="There is no `firefox` on PATH: install it.")
driver = pytest.importorskip("marionette_driver", reason="Install requirements-dev.txt.")

# Marionette's own profile switches off updates, health reports and the other background services.
OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "app.update.auto": False,
    "app.normandy.enabled": False,
}
OVERFLOWS = "return document.documentElement.scrollWidth > document.documentElement.clientWidth"


@pytest.fixture
def firefox(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    browser = driver.marionette.Marionette(
        bin=FIREFOX, port=port, headless=True, prefs=OFFLINE, workspace=str(tmp_path)
    )
    try:
        browser.start_session()
        browser.timeout.implicit = 30
        yield browser
    finally:
        browser.instance.close(clean=True)
        browser.client.close()
        browser.session = browser.instance = None


def test_it_draws_opens_copies_and_searches_from_a_file(tracked, firefox, tmp_path):
    briefed(tracked)
    fail(tracked, "make", REDIS)
    tracked.submit(tracked.propose(text="<b>Coupons</b> never stack.", agent="builder").event_id)
    path = tmp_path / "report.html"
    path.write_bytes(page_of(tracked).encode())

    def find(selector):
        return firefox.find_element("css selector", selector)

    def shows(selector, words):
        return driver.Wait(firefox, 30).until(lambda _: words in find(selector).text)

    firefox.navigate(path.as_uri())

    assert find("#queue .quote").text == "<b>Coupons</b> never stack."
    assert find(".card").value_of_css_property("border-top-left-radius") == "12px"
    assert not firefox.execute_script(OVERFLOWS)
    find("#queue .copy").click()
    assert shows("#queue .copy", "Copied")
    find("#briefing .told").click()
    assert shows("#detail .timeline", "pip install -e .")
    find("#detail .close").click()
    find("#search").send_keys("redis")
    assert shows("#count", "1 of")
