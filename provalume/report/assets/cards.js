// What the overview's cards share: their frame, their counts, and saying what they leave out.

const FEW = 3;

function card(id, title, aside, ...body) {
  const head = h("div.card-head", h("h2", { id: `${id}-title` }, title), aside);
  return h("section.card", { id, "aria-labelledby": `${id}-title` }, head, body);
}

/** A link to the memories behind a count. Nothing, if there are none. */
function tally(count, words, filters) {
  return count > 0 && h("a", { href: listing(filters) }, `${figure(count)} ${words}`);
}

const flagTally = (flag) => tally(flagged(flag).length, flag, { flag });
const groupTallies = (group) => h("p.tallies", GROUPS.get(group).map(flagTally));

function few(found, draw, filters) {
  const all = h("a.more", { href: listing(filters) }, `See all ${figure(found.length)}`);
  const rows = found.slice(0, FEW).map((memory) => h("li", draw(memory)));
  return found.length > 0 && h("div.few", h("ul.rows", rows), found.length > FEW && all);
}

/** Says that `count` such things exist, and why they are not here. Nothing, if there are none. */
function omitted(count, one, many) {
  const outside = about.left_out.memories > about.private_left_out;
  const reasons = [
    about.private_left_out > 0 && "private",
    outside && `filed outside ${about.scopes.join(", ")}`,
  ];
  const why = reasons.filter(Boolean).join(" or ");
  const said = `This page leaves out ${counted(count, one, many)}`;
  return count > 0 && h("p.omitted", why ? `${said}: ${why}.` : `${said}.`);
}

/** An all-clear, which covers only the memories that were read. */
const allClear = (said) => empty(about.unread > 0 ? "None among the memories on this page." : said);

/** Says that a large store's older memories are in no list or count, and how to get them. */
function drawUnread() {
  if (!about.unread) return;
  const older = counted(about.unread, "older memory", "older memories");
  const where = about.older_left_out ? "" : `, all filed outside ${about.scopes.join(", ")}`;
  const said =
    `This page leaves out ${older}${where}. They are in none of its lists, counts or charts, ` +
    "and may include open failures and records in doubt.";
  const steps = [
    command("Search all of them", "provalume recall WORDS"),
    command("Or write the page again, adding --all", "provalume report --out memory.html --all"),
  ];
  fill(byId("unread"), {}, [h("p.omitted", said), about.older_left_out > 0 && h("div.aside", steps)]);
  byId("unread").hidden = false;
}

function privateDrafts() {
  const commands = [
    command("Go through them in a terminal", "provalume review"),
    command("Or on a page of your own", "provalume report --out private.html --include-private"),
  ];
  const said = "Private drafts have not been shared with the team, so they are not on this page.";
  return about.private_left_out > 0 && h("div.aside", h("p", said), commands);
}
