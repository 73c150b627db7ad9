// Which Config is served at sizes that were not tuned. choice_map.hpp describes a map.

// Hues a golden angle apart, so that any few are easy to tell from each other.
const regionLook = (served, rank) =>
  (served.is_default ? { class: "untried" } : { fill: `hsl(${(210 + rank * 137.5) % 360} 60% ${rank % 2 ? 66 : 52}%)` });

const servedText = ({ config, is_default }) => `${is_default ? "the default: " : ""}${valuesText(config)}`;

// The places in `served` that have cells, the largest region first, each with its cells.
function regions(cells) {
  return [...groupBy(cells.filter((cell) => cell !== null), (cell) => cell)]
    .sort((a, b) => b[1].length - a[1].length);
}

// `layer` is the place on the third axis.
function choiceGrid(map, layer, ranks, tuned) {
  const [across, up = { values: [null] }, third = { values: [null] }] = map.axes;
  const [left, bottom] = [62, up.name ? 200 : 40];
  const [width, height] = [(chartWidth - 24 - left) / across.values.length, bottom / up.values.length];
  const cell = (x, column, y, row) => {
    const place = map.cells[(column * up.values.length + row) * third.values.length + layer];
    if (place === null) return null;
    const at = [`${across.name}=${x}`, up.name && `${up.name}=${y}`].filter(Boolean).join(" ");
    const box = { x: left + column * width, y: bottom - (row + 1) * height, width: width + 0.3, height: height + 0.3 };
    return svg("rect", { ...box, ...regionLook(map.served[place], ranks.indexOf(place)) },
      svg("title", {}, `${at}\n${servedText(map.served[place])}`));
  };
  const closest = (axis, problem) => {
    const gaps = axis.values.map((value) => (axis.name ? Math.abs(Math.log1p(value) - Math.log1p(problem[axis.name])) : 0));
    return gaps.indexOf(least(gaps));
  };
  const mark = ({ problem }) => closest(third, problem) === layer && svg("circle", {
    class: "tuned", r: 3,
    cx: left + (closest(across, problem) + 0.5) * width, cy: bottom - (closest(up, problem) + 0.5) * height },
  svg("title", {}, `tuned at ${valuesText(problem)}`));
  return svg("svg", { viewBox: `0 0 ${chartWidth} ${bottom + 22}`, class: "choice-map" },
    across.values.map((x, column) => up.values.map((y, row) => cell(x, column, y, row))),
    tuned.map(mark),
    across.values.map((value, i) => i % Math.ceil(80 / width) === 0 &&
      label(left + (i + 0.5) * width, bottom + 11, "middle", sizeText(value))),
    up.name && up.values.map((value, i) => i % Math.ceil(24 / height) === 0 &&
      label(left - 8, bottom - (i + 0.5) * height, "end", sizeText(value))));
}

// The largest regions, each with the params in which they are not all alike.
function choiceLegend(map, all) {
  const shown = all.slice(0, 8);
  const differs = (name) => new Set(shown.map(([place]) => map.served[place].config[name])).size > 1;
  const row = ([place, cells], rank) => {
    const served = map.served[place];
    const config = Object.fromEntries(Object.entries(served.config).filter(([name]) => shown.length === 1 || differs(name)));
    return [svg("svg", { viewBox: "0 0 1 1", class: "swatch" }, svg("rect", { width: 1, height: 1, ...regionLook(served, rank) })),
      html("code", {}, servedText({ ...served, config })), `${Math.round(100 * cells.length / map.cells.length)}%`];
  };
  return html("div", {}, table(["", "Config", ">share"], shown.map(row)),
    all.length > shown.length && note(`${countText(all.length - shown.length)} more; point at a cell to see its Config.`));
}

function choiceMap(result, results, maps) {
  const map = maps.find((each) => each.kernel === result.kernel && sameButForSizes(each, result));
  if (!map) return null;
  const all = regions(map.cells);
  const grid = html("div", {});
  const redraw = (layer) => grid.replaceChildren(choiceGrid(map, layer, all.map(([place]) => place), bySize(result, results)));
  redraw(0);
  const [across, up, third] = map.axes;
  const chart = figure("Served between the tuned sizes", [
    `${across.name} across${up ? `, ${up.name} up` : ""}`,
    third && [`, at ${third.name} = `, menu(third.name, third.values.map(sizeText), 0, redraw)],
    "; a dot is a tuned size"], grid, choiceLegend(map, all));
  chart.classList.add("wide");
  return chart;
}
