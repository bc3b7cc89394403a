// Failures: those that still stand here, apart from those that a pass has closed.

function failureList(id, title, filters, found, ...rest) {
  const head = h("div.list-head", h("h3", title), groupTallies(filters.flag));
  return h("div.failure-list", { id }, head, few(found, noted, filters), rest);
}

function openFailures() {
  const found = flagged("not fixed here").sort((a, b) => b.runs - a.runs);
  const hidden = about.left_out.open;
  const none = !found.length && !hidden && allClear("No recorded failure is open.");
  const rest = [none, omitted(hidden, "open failure")];
  return failureList("open", "Open", { flag: "not fixed here", order: "repeated" }, found, rest);
}

function closedFailures() {
  const found = flagged("closed");
  const none = !found.length && empty("None on this page.");
  return failureList("closed", "Fixed, or passed since", { flag: "closed" }, found, none);
}

function failures() {
  const drawn = about.trend.slice(2).some((counts) => counts.some(Boolean));
  const lists = h("div.split", openFailures(), closedFailures());
  const tallies = h("p.tallies", flagTally("recurring"));
  return card("failures", "Failures", tallies, lists, drawn && chart());
}
