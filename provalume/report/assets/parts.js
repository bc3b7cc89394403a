// Labels, quoted text and rows. Only a label is ever drawn as a pill, and stored text never is.

const KINDS = {
  gotcha: "Gotcha",
  procedural: "Procedure",
  semantic: "Fact",
  decision: "Decision",
  episodic: "Episode",
  performance: "Statistic",
};

// Any other word of a label is a reason for caution.
const TONES = new Map([
  ["current truth", "truth"],
  ["open", "bad"],
  ...["vouched", "recurring", "waiting", "private"].map((word) => [word, "plain"]),
]);

const LONGEST_ROW = 600;

const kindOf = (memory) => KINDS[memory.kind] ?? memory.kind;

function meter(rung) {
  const bars = about.ladder.map((_, index) => h(index <= rung ? "i" : "i.off"));
  return h("span.meter", { "aria-hidden": "true" }, bars);
}

function label(memory) {
  const pill = (word) => h(`span.pill.${TONES.get(word) ?? "caution"}`, word);
  const state =
    memory.rung < 0
      ? h("span.pill.state.ended", memory.state)
      : h("span.pill.state", meter(memory.rung), memory.state);
  return h("span.label", state, memory.flags.map(pill));
}

/** Stored text. What stands between backticks is set as code, and is still only text. */
function quote(words) {
  const parts = words.split(/(`[^`\n]+`)/, 401);
  const rest = words.slice(parts.reduce((length, part) => length + part.length, 0));
  const code = (it) => h("code", h("span.tick", "`"), it.slice(1, -1), h("span.tick", "`"));
  return h("div.quote", parts.map((it, n) => (n % 2 ? code(it) : it)), rest);
}

function filing(memory) {
  const names = [memory.scope && `in ${memory.scope}`, ...memory.tags.map((tag) => `#${tag}`)];
  return names.filter(Boolean).map((name) => h("bdi", name));
}

function row(memory, ...remarks) {
  const link = { href: address({ id: short(memory.id) }), "data-id": memory.id };
  const facts = [kindOf(memory), " ", h("code", short(memory.id)), ` · ${day(memory.last_ms)}`];
  const cut = memory.text.length > LONGEST_ROW;
  return h(
    "a.row",
    link,
    h("div.row-head", label(memory), h("span.facts", facts)),
    quote(cut ? `${memory.text.slice(0, LONGEST_ROW)}…` : memory.text),
    h("div.row-foot", remarks.map((remark) => remark && h("span.remark", remark)), filing(memory)),
  );
}

const empty = (words) => h("p.empty", words);
const sentence = (note) => `${capital(note)}.`;
const noted = (memory) => row(memory, ...memory.notes.map(sentence));
