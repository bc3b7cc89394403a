// A memory as one row of a list.

const LONGEST_ROW = 600;
const MOST_QUOTED = 3;
// The relations that a row spells out with the other record's text.
const QUOTED = new Map([
  ["contradicts", "Contradicts"],
  ["would_replace", "Would replace"],
  ["would_contradict", "Would contradict"],
  ["superseded_by", "Superseded by"],
]);

const clipped = (words, most) => (words.length > most ? `${words.slice(0, most)}…` : words);

/** Its reasons for caution, without those that only give the id of a record that is quoted. */
const cautions = (it) => it.notes.filter((note) => !/^(contradicts|superseded by) /.test(note));

function beside(words, text) {
  return h("div.beside", h("span.remark", `${words}:`), quote(clipped(text, LONGEST_ROW)));
}

function related(memory) {
  const corrections = memory.incoming.filter(([kind]) => kind === "would_replace");
  const named = [
    ...memory.relations.map(([kind, id]) => [QUOTED.get(kind), id]).filter(([words]) => words),
    ...corrections.map(([, id]) => ["A draft would change it to", id]),
  ];
  const draw = ([words, id]) =>
    known.has(id)
      ? beside(words, known.get(id).text)
      : h("p.remark", `${words} a record that is not on this page (${short(id)}).`);
  const more = named.length - MOST_QUOTED;
  return [named.slice(0, MOST_QUOTED).map(draw), more > 0 && h("p.remark", `And ${more} more.`)];
}

function filing(memory) {
  const names = [memory.scope && `in ${memory.scope}`, ...memory.tags.map((tag) => `#${tag}`)];
  return h("div.row-foot", names.filter(Boolean).map((name) => h("bdi", name)));
}

/** The text is cut to a few lines. What later worked never is. */
function row(memory, ...remarks) {
  const facts = h("span.facts", `${kindOf(memory)} · ${day(memory.last_ms)}`);
  return h(
    "a.row",
    opening(memory.id),
    h("div.row-head", label(memory), facts),
    quote(clipped(memory.text, LONGEST_ROW)),
    memory.outcome && h("div.outcome", quote(memory.outcome)),
    remarks,
    filing(memory),
  );
}

function noted(memory, ...remarks) {
  const notes = cautions(memory).map((note) => h("p.remark", sentence(note)));
  return row(memory, notes, related(memory), remarks);
}
