// The first view: the ladder, failures, the review queue and what is in doubt.

const RUNGS = {
  quarantined: "Only its author's word",
  observed: "Reported, not proved",
  verified: "Run, checked or vouched",
  reviewed: "Approved or vouched",
  integrated: "Landed or decided",
};
const FEW = 3;

function card(id, title, aside, ...body) {
  const head = h("div.card-head", h("h2", { id: `${id}-title` }, title), aside);
  return h("section.card", { id, "aria-labelledby": `${id}-title` }, head, body);
}

/** A link to the memories behind a count. Nothing, if there are none. */
function tally(count, words, filters) {
  return count > 0 && h("a", { href: listing(filters) }, `${figure(count)} ${words}`);
}

const flagTally = (flag) => tally(flagged(flag).length, flag, { flag });

function few(found, draw, filters, none) {
  if (!found.length) return empty(none);
  const all = h("a.more", { href: listing(filters) }, `See all ${figure(found.length)}`);
  const rows = found.slice(0, FEW).map((memory) => h("li", draw(memory)));
  return h("div.few", h("ul.rows", rows), found.length > FEW && all);
}

function ladder() {
  const count = (state) => memories.filter((memory) => memory.state === state).length;
  const counts = about.ladder.map(count);
  const most = Math.max(1, ...counts);
  const truths = memories.filter((memory) => memory.current_truth).length;
  const rungs = about.ladder.map((state, rung) =>
    h(
      "a.rung",
      { href: listing({ trust: state }) },
      h("span.rung-name", meter(rung), capital(state)),
      h("span.rung-count", figure(counts[rung])),
      h("span.share", sized(h("i"), "width", counts[rung] / most)),
      h("span.rung-means", RUNGS[state]),
    ),
  );
  const truth = h(
    "a.rung.truth",
    { href: listing({ flag: "current truth" }) },
    h("span.rung-name", "Current truth"),
    h("span.rung-count", figure(truths)),
    h("span.share", sized(h("i"), "width", truths / most)),
    h("span.rung-means", "Integrated, with no flag"),
  );
  const ended = about.final.map((state) => tally(count(state), state, { trust: state }));
  return card("ladder", "Trust ladder", h("p.tallies", ended), h("div.rungs", rungs, truth));
}

function failures() {
  const isOpen = (memory) => memory.flags.includes("open");
  const found = memories.filter((memory) => hasFlag(memory, "open or recurring"));
  found.sort((a, b) => isOpen(b) - isOpen(a) || b.runs - a.runs);
  const tallies = h("p.tallies", GROUPS.get("open or recurring").map(flagTally));
  const filters = { flag: "open or recurring", order: "repeated" };
  const list = few(found, (it) => row(it), filters, "No failure is open, and none has recurred.");
  const drawn = about.trend.slice(2).some((counts) => counts.some(Boolean));
  return card("failures", "Failures", tallies, drawn ? h("div.split", chart(), list) : list);
}

function queue() {
  const waiting = about.queue.map((id) => known.get(id));
  const would = (memory, kind, words) => {
    const ids = memory.relations.filter(([it]) => it === kind).map(([, id]) => short(id));
    return ids.length > 0 && `${words} ${ids.slice(0, FEW).join(", ")}.`;
  };
  const draw = (memory) =>
    row(
      memory,
      would(memory, "would_replace", "Would replace"),
      would(memory, "would_contradict", "Would contradict"),
    );
  const filters = { flag: "waiting", order: "oldest" };
  const hidden = about.private_left_out;
  const none = hidden ? "No shared draft is waiting." : "No draft is waiting.";
  return card(
    "queue",
    "Review queue",
    h("p.tallies", tally(waiting.length, "waiting", filters)),
    few(waiting, draw, filters, none),
    hidden > 0 && h("p.aside", `This page leaves out ${counted(hidden, "private draft")}.`),
  );
}

function doubts() {
  const found = memories.filter((memory) => hasFlag(memory, "in doubt"));
  found.sort((a, b) => b.rung - a.rung);
  return card(
    "doubts",
    "Stale and contradicting",
    h("p.tallies", GROUPS.get("in doubt").map(flagTally)),
    few(found, noted, { flag: "in doubt" }, "Nothing is stale, contradicted or reverted."),
  );
}

function drawOverview() {
  byId("overview").append(ladder(), failures(), h("div.pair", queue(), doubts()));
}
