// The second view: every memory, searched and filtered.

const PAGE = 50;

function ancestry(scope) {
  const names = scope ? scope.split("/") : [];
  return names.map((_, n) => names.slice(0, n + 1).join("/"));
}

function flagsAndGroups(memory) {
  return [...memory.flags, ...[...GROUPS.keys()].filter((group) => hasFlag(memory, group))];
}

// For each filter: the values under which a memory is found, and their order if they have one.
const FILTERS = {
  kind: { values: (it) => [it.kind], order: [...KINDS.keys()], name: (it) => KINDS.get(it) },
  trust: { values: (memory) => [memory.state], order: [...about.ladder, ...about.final] },
  flag: { values: flagsAndGroups },
  scope: { values: (memory) => ancestry(memory.scope) },
  tag: { values: (memory) => memory.tags },
};

// The memories come with the most recently active first, and sorting keeps that among equals.
const ORDERS = new Map([
  ["", ["Latest first", () => 0]],
  ["oldest", ["Oldest first", (a, b) => a.first_ms - b.first_ms]],
  ["trusted", ["Most trusted", (a, b) => standing(b) - standing(a)]],
  ["repeated", ["Most repeated", (a, b) => b.runs - a.runs]],
]);

const standing = (memory) => memory.rung + (hasFlag(memory, "current truth") ? 1 : 0);

/** Those of `found` that pass every filter which is set, but for the one named `except`. */
function filtered(found, state, except) {
  const set = Object.keys(FILTERS).filter((name) => state[name] && name !== except);
  return found.filter((it) => set.every((name) => FILTERS[name].values(it).includes(state[name])));
}

/** A filter's choices, each with how many memories choosing it would show. */
function options({ values, order, name }, among, chosen) {
  // What is chosen stays a choice, even if no memory has it.
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const memory of among) {
    for (const value of new Set(values(memory))) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const listed = [...counts.keys()].sort();
  if (order) listed.sort((a, b) => order.indexOf(a) - order.indexOf(b));
  const choices = listed.map((it) => [it, `${name?.(it) ?? it} (${figure(counts.get(it))})`]);
  return [["", "Any"], ...choices];
}

function drawFilters(choose) {
  for (const name of [...Object.keys(FILTERS), "order"]) {
    const select = h("select", { id: `filter-${name}` });
    select.addEventListener("change", () => choose({ [name]: select.value }));
    byId("filters").append(h("div", h("label", { for: select.id }, capital(name)), select));
  }
}

function offer(select, choices, chosen) {
  select.replaceChildren();
  for (const [value, words] of choices) select.add(new Option(words, value));
  select.value = chosen;
}

function drawList(state) {
  const words = wordsOf(state.q ?? "");
  const searched = memories.filter((memory) => words.every((word) => holds(memory, word)));
  for (const [name, filter] of Object.entries(FILTERS)) {
    const [select, chosen] = [byId(`filter-${name}`), state[name] ?? ""];
    offer(select, options(filter, filtered(searched, state, name), chosen), chosen);
    select.classList.toggle("set", Boolean(chosen));
  }
  const order = ORDERS.has(state.order) ? state.order : "";
  offer(byId("filter-order"), [...ORDERS].map(([value, [name]]) => [value, name]), order);
  const found = filtered(searched, state);
  if (order === "oldest") found.reverse();
  found.sort(ORDERS.get(order)[1]);
  drawResults(found, words, ["q", ...Object.keys(FILTERS)].some((name) => state[name]));
}

function drawResults(found, words, narrowed) {
  const total = counted(memories.length, "memory", "memories");
  byId("count").textContent = narrowed ? `${figure(found.length)} of ${total}` : total;
  byId("clear").hidden = !narrowed;
  const none = narrowed ? "No memory on this page matches." : "This page holds no memories.";
  const draw = (memory) => noted(memory, foundIn(memory, words));
  byId("results").replaceChildren(found.length ? paged(found, draw, PAGE) : empty(none));
  fill(byId("results"), {}, [omitted(about.left_out.memories, "memory", "memories")]);
}
