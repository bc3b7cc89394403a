// Failures in each period as bars, and how many stood open as a line.

const UNITS = new Map([[3600000, "hour"], [86400000, "day"], [604800000, "week"]]);

function periods() {
  const [start, length, first, again, open] = about.trend;
  const unit = UNITS.get(length);
  const all = first.map((_, n) => {
    const ms = start + n * length;
    const name = unit === "hour" ? minute(ms) : day(ms);
    return { name, first: first[n], again: again[n], open: open[n] };
  });
  return { unit, all };
}

/** The least round number that is no less than `most`, and can be halved. */
function ceiling(most) {
  const step = 10 ** Math.floor(Math.log10(Math.max(most / 2, 1)));
  return 2 * step * Math.max(1, Math.ceil(most / 2 / step));
}

function bars(all, unit) {
  const top = ceiling(Math.max(...all.map((it) => it.first + it.again)));
  const columns = all.map((it) => {
    const said = `${it.first} new, ${it.again} repeated, ${it.open} open at its end`;
    return h(
      "div.column",
      { title: `${capital(unit)} of ${it.name}: ${said}` },
      it.again > 0 && sized(h("i.again"), "height", it.again / top),
      it.first > 0 && sized(h("i.first"), "height", it.first / top),
    );
  });
  return plot("bars", [top, top / 2, 0], columns);
}

function line(all) {
  const top = ceiling(Math.max(...all.map((it) => it.open)));
  const steps = all.map((it, n) => `${n},${top - it.open} ${n + 1},${top - it.open}`).join(" ");
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${all.length} ${top}`, preserveAspectRatio: "none" },
    svg("polygon", { points: `0,${top} ${steps} ${all.length},${top}` }),
    svg("polyline", { points: steps }),
  );
  return plot("line", [top, 0], drawing);
}

function plot(kind, ticks, drawing) {
  const axis = h("div.axis", ticks.map((tick) => h("span", figure(tick))));
  return h(`div.plot.${kind}`, { "aria-hidden": "true" }, axis, h("div.field", drawing));
}

/** The same figures, for a reader who cannot see the drawing. */
function figures(all, unit) {
  const head = [capital(unit), "New", "Repeated", "Open at its end"];
  const cells = (it) => [it.first, it.again, it.open].map((count) => h("td", figure(count)));
  return h(
    "div.unseen",
    h(
      "table",
      h("caption", `Failures by ${unit}`),
      h("tr", head.map((name) => h("th", { scope: "col" }, name))),
      all.map((it) => h("tr", h("th", { scope: "row" }, it.name), cells(it))),
    ),
  );
}

function chart() {
  const { unit, all } = periods();
  const key = (kind, words) => h("span.key", h(`i.${kind}`), words);
  return h(
    "figure.chart",
    h("figcaption", `Failed runs by ${unit}`, key("first", "new"), key("again", "repeated")),
    bars(all, unit),
    h("p.caption", `Open at the end of each ${unit}`),
    line(all),
    h("div.span", { "aria-hidden": "true" }, h("span", all[0].name), h("span", all.at(-1).name)),
    figures(all, unit),
  );
}
