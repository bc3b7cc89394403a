// What agents are told as they start, and the steps that each item rests on.

// Any other heading is shown too, as it is, with no explanation.
const HEADINGS = new Map([
  ["Rule", "Commands that must not be run here"],
  ["Set-up", "What took a checkout to its first passing check"],
  ["Usual command", "How earlier runs checked their work"],
  ["Trap", "Errors that runs met, and any way out"],
]);
const COMMAND_LINES = ["Set-up", "Usual command"];

// Several items may be told under one record's id, so a link also gives the item's name.
for (const item of about.briefing.items) {
  const isAlike = (it) => it.id === item.id && it.heading === item.heading;
  const number = about.briefing.items.filter(isAlike).indexOf(item) + 1;
  item.name = number > 1 ? `${item.heading} ${number}` : item.heading;
}

function toldHead(item) {
  const [state, ...words] = item.trust.split(", ");
  return [pills(state, words), item.runs > 0 && h("span.facts", counted(item.runs, "run"))];
}

function toldText(item) {
  const text = quote(item.text);
  text.classList.toggle("lines", COMMAND_LINES.includes(item.heading));
  return h("div.told-text", item.note && h("p.remark", item.note), text);
}

function toldRow(item) {
  const link = opening(item.id, item.steps.length > 0 ? item.name : "");
  return h("a.told", link, toldText(item), h("div.told-label", toldHead(item)));
}

function byHeading(items) {
  return [...new Set(items.map((item) => item.heading))].map((heading) => {
    const own = items.filter((item) => item.heading === heading);
    const title = h("h3", own.length > 1 ? `${heading}s` : heading);
    return h(
      "div.topic",
      h("div.topic-head", title, HEADINGS.has(heading) && h("p", HEADINGS.get(heading))),
      h("ul.rows", own.map((item) => h("li", toldRow(item)))),
    );
  });
}

function briefing() {
  const { items, left_out: hidden } = about.briefing;
  const [told, spare] = [true, false].map((fits) => items.filter((item) => item.fits === fits));
  const more = `${figure(spare.length)} more did not fit in the briefing`;
  const nothing = "Nothing yet: one run that gets the tests to pass is enough.";
  return card(
    "briefing",
    "What agents are told now",
    told.length > 0 && h("p.hint", "Open an item to see its evidence"),
    byHeading(told),
    !items.length && !hidden && empty(nothing),
    spare.length > 0 && h("details", h("summary", more), byHeading(spare)),
    omitted(hidden, "item that agents are told", "items that agents are told"),
    hidden > 0 && h("div.aside", command("See the whole briefing", "provalume brief")),
  );
}

function toldStep(step) {
  const tone = { passed: ".good", failed: ".bad" }[step.result] ?? "";
  const record = step.id && [" · ", h("a", opening(step.id), "its record")];
  return [
    step.skipped > 0 && h("li.gap", counted(step.skipped, "more failure")),
    h(
      `li${tone}`,
      h("small", `${minute(step.at_ms)} · ${step.trust}`),
      h("p", capital(step.result), step.run && ` in run ${step.run}`, record),
      step.command && h("div.lines", quote(step.command)),
      step.error && quote(step.error),
    ),
  ];
}

function describedItem(item, memory) {
  return [
    h("div.told-label", toldHead(item)),
    toldText(item),
    part("The steps that it rests on", h("ol.timeline", item.steps.map(toldStep))),
    part("The record that it is told under", h("ul.rows", h("li", row(memory)))),
  ];
}
