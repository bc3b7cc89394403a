// One memory: its text, how it came by its trust, its evidence and its lineage.

const RULES = new Map(Object.entries(about.rules));

const meaning = (rule) => RULES.get(rule) ?? "no reason recorded";
const part = (title, ...body) => h("section.part", h("h3", title), body);

function trust(memory) {
  const [moments, steps, lacks] = memory.timeline;
  const happened = new Map(moments.map(([event, ms, said]) => [event, `${day(ms)}: ${said}`]));
  const step = (style, name, rule, event) =>
    h(
      `li${style}`,
      h("b", name),
      h("span", { title: rule }, sentence(meaning(rule)), h("small", happened.get(event))),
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
      h("small", minute(ms), " · ", h("code", event)),
      h("p", capital(said)),
      refused && h("p.refused", `Did not count: ${meaning(refused)}.`),
      note && quote(note),
    ),
  ];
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

function decision(memory) {
  const said = "Run one of these in the project. Rejecting is for good, and takes --reason TEXT.";
  return part("Approve or reject it", h("div.commands", h("p.absent", said), verdicts(memory)));
}

function described(memory) {
  const [moments] = memory.timeline;
  const notes = cautions(memory).map((note) => h("li", sentence(note)));
  const today = command("See how it stands today", `provalume explain ${short(memory.id)}`);
  return [
    label(memory),
    quote(memory.text),
    memory.outcome && quote(memory.outcome),
    notes.length > 0 && h("ul.notes", notes),
    related(memory),
    fields(memory),
    hasFlag(memory, "waiting") && decision(memory),
    part("Trust", trust(memory)),
    part("Evidence", h("ol.timeline", moments.map(moment))),
    part("Lineage", lineage(memory)),
    h("div.part", today),
  ];
}

function notFound(typed) {
  const said = "No single memory on this page has that id. It may be left out, or newer.";
  const isId = /^[0-9a-f]{4,64}$/i.test(typed);
  return [empty(said), isId && command("Look it up in the store", `provalume explain ${typed}`)];
}

/** Opens a memory or, if `told` names an item of the briefing under its id, that item. */
function drawDetail(typed, told) {
  const [dialog, memory] = [byId("detail"), find(typed)];
  const item = about.briefing.items.find((it) => it.id === memory?.id && it.name === told);
  const hint = h("kbd", { "aria-hidden": "true" }, "Esc");
  const close = h("button.close", { type: "button" }, "Close", hint);
  close.addEventListener("click", () => dialog.close());
  const name = memory && [item?.heading ?? kindOf(memory), " ", h("code", short(memory.id))];
  const content = item ? describedItem(item, memory) : memory ? described(memory) : notFound(typed);
  const title = h("h2", { id: "detail-title" }, name ?? "Not found");
  const body = h("div.detail-body", { tabindex: "-1" }, content);
  dialog.replaceChildren(h("div.detail-head", title, close), body);
  if (!dialog.open) dialog.showModal();
  body.focus();
}
