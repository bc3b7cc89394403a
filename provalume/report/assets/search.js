// Finding words in whatever the page shows of a memory.

const folded = (words) => words.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const wordsOf = (typed) => folded(typed).split(/\s+/).filter(Boolean);

function inRow(memory) {
  const tags = memory.tags.map((tag) => `#${tag}`);
  const labels = [kindOf(memory), memory.state, ...memory.flags, ...memory.notes];
  return [memory.text, memory.outcome, memory.scope, ...tags, ...labels];
}

/** The origin, the details, and each event's actor and reason. */
function inPanel(memory) {
  const events = memory.timeline[0].flatMap(([, , said, , note]) => [said, note]);
  return [...events, memory.origin, ...Object.values(memory.fields)].filter(Boolean);
}

function holds(memory, word) {
  memory.searched ??= folded([...inRow(memory), ...inPanel(memory)].join("\n"));
  if (memory.searched.includes(word)) return true;
  if (!/^[0-9a-f]{4,}$/.test(word)) return false;
  const ids = [memory.id, ...memory.former_ids, ...memory.timeline[0].map(([event]) => event)];
  return ids.some((id) => id.startsWith(word) || word.startsWith(id));
}

/** Why a memory was found, if its row does not show that. */
function foundIn(memory, words) {
  const shown = folded(inRow(memory).join("\n"));
  const word = words.find((it) => !shown.includes(it));
  const passage = word && inPanel(memory).find((it) => folded(it).includes(word));
  return passage && h("div.found", beside("Found in", passage));
}
