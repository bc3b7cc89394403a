// The memories, and the reader's place, which lives in the address so that it can be linked to.

const [about, ...memories] = JSON.parse(byId("data").textContent);
const known = new Map(memories.map((memory) => [memory.id, memory]));
const ABSENT = { text: "", scope: "", runs: 0, first_ms: 0, last_ms: 0, fields: {} };

for (const memory of memories) {
  for (const name in ABSENT) memory[name] ??= ABSENT[name];
  for (const name of ["notes", "marks", "tags", "relations"]) memory[name] ??= [];
  // A label holds only Provalume's own words. No flag is ever read from stored text.
  [memory.state, ...memory.words] = memory.label.split(", ");
  memory.flags = [...memory.words, ...memory.marks];
  memory.rung = about.ladder.indexOf(memory.state);
  memory.incoming = [];
}
for (const memory of memories) {
  for (const [kind, id] of memory.relations) known.get(id)?.incoming.push([kind, memory.id]);
}

const flagged = (flag) => memories.filter((memory) => memory.flags.includes(flag));

/** Flags that stand for several, so that each list of the overview has a filter. */
const GROUPS = new Map([
  ["in doubt", ["stale", "contradicted", "reverted"]],
  ["open or recurring", ["open", "recurring", "fix undone", "passed elsewhere"]],
]);

function hasFlag(memory, flag) {
  return (GROUPS.get(flag) ?? [flag]).some((it) => memory.flags.includes(it));
}

/** The memory with this id, whole or shortened, or with a shown event that has it. */
function find(typed) {
  const id = typed.toLowerCase();
  if (id.length < 4) return undefined;
  const fits = (other) => other.startsWith(id) || id.startsWith(other);
  let found = memories.filter((memory) => fits(memory.id));
  if (!found.length) found = memories.filter((it) => it.timeline[0].some(([event]) => fits(event)));
  return found.length === 1 ? found[0] : undefined;
}

const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

const listing = (filters) => address({ view: "memories", ...filters });
