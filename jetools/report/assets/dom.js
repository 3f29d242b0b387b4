// The data, and the only functions that make elements. Strings become text nodes, never markup.

const byId = (id) => document.getElementById(id);
// Long lists of integers come as base64 (_packed in page.py), and become typed arrays.
const unpack = ({ packed, bytes }) =>
  new globalThis[`${packed}Array`](Uint8Array.from(atob(bytes), (byte) => byte.charCodeAt(0)).buffer);
const data = JSON.parse(byId("data").textContent, (_, value) => (value?.packed ? unpack(value) : value));

// For lists of these sizes laid end to end: where each starts, and where the last ends.
function startsOf(sizes) {
  const starts = [0];
  for (const size of sizes) starts.push(starts.at(-1) + size);
  return starts;
}

const range = (start, end) => Array.from({ length: end - start }, (_, i) => start + i);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (fraction, digits = 1) => `${(100 * fraction).toFixed(digits)}%`;
// Isolated, so that a right-to-left word does not reorder what is around it.
const isolated = (text) => html("bdi", {}, text);
const joined = (nodes, separator) => nodes.flatMap((node, i) => (i ? [separator, node] : [node]));
// Parts that are plain and marked in turn.
const quotation = (parts) => html("blockquote", { dir: "auto" }, parts.map((part, i) => (i % 2 ? html("mark", {}, part) : part)));
const bar = (fraction) => html("div", { class: "bar" }, html("span", { style: `width: ${100 * fraction}%` }));
const dot = (colour) => html("span", { class: "dot", style: colour });
const term = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value));

function link(section, action, ...children) {
  const click = (event) => {
    event.preventDefault();
    action();
  };
  return html("a", { href: `#${section}`, click }, ...children);
}

function table(headings, rows) {
  return html("table", {},
    html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading))),
    rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, String(cell))))));
}

// Shows a section, sets its opening sentence, and adds it to the table of contents. A section that
// few readers need is `folded` under its heading until it is asked for.
function reveal(id, lead, folded = false) {
  const section = byId(id);
  section.hidden = false;
  if (lead) byId(`${id}-lead`).textContent = lead;
  const [heading, ...rest] = section.children;
  const fold = folded && section.appendChild(html("details", { class: "fold" }, html("summary", {}, heading), rest));
  const click = () => fold && (fold.open = true);
  byId("contents").append(html("li", {}, html("a", { href: `#${id}`, click }, heading.textContent)));
}

// Plots are drawn in pixels, so that their text keeps its size on a narrow screen.
function drawOnResize(element, draw) {
  const drawIfShown = () => element.parentElement.clientWidth && draw();
  drawIfShown();
  new ResizeObserver(drawIfShown).observe(element.parentElement);
}
