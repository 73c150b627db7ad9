// Elements, figures and axes. Strings only ever become text nodes and attribute values, so nothing
// in the data can be taken for markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (text) => html("p", { class: "faint" }, text);
const label = (x, y, anchor, text, kind = "") =>
  svg("text", { x, y, "text-anchor": anchor, class: kind }, text);

function menu(name, options, chosen, changed) {
  const select = html("select", { "aria-label": name }, options.map((text) => html("option", {}, text)));
  select.selectedIndex = chosen;
  select.addEventListener("change", () => changed(select.selectedIndex));
  return select;
}

// A heading that starts with ">" aligns its column to the right.
function table(headings, rows) {
  const align = (column) => (headings[column].startsWith(">") ? { class: "number" } : {});
  return html("div", { class: "scroll" }, html("table", {},
    html("tr", {}, headings.map((text, i) => html("th", align(i), text.replace(">", "")))),
    rows.map((row) => html("tr", {}, row.map((cell, i) => html("td", align(i), cell))))));
}

const least = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
const most = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const mean = (numbers) => sum(numbers) / numbers.length;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const countText = (count) => count.toLocaleString("en");
const sizeText = (n = 0) => (n >= 4096 && Number.isInteger(Math.log2(n)) ? `2^${Math.log2(n)}` : countText(n));
const figureText = (x) => (x >= 100 ? countText(Math.round(x)) : x.toPrecision(3));
const shortened = (text, width) => (text.length > width ? `${text.slice(0, width - 1)}…` : text);
const valuesText = (values) =>
  Object.entries(values).map(([name, value]) => `${name}=${value}`).join(" ");

function timeText(us) {
  if (!(us > 0)) return "";
  if (us < 1e3) return `${figureText(us)} µs`;
  return us < 1e6 ? `${figureText(us / 1e3)} ms` : `${figureText(us / 1e6)} s`;
}

// A scale runs from `low` to `high` as `at` runs from 0 to 1. Its ticks are [value, text] pairs.
function linearScale(high, least_step = 0) {
  const power = 10 ** Math.floor(Math.log10(high / 5));
  const step = Math.max(least_step, [1, 2, 5, 10].find((k) => k * power >= high / 5) * power);
  const ticks = Array.from({ length: Math.floor(high / step) + 1 }, (_, i) => i * step);
  return { at: (x) => x / high, ticks: ticks.map((x) => [x, countText(x)]) };
}

function timeScale(low, high) {
  const span = Math.log(Math.max(high / low, 1.1));
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => low * Math.exp(share * span));
  return { at: (x) => Math.log(x / low) / span, ticks: ticks.map((x) => [x, timeText(x)]) };
}

const chartWidth = 560;

// Axes and grid, around the marks that `draw(x, y)` makes from the scales in pixels.
function plot(across, up, draw) {
  const [left, right, top, bottom] = [62, chartWidth - 24, 16, 186];
  const x = (value) => left + across.at(value) * (right - left);
  const y = (value) => bottom - up.at(value) * (bottom - top);
  return svg("svg", { viewBox: `0 0 ${chartWidth} ${bottom + 22}` },
    up.ticks.map(([value, text]) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
      label(left - 8, y(value), "end", text)]),
    across.ticks.map(([value, text]) => label(x(value), bottom + 14, "middle", text)),
    draw(x, y));
}

function figure(title, remark, ...content) {
  return html("figure", {}, html("figcaption", {}, html("h3", {}, title), note(remark)), content);
}
