// How many memories stand on each rung, and how many are current truth.

const RUNGS = {
  quarantined: "Only its author's word",
  observed: "Reported, not proved",
  verified: "Run, checked or vouched",
  reviewed: "Approved or vouched",
  integrated: "Landed or decided",
};

function ladder() {
  const count = (state) => memories.filter((memory) => memory.state === state).length;
  const counts = about.ladder.map(count);
  const most = Math.max(1, ...counts);
  const truths = flagged("current truth").length;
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
