// The first view: the order of its cards, what is in doubt, and the way on from an empty page.

function doubts() {
  const found = flagged("in doubt").sort((a, b) => b.rung - a.rung);
  const hidden = about.left_out.doubted;
  return card(
    "doubts",
    "Stale and contradicting",
    groupTallies("in doubt"),
    few(found, noted, { flag: "in doubt" }),
    !found.length && !hidden && allClear("Nothing is known to be stale, contradicted or reverted."),
    omitted(hidden, "record in doubt", "records in doubt"),
  );
}

/** What wants the operator's attention, which a long briefing would push out of sight. */
function attention() {
  const link = (flag, hidden, one, many) => {
    const count = flagged(flag).length;
    return [
      count > 0 && h("a", { href: listing({ flag }) }, counted(count, one, many)),
      hidden > 0 && h("span", `${counted(hidden, one, many)} not on this page`),
    ];
  };
  const { open, waiting, doubted } = about.left_out;
  return h(
    "p.attention",
    link("not fixed here", open, "open failure"),
    link("waiting", waiting, "waiting draft"),
    link("in doubt", doubted, "record in doubt", "records in doubt"),
  );
}

function firstSteps() {
  const steps = [
    command("Wire your agent (or name codex, or gemini-cli)", "provalume setup claude-code"),
    command("Or record one run yourself", "provalume run -- YOUR TEST COMMAND"),
    command("Then write this page again", "provalume report --out memory.html"),
  ];
  const said = "Agents are told nothing yet. One run that gets the tests to pass is enough.";
  return card("start", "Nothing is recorded yet", null, h("div.aside", h("p", said), steps));
}

function outOfScope() {
  const said = `Nothing is filed in ${about.scopes.join(", ")}.`;
  const steps = [
    command("See which scopes there are", "provalume scopes"),
    command("Or write the page without --scope", "provalume report --out memory.html"),
  ];
  return card("start", "This page is empty", null, h("div.aside", h("p", said), steps));
}

function drawOverview() {
  if (!memories.length && !about.left_out.memories) return byId("overview").append(firstSteps());
  const unfiled = !memories.length && !about.private_left_out;
  const cards = [briefing(), failures(), h("div.pair", queue(), doubts()), ladder()];
  fill(byId("overview"), {}, [attention(), unfiled && outOfScope(), cards]);
}
