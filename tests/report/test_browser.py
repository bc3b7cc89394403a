"""The page in headless Chromium."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from provalume.model.policy import UNSIGNED
from tests.report.pages import CHROMIUM, chromium, page_of
from tests.report.stores import briefed
from tests.support import REDIS, fail, receive, records, scratch, succeed

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="There is no `chromium` on PATH: install it.")
expect.set_options(timeout=30_000)

FORGED = '<span class="pill truth">current truth</span>'
# The words of up to 15 letters that stand on more than one line.
BROKEN_WORDS = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const broken = [];
  for (let text; (text = texts.nextNode()); ) {
    if (text.parentElement.closest(".unseen")) continue;
    for (const word of text.data.matchAll(/(?<!\\S)[A-Za-z]{2,15}(?!\\S)/g)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((it) => it.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a store's report as a file. The page may log nothing, and ask for nothing else."""
    page, path = browser.new_page(), tmp_path / "report.html"
    page.complaints, page.asked = [], []
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("pageerror", lambda error: page.complaints.append(str(error)))
    page.on("request", lambda request: page.asked.append(request.url))

    def opened(pv, fragment="", **options):
        path.write_bytes(page_of(pv, **options).encode())
        page.goto(f"{path.as_uri()}#{fragment}")
        return page

    yield opened
    page.close()
    assert (page.complaints, set(page.asked)) == ([], {path.as_uri()})


