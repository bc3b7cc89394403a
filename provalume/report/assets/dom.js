// Building elements. A string child is always a text node, so stored text is never markup.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** `h("a.row", {href}, ...children)`. The attributes may be left out; empty children are. */
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** The policy forbids `style` attributes, but not setting a property. */
function sized(node, name, share) {
  node.style.setProperty(name, `${(100 * share).toFixed(2)}%`);
  return node;
}

const NUMBERS = new Intl.NumberFormat("en");
const figure = (count) => NUMBERS.format(count);
const counted = (count, one, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;
const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const day = (ms) => new Date(ms).toISOString().slice(0, 10);
const minute = (ms) => new Date(ms).toISOString().slice(0, 16).replace("T", " ");
const short = (id) => id.slice(0, 12);

/** A list that draws `size` items at a time, so that its length costs nothing. */
function paged(items, draw, size) {
  const list = h("ul.rows");
  const more = h("button.more", { type: "button" });
  const extend = () => {
    const start = list.children.length;
    list.append(...items.slice(start, start + size).map((item) => h("li", draw(item))));
    const left = items.length - list.children.length;
    more.textContent = `Show ${figure(Math.min(left, size))} more of ${figure(left)}`;
    more.hidden = left === 0;
    return list.children[start];
  };
  more.addEventListener("click", () => extend().querySelector("a")?.focus());
  extend();
  return h("div", list, more);
}
