// One memory: its text, how it came by its trust, its evidence and its lineage.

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
const RULES = new Map(Object.entries(about.rules));

const meaning = (rule) => RULES.get(rule) ?? "no reason recorded";
const part = (title, ...body) => h("section.part", h("h3", title), body);

function trust(memory) {
  const [, steps, lacks] = memory.timeline;
  const step = (style, name, rule, event) =>
    h(
      `li${style}`,
      h("b", name),
      h("span", sentence(meaning(rule)), h("small", [rule, event].filter(Boolean).join(" · "))),
    );
  const atTop = ["never-integrated", "not-verifiable"].includes(lacks);
  return h(
    "ol.steps",
    steps.map(([state, rule, event]) => step("", capital(state), rule, event)),
    lacks && step(".next", atTop ? "No higher" : "Next", lacks),
  );
}

function moment([event, ms, said, tone, note, refused, skipped]) {
  return [
    skipped > 0 && h("li.gap", counted(skipped, "more event")),
    h(
      tone ? `li.${tone}` : "li",
      h("small", `${minute(ms)} · ${event}`),
      h("p", capital(said)),
      refused && h("p.refused", `Did not count: ${meaning(refused)} (${refused}).`),
      note && quote(note),
    ),
  ];
}

function neighbour(id) {
  const memory = known.get(id);
  return memory ? row(memory) : h("p.absent", `${short(id)} is not on this page.`);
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

function fields(memory) {
  const to = (filters, words) => h("a", { href: listing(filters) }, h("bdi", words));
  const named = [
    ["Origin", memory.origin],
    ["Scope", memory.scope && to({ scope: memory.scope }, memory.scope)],
    ["Tags", memory.tags.length > 0 && memory.tags.map((tag) => to({ tag }, `#${tag}`))],
    ...Object.entries(memory.fields).map(([name, value]) => [name, quote(value)]),
  ];
  return h("dl", named.map(([name, value]) => value && [h("dt", name), h("dd", value)]));
}

function described(memory) {
  const [moments] = memory.timeline;
  const whole = h("code", `provalume explain ${short(memory.id)}`);
  return [
    label(memory),
    quote(memory.text),
    memory.notes.length > 0 && h("ul.notes", memory.notes.map((it) => h("li", sentence(it)))),
    fields(memory),
    part("Trust", trust(memory)),
    part("Evidence", h("ol.timeline", moments.map(moment))),
    part("Lineage", lineage(memory)),
    h("p.absent", "To see how it stands today: ", whole),
  ];
}

function drawDetail(typed) {
  const [dialog, memory] = [byId("detail"), find(typed)];
  const hint = h("kbd", { "aria-hidden": "true" }, "Esc");
  const close = h("button.close", { type: "button" }, "Close", hint);
  close.addEventListener("click", () => dialog.close());
  const title = memory ? [kindOf(memory), " ", h("code", short(memory.id))] : "Not found";
  const missing = empty("No single memory on this page has that id.");
  const body = h("div.detail-body", { tabindex: "-1" }, memory ? described(memory) : missing);
  dialog.replaceChildren(h("div.detail-head", h("h2", { id: "detail-title" }, title), close), body);
  if (!dialog.open) dialog.showModal();
  body.focus();
}