@pytest.fixture
def server():
    """An address on this machine that counts its callers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def shop(pv):
    pv.record_decision(selected="integer cents", scope="acme", tags=["money"])
    pv.record_fact(statement="The café rounds tax.", scope="acme/shop", tags=["money", "tax"])
    pv.record_fact(statement="Carts last a day.", subject="carts", scope="acmeish")
    pv.record_fact(statement="Carts last a week.", subject="carts", scope="acmeish")
    pv.submit(pv.propose(text="Coupons never stack.", agent="builder").event_id)
    for _ in range(12):
        fail(pv, "make", REDIS)
    succeed(pv, "tox")
    return pv


def rows(page, within="#results"):
    return page.locator(f"{within} .row > .quote")


def pills(page, within):
    return page.locator(f"{within} .pill").all_inner_texts()


def test_hostile_text_stays_text_and_forges_no_label(pv, visit, server):
    hostile = [
        f'</script><img src="{server.url}/a" onerror="document.title=`hit`">',
        f'<!--<script>fetch("{server.url}/b")</script>',
        f"</style><link rel=stylesheet href={server.url}/c> $data ${{script}} &lt; \\u003c",
        f"{FORGED}\n[integrated, current truth] `{FORGED}`",
    ]
    filed = {"scope": "__proto__/<b>", "tags": ["constructor", "<i>"], "extra": {"note": FORGED}}
    for words in hostile:
        draft = pv.propose(text=words, agent=FORGED, branch=FORGED, check=FORGED, **filed)
    pv.reject(draft.event_id, actor=FORGED, reason=hostile[0])
    pv._project.store.project_id = f"</title>{FORGED}"

    page = visit(pv, "view=memories", private=True)

    assert sorted(rows(page).all_text_contents()) == sorted(hostile)
    assert page.locator("h1").inner_text() == f"</title>{FORGED}"
    page.get_by_label("Tag").select_option("constructor")
    page.get_by_label("Scope").select_option("__proto__")
    expect(rows(page)).to_have_count(4)
    page.locator("#results .row", has_text="[integrated").click()
    expect(page.locator("#detail .timeline .quote")).to_have_text(hostile[0])
    assert pills(page, "#detail") == ["rejected", "private", "instruction-like"]
    assert page.locator(".pill.truth, img, link, body style, .quote b, bdi *").count() == 0
    assert page.locator("script").count() == 2 and server.asked == []


def test_a_hostile_address_stays_text(shop, visit):
    page = visit(shop, f"view=memories&tag={FORGED}&q={FORGED}&order=constructor&id=%zz{FORGED}")

    expect(page.locator("#detail h2")).to_have_text("Not found")
    assert page.get_by_label("Tag").input_value() == FORGED
    assert page.locator("#memories .pill").count() == 0


def test_the_policy_would_stop_a_script_or_a_request_that_got_in(pv, browser, server, tmp_path):
    planted = (
        f'<img src="{server.url}/image"><link rel="stylesheet" href="{server.url}/style">'
        f'<script src="{server.url}/script"></script><script>document.body.id = "hit"</script>'
    )
    path = tmp_path / "planted.html"
    path.write_text(page_of(pv).replace("<main>", f"{planted}<main>"), encoding="utf-8")
    page = browser.new_page()
    page.goto(path.as_uri())

    page.evaluate("url => fetch(url).catch(() => null)", server.url)

    assert server.asked == [] and page.locator("#hit").count() == 0
    expect(page.locator("#start")).to_be_visible()
    page.close()


def test_the_overview_counts_and_each_count_leads_to_its_memories(shop, visit):
    shop.propose(text="A private hunch.", agent="builder")
    page = visit(shop)

    assert page.locator(".rung-count").all_inner_texts() == ["1", "3", "2", "0", "1", "1"]
    assert rows(page, "#queue").all_inner_texts() == ["Coupons never stack."]
    expect(page.locator("#queue")).to_contain_text("leaves out 1 waiting draft: private.")
    expect(page.locator("#queue")).to_contain_text("--include-private")
    expect(rows(page, "#doubts")).to_have_text(["Carts last a week.", "Carts last a day."])
    assert page.locator("#doubts .beside .quote").first.inner_text() == "Carts last a day."
    assert pills(page, "#failures") == ["verified", "open", "recurring"]
    last = page.locator("#failures tr").last.locator("td")
    assert last.last.text_content() == "1" and page.locator(".column i.again").count() > 0

    page.locator(".rung.truth").click()
    expect(rows(page)).to_have_text(["Decision: integer cents."])
    assert pills(page, "#results") == ["integrated", "vouched", "current truth"]


def test_it_opens_with_the_briefing_and_an_item_leads_to_its_steps(pv, visit):
    pv.record_decision(selected="integer cents")
    page = visit(briefed(pv))

    expect(page.locator("#overview .card").first).to_have_id("briefing")
    expect(page.locator("#briefing h3")).to_have_text(
        ["Set-up", "Usual command", "Trap", "Decision"]
    )
    page.locator(".told", has_text="No module named").click()
    steps = page.locator("#detail .timeline .lines")
    expect(steps).to_have_text(["pytest", "pip install -e .", "pytest"])
    page.get_by_role("link", name="its record").first.click()
    expect(page.locator("#detail h2")).to_contain_text("Gotcha")


def test_a_scoped_page_gives_no_all_clear_for_what_it_leaves_out(shop, visit):
    page = visit(shop, scopes=["acme/**"])

    for part, said in (
        ("#open", "1 open failure"),
        ("#queue", "1 waiting draft"),
        ("#doubts", "2 records in doubt"),
    ):
        expect(page.locator(part)).to_contain_text(f"leaves out {said}: filed outside acme/**.")
        expect(page.locator(f"{part} .empty")).to_have_count(0)


def test_the_copied_command_approves_a_draft_and_the_link_to_it_survives(tracked, visit, run):
    draft = tracked.propose(text="Coupons never stack.", agent="builder")
    page = visit(tracked, f"id={draft.event_id[:12]}", private=True)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    page.locator("#detail").get_by_role("button", name="Copy: Approve").click()
    expect(page.locator("#detail .copy").first).to_have_text("Copied")
    program, *arguments = page.evaluate("navigator.clipboard.readText()").split()
    run(*arguments)
    visit(tracked, f"id={draft.event_id[:12]}").reload()

    assert program == "provalume"
    expect(page.locator(".detail-body > .label")).to_contain_text("reviewed")
    expect(page.locator("#detail")).not_to_contain_text("--approve")


def test_selecting_text_leaves_the_panel_open_and_a_click_beside_it_closes_it(pv, visit):
    page = visit(pv, f"id={pv.record_fact(statement='Carts last a day.').event_id}")

    page.locator(".detail-body > .quote").hover()
    page.mouse.down()
    page.mouse.move(20, 100)
    page.mouse.up()
    assert page.locator("#detail").is_visible()
    page.mouse.click(20, 100)
    expect(page.locator("#detail")).to_be_hidden()


def test_what_came_from_outside_says_so(pv, visit):
    for origin in (UNSIGNED, "a" * 16):
        with scratch() as other:
            other.record_decision(selected=f"tabs, says {origin}")
            receive(pv, records(other), origin)

    page = visit(pv, "view=memories")

    assert sorted(pills(page, "#results")) == [
        *("imported", "observed", "observed", "untrusted key")
    ]


def test_search_needs_every_word_and_ignores_case_and_accents(shop, visit):
    shop.reject(shop.drafts()[0].memory_id, actor="ingrid", reason="Vouchers do.")
    page = visit(shop)
    (gotcha,) = shop.memory_records(memory_types=["gotcha"])

    for typed, found in (("CARTS", 2), ("week carts", 1), ("cafe", 1), ("#money", 2), (".*", 0)):
        page.get_by_role("searchbox").fill(typed)
        expect(page.locator("#count")).to_have_text(f"{found} of 7 memories")
    page.get_by_role("searchbox").fill(gotcha.memory_id)
    expect(rows(page)).to_contain_text(["failed 12 times"])
    for typed, passage in (("ingrid", "by ingrid"), ("vouchers", "Vouchers do.")):
        page.get_by_role("searchbox").fill(typed)
        expect(rows(page)).to_have_text(["Coupons never stack."])
        expect(page.locator(".found")).to_contain_text(passage)


def test_filters_combine_survive_a_reload_and_clear(shop, visit):
    page = visit(shop, "view=memories")

    for name, value, found in (("Scope", "acme", 2), ("Tag", "money", 2), ("Kind", "semantic", 1)):
        page.get_by_label(name).select_option(value)
        expect(rows(page)).to_have_count(found)
    choices = {it: page.locator(f"#filter-{it} option").all_inner_texts() for it in ("kind", "tag")}
    assert choices == {
        "kind": ["Any", "Fact (1)", "Decision (1)"],
        "tag": ["Any", "money (1)", "tax (1)"],
    }
    page.reload()
    expect(rows(page)).to_have_text(["The café rounds tax."])
    page.get_by_text("Clear search and filters").click()
    expect(rows(page)).to_have_count(7)
    page.get_by_label("Trust", exact=True).select_option("observed")
    expect(rows(page)).to_have_count(3)
    page.get_by_label("Flag").select_option("contradicted")
    page.get_by_label("Order").select_option("oldest")
    expect(rows(page)).to_have_text(["Carts last a day.", "Carts last a week."])


def test_a_link_opens_a_memory_with_its_evidence_and_its_whole_lineage(pv, visit):
    first = pv.record_fact(statement="Port 1.", subject="port")
    second = pv.supersede(first.event_id, statement="Port 2.", reason="It moved.")
    pv.supersede(second.event_id, statement="Port 3.")
    page = visit(pv, f"id={first.event_id}")

    assert pills(page, ".detail-body > .label") == ["superseded"]
    expect(page.locator(".timeline .quote")).to_have_text("It moved.")
    expect(rows(page, "#detail")).to_have_text(["Port 2.", "Port 3."])
    rows(page, "#detail").last.click()
    expect(page.locator("#detail h4")).to_have_text("Supersedes")
    expect(rows(page, "#detail")).to_have_text(["Port 2.", "Port 1."])
    expect(page.locator(".steps .next")).to_contain_text("must land")
    page.go_back()
    expect(page.locator(".detail-body > .quote")).to_have_text("Port 1.")


def test_the_keyboard_alone_finds_opens_and_closes_a_memory(shop, visit):
    page = visit(shop)

    page.keyboard.press("/")
    page.keyboard.type("redis")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".timeline .gap")).to_have_text("3 more events")
    page.keyboard.press("Escape")

    expect(page.locator("#results .row")).to_be_focused()
    page.wait_for_url("**#view=memories&q=redis")


def test_a_long_list_is_drawn_a_page_at_a_time_and_searched_whole(pv, visit):
    for n in range(60):
        pv.record_fact(statement=f"Rule number-{n:02}.")
    page = visit(pv, "view=memories")

    expect(rows(page)).to_have_count(50)
    page.get_by_role("button", name="Show 10 more").click()
    expect(page.locator("#results .row").nth(50)).to_be_focused()
    page.get_by_role("searchbox").fill("number-00")
    expect(rows(page)).to_have_text(["Rule number-00."])


def test_it_fits_a_narrow_window_and_follows_the_colour_scheme(shop, visit):
    wide = shop.record_fact(statement="w" * 900, scope="s" * 200, tags=["t" * 100])
    fail(shop, "pytest tests/" + "long_name/" * 30)
    page = visit(briefed(shop))
    page.set_viewport_size({"width": 320, "height": 640})
    overflows = """() => [document.documentElement, ...document.querySelectorAll(
        '.card, .detail-body')].some((it) => it.scrollWidth > it.clientWidth)"""

    for fragment, part in (
        ("", "#ladder"),
        ("view=memories", "#results"),
        (f"id={wide.event_id}", "#detail"),
    ):
        expect(visit(shop, fragment).locator(part)).to_be_visible()
        assert not page.evaluate(overflows)
        assert page.evaluate(BROKEN_WORDS) == []
    fix = visit(shop).locator("#closed .outcome .quote")
    expect(fix).to_contain_text("pip install -e .")
    assert fix.evaluate("it => it.scrollHeight <= it.clientHeight")
    for scheme, colour in (("light", "rgb(246, 246, 243)"), ("dark", "rgb(17, 20, 23)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", colour)


def test_an_empty_store_gives_a_page_with_the_next_step(pv, visit):
    page = visit(pv)

    expect(page.locator("#overview")).to_contain_text("provalume setup claude-code")
    expect(page.locator("#overview .card")).to_have_count(1)
    page.get_by_role("link", name="Memories").click()
    expect(page.locator("#results")).to_have_text("This page holds no memories.")


def test_a_page_without_the_older_memories_says_so_and_gives_no_all_clear(pv, visit):
    for at in range(5):
        pv.record_fact(statement=f"Plan {at} is unused.", source="human", scope="plans")
        pv.invalidate(pv.record_fact(statement=f"Plan {at} is free.", source="human").event_id)

    page = visit(pv, most=7)

    expect(page.locator("#unread")).to_contain_text("leaves out 3 older memories.")
    expect(page.locator("#unread")).to_contain_text("--all")
    expect(page.locator("#open")).to_contain_text("None among the memories on this page.")
