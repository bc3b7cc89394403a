// The memories, and the reader's place, which lives in the address so that it can be linked to.

const [about, ...memories] = JSON.parse(byId("data").textContent);
const known = new Map(memories.map((memory) => [memory.id, memory]));
const ABSENT = { text: "", outcome: "", scope: "", runs: 0, first_ms: 0, last_ms: 0, fields: {} };

for (const memory of memories) {
  for (const name in ABSENT) memory[name] ??= ABSENT[name];
  for (const name of ["notes", "marks", "tags", "relations", "former_ids"]) memory[name] ??= [];
  // A label holds only Provalume's own words. No flag is ever read from stored text.
  [memory.state, ...memory.words] = memory.label.split(", ");
  memory.flags = [...memory.words, ...memory.marks];
  memory.rung = about.ladder.indexOf(memory.state);
  memory.incoming = [];
}
for (const memory of memories) {
  for (const [kind, id] of memory.relations) known.get(id)?.incoming.push([kind, memory.id]);
}

/** Flags that stand for several, so that each list of the overview has a filter. */
const GROUPS = new Map([
  ["in doubt", ["stale", "contradicted", "reverted"]],
  ["not fixed here", ["open", "fix undone", "passed elsewhere"]],
  ["closed", ["fixed", "passed later", "flaky"]],
]);

function hasFlag(memory, flag) {
  return (GROUPS.get(flag) ?? [flag]).some((it) => memory.flags.includes(it));
}

const flagged = (flag) => memories.filter((memory) => hasFlag(memory, flag));

/** The memory with this id, whole or shortened: its own, its draft's or a shown event's. */
function find(typed) {
  const id = typed.toLowerCase();
  if (id.length < 4) return undefined;
  const fits = (other) => other.startsWith(id) || id.startsWith(other);
  let found = memories.filter((memory) => fits(memory.id));
  if (!found.length) found = memories.filter((memory) => memory.former_ids.some(fits));
  if (!found.length) found = memories.filter((it) => it.timeline[0].some(([event]) => fits(event)));
  return found.length === 1 ? found[0] : undefined;
}

const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

const listing = (filters) => address({ view: "memories", ...filters });

/** The attributes of a link to a memory or, given an item's name, that item of the briefing. */
function opening(id, told = "") {
  return { href: address({ id: short(id), told }), "data-id": id, "data-told": told };
}
