// What a memory replaces, contradicts and links to, and what does so to it.

// Each relation, as read from the memory that has it and from its target. A link is only a claim.
const RELATIONS = new Map([
  ["contradicts", ["Contradicts", "Contradicts"]],
  ["would_contradict", ["If approved, it would contradict", "Would be contradicted by"]],
  ["would_replace", ["Would replace", "Would be replaced by"]],
  ["meant_to_replace", ["Was meant to replace", "Was to be replaced by"]],
  ["revises", ["Revises", "Revised by"]],
  ["followed_by", ["What later passed", "Passed after"]],
  ["resembles", ["Resembles", "Resembles"]],
]);
const LONGEST_LINE = 30;

function neighbour(id) {
  const memory = known.get(id);
  return memory ? row(memory) : h("p.absent", `A record that is not on this page (${short(id)}).`);
}

/** The ids reached by following supersession one way, nearest first. */
function succession(memory, side) {
  const found = new Set([memory.id]);
  for (const id of found) {
    for (const [kind, next] of known.get(id)?.[side] ?? []) {
      if (kind === "superseded_by") found.add(next);
    }
  }
  return [...found].slice(1);
}

function lineage(memory) {
  const groups = new Map([
    ["Superseded by", new Set(succession(memory, "relations"))],
    ["Supersedes", new Set(succession(memory, "incoming"))],
  ]);
  [memory.relations, memory.incoming].forEach((relations, side) => {
    for (const [kind, id] of relations) {
      if (kind === "superseded_by") continue;
      const type = kind.replace("link:", "").replaceAll("_", " ");
      const titles = RELATIONS.get(kind) ?? [`Its links: ${type}`, `Links to it: ${type}`];
      const title = titles[side];
      groups.set(title, (groups.get(title) ?? new Set()).add(id));
    }
  });
  const shown = [...groups].filter(([, ids]) => ids.size);
  if (!shown.length) return h("p.absent", "It replaces nothing, and nothing here refers to it.");
  return shown.map(([title, ids]) => [h("h4", title), paged([...ids], neighbour, LONGEST_LINE)]);
}
