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

// Where a name that is too long for a phone's line may wrap: between its parts.
const SEAM = /(?<=\w[_.|])(?=\w)|(?<=[a-z])(?=[A-Z])/;
const LONGEST_NAME = 26;

/** Lets a path wrap after a slash and a long name at a seam, and keeps a flag with its dashes. */
function wrappable(words) {
  if (words.length > 2000) return words;
  const apart = (parts) => parts.map((it, n) => [n > 0 && h("wbr"), it]);
  const name = (it) => (it.length > LONGEST_NAME ? apart(it.split(SEAM)) : it);
  const word = (it) => apart(it.split(/(?<=\w\/)(?=\w)/).map(name));
  return words.split(/(\s+)/).map((it) => {
    const [dashes] = it.match(/^--?\w/) ?? [""];
    return [dashes && h("span.joined", dashes), word(it.slice(dashes.length))];
  });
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
