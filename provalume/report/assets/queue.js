// The drafts that wait for the operator, and the commands that answer them.

function verdicts(memory) {
  const review = `provalume review ${short(memory.id)}`;
  return [command("Approve", `${review} --approve`), command("Reject", `${review} --reject`)];
}

/** An approval covers all of a draft, so its commands stand only where all of it can be read. */
function draftRow(memory) {
  const whole = memory.text.length <= LONGEST_ROW && !Object.keys(memory.fields).length;
  const open = h("a", opening(memory.id), "Read all of it, then approve or reject it");
  return [row(memory, related(memory)), h("div.verdicts", whole ? verdicts(memory) : open)];
}

function queue() {
  const waiting = about.queue.map((id) => known.get(id));
  const filters = { flag: "waiting", order: "oldest" };
  const hidden = about.left_out.waiting;
  return card(
    "queue",
    "Review queue",
    h("p.tallies", tally(waiting.length, "waiting", filters)),
    few(waiting, draftRow, filters),
    !waiting.length && !hidden && empty("No draft is waiting."),
    omitted(hidden, "waiting draft"),
    privateDrafts(),
  );
}
