// Drawing whatever the address names, and the keys and clicks that change it.

// The address of the view under the open memory. It is not drawn again, so it keeps its scroll.
let drawn;

function draw() {
  const { id, told, ...state } = place();
  const isList = state.view === "memories";
  if (id) drawDetail(id, told);
  else byId("detail").close();
  if (address(state) === drawn) return;
  drawn = address(state);
  for (const [name, shown] of [["overview", !isList], ["memories", isList]]) {
    byId(name).hidden = !shown;
    byId(`to-${name}`).setAttribute("aria-current", shown ? "page" : "false");
  }
  if (isList && !byId("filters").hasChildNodes()) drawFilters(narrow);
  if (isList) drawList(state);
  if (byId("search").value !== (state.q ?? "")) byId("search").value = state.q ?? "";
  // The link that led here may now be hidden, and would take the keyboard's place with it.
  if (!id && document.activeElement.closest("[hidden]")) byId("project").focus();
  scrollTo(0, 0);
}

function go(state, { replace }) {
  history[replace ? "replaceState" : "pushState"](null, "", address(state));
  draw();
}

function narrow(changes) {
  const state = place();
  go({ ...state, view: "memories", ...changes }, { replace: state.view === "memories" });
}

function drawTitle() {
  document.title = `${about.project} · Provalume report`;
  byId("project").textContent = about.project;
  const where = [about.branch, about.commit && short(about.commit)].filter(Boolean).join(" at ");
  const said = [
    counted(memories.length, "memory", "memories"),
    about.scopes.length > 0 && `in ${about.scopes.join(", ")}`,
    where && `as seen from ${where}`,
  ];
  byId("viewpoint").textContent = `${said.filter(Boolean).join(" ")}, ${minute(about.made_ms)} UTC`;
  byId("unshared").hidden = !about.private;
  byId("holds").textContent =
    "This file holds the briefing and each memory's text, with commands, error lines, and the " +
    "names of files, branches, runs, agents and reviewers. " +
    `It ${about.private ? "includes" : "leaves out"} what has not been shared with the team.`;
}

function onKey(event) {
  const typing = event.target.matches("input, select");
  if (event.ctrlKey || event.metaKey || event.altKey || byId("detail").open) return;
  if (event.key === "/" && !typing) {
    event.preventDefault();
    byId("search").select();
    byId("search").focus();
  }
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || byId("memories").hidden) return;
  const stops = [byId("search"), ...byId("results").querySelectorAll("a.row")];
  const at = stops.indexOf(event.target);
  if (at >= 0 && stops[at + step]) {
    event.preventDefault();
    stops[at + step].focus();
  }
}

function onClick(event) {
  const link = event.target.closest("a[data-id]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { id, told } = link.dataset;
  go({ ...place(), id: find(short(id)) ? short(id) : id, told }, { replace: false });
}

/** A drag that selects text may start or end on the backdrop, and is no click on it. */
function closeOnBackdrop(dialog) {
  let outside = false;
  dialog.addEventListener("pointerdown", (event) => (outside = event.target === dialog));
  dialog.addEventListener("pointerup", (event) => (outside &&= event.target === dialog));
  dialog.addEventListener("click", (event) => {
    if (outside && event.target === dialog) dialog.close();
  });
}

drawTitle();
drawUnread();
drawOverview();
draw();
closeOnBackdrop(byId("detail"));
addEventListener("hashchange", draw);
document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
byId("search").addEventListener("input", (event) => narrow({ q: event.target.value }));
byId("detail").addEventListener("close", () => {
  // This event comes late, by when another memory may have been opened.
  if (place().id && !byId("detail").open) go({ ...place(), id: "", told: "" }, { replace: false });
});
