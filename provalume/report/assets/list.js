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
  kind: { values: (memory) => [memory.kind], order: Object.keys(KINDS), name: (it) => KINDS[it] },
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

const standing = (memory) => memory.rung + (memory.current_truth ? 1 : 0);
const folded = (words) => words.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function holds(memory, word) {
  memory.searched ??= folded(
    [memory.text, memory.origin, memory.scope, ...memory.tags.map((tag) => `#${tag}`)]
      .concat(Object.values(memory.fields))
      .join("\n"),
  );
  const named = word.length >= 4 && (memory.id.startsWith(word) || word.startsWith(memory.id));
  return named || memory.searched.includes(word);
}

function matching(state) {
  const words = folded(state.q ?? "").split(/\s+/).filter(Boolean);
  const set = Object.keys(FILTERS).filter((name) => state[name]);
  const found = memories.filter(
    (memory) =>
      set.every((name) => FILTERS[name].values(memory).includes(state[name])) &&
      words.every((word) => holds(memory, word)),
  );
  if (state.order === "oldest") found.reverse();
  return found.sort((ORDERS.get(state.order) ?? ORDERS.get(""))[1]);
}

function options({ values, order, name }) {
  const counts = new Map();
  for (const memory of memories) {
    for (const value of values(memory)) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const listed = order?.filter((it) => counts.has(it)) ?? [...counts.keys()].sort();
  return listed.map((it) => [it, `${name?.(it) ?? it} (${figure(counts.get(it))})`]);
}

function chooser(name, choices, choose) {
  const select = h("select", { id: `filter-${name}` });
  for (const [value, words] of choices) select.add(new Option(words, value));
  select.addEventListener("change", () => choose({ [name]: select.value }));
  return h("div", h("label", { for: select.id }, capital(name)), select);
}

function drawFilters(choose) {
  const filters = Object.entries(FILTERS).map(([name, filter]) =>
    chooser(name, [["", "Any"], ...options(filter)], choose),
  );
  const orders = [...ORDERS].map(([value, [words]]) => [value, words]);
  byId("filters").append(...filters, chooser("order", orders, choose));
}

function drawList(state) {
  for (const name of Object.keys(FILTERS)) {
    const [select, value] = [byId(`filter-${name}`), state[name] ?? ""];
    select.value = value;
    // A link may ask for what no memory has, and the control must still say what is being asked.
    if (select.selectedIndex < 0) select.add(new Option(`${value} (0)`, value, false, true));
    select.classList.toggle("set", Boolean(value));
  }
  byId("filter-order").value = ORDERS.has(state.order) ? state.order : "";
  const found = matching(state);
  const narrowed = ["q", ...Object.keys(FILTERS)].some((name) => state[name]);
  const total = counted(memories.length, "memory", "memories");
  byId("count").textContent = narrowed ? `${figure(found.length)} of ${total}` : total;
  byId("clear").hidden = !narrowed;
  const none = narrowed ? "No memory matches." : "This page holds no memories.";
  byId("results").replaceChildren(found.length ? paged(found, noted, PAGE) : empty(none));
}
