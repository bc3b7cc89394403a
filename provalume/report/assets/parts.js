// Labels, quoted text and commands. Only a label is ever drawn as a pill, and stored text never is.

const KINDS = new Map([
  ["gotcha", "Gotcha"],
  ["procedural", "Procedure"],
  ["semantic", "Fact"],
  ["decision", "Decision"],
  ["episodic", "Episode"],
  ["performance", "Statistic"],
]);

// Any other word of a label is a reason for caution.
const TONES = new Map([
  ["current truth", "truth"],
  ["open", "bad"],
  ["fixed", "good"],
  ...["vouched", "recurring", "waiting", "private", "passed later"].map((it) => [it, "plain"]),
]);

const kindOf = (memory) => KINDS.get(memory.kind) ?? memory.kind;

function meter(rung) {
  const bars = about.ladder.map((_, index) => h(index <= rung ? "i" : "i.off"));
  return h("span.meter", { "aria-hidden": "true" }, bars);
}

function pills(state, flags) {
  const rung = about.ladder.indexOf(state);
  const style = about.final.includes(state) ? "ended" : "state";
  const pill = (word) => h(`span.pill.${TONES.get(word) ?? "caution"}`, word);
  return h("span.label", h(`span.pill.${style}`, rung >= 0 && meter(rung), state), flags.map(pill));
}

const label = (memory) => pills(memory.state, memory.flags);

/** Lets a path wrap after a slash, and keeps a flag's dashes with its name. */
function wrappable(words) {
  if (words.length > 2000) return words;
  const path = (it) => it.split(/(?<=\w\/)(?=\w)/).map((name, n) => [n > 0 && h("wbr"), name]);
  return words.split(/(?<!\S)(--?\w)/).map((it, n) => (n % 2 ? h("span.joined", it) : path(it)));
}

/** Stored text. What stands between backticks is set as code, and is still only text. */
function quote(words) {
  const parts = words.split(/(`[^`\n]+`)/, 401);
  const rest = words.slice(parts.reduce((length, part) => length + part.length, 0));
  const tick = () => h("span.tick", "`");
  const code = (it) => h("code", tick(), wrappable(it.slice(1, -1)), tick());
  return h("div.quote", parts.map((it, n) => (n % 2 ? code(it) : wrappable(it))), rest);
}

/** A line for the reader's terminal. It must hold our own words and ids, and no stored text. */
function command(purpose, line) {
  const code = h("code", line.split(" ").map((word, n) => [n > 0 && " ", h("span", word)]));
  const copy = h("button.copy", { type: "button", "aria-label": `Copy: ${purpose}` }, "Copy");
  const answer = (words) => {
    copy.textContent = words;
    setTimeout(() => (copy.textContent = "Copy"), 2000);
  };
  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(line);
      answer("Copied");
    } catch {
      // A browser withholds the clipboard from a page that is served over plain HTTP.
      getSelection().selectAllChildren(code);
      answer("Selected");
    }
  });
  return h("div.command", h("span.purpose", purpose), h("div.line", code, copy));
}

const empty = (words) => h("p.empty", words);
const sentence = (note) => `${capital(note)}.`;
