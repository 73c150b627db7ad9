// The best time for each pair of values of two params.

// From yellow for the best time to purple for a quarter of its speed and below.
function heat(speed) {
  const stops = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
  const place = Math.min(Math.max((speed - 0.25) / 0.75, 0), 0.9999) * (stops.length - 1);
  const [from, to] = stops.slice(Math.floor(place));
  return `rgb(${from.map((part, i) => Math.round(part + (to[i] - part) * (place % 1)))})`;
}

// The values that were tried: numbers in ascending order, and words as they came.
function triedValues(trials, name) {
  const values = [...new Set(trials.map((trial) => trial.config[name]))];
  return values.some((value) => typeof value === "string") ? values : values.sort((a, b) => a - b);
}

function crossMark(x, y, arm) {
  const d = `M${x - arm} ${y - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`;
  return svg("path", { class: "failed", d });
}

function heatCell(box, trials, best_us) {
  const time_us = least(passed(trials).map((trial) => trial.time_us));
  const failures = trials.length - passed(trials).length;
  const fastest = trials.find((trial) => trial.time_us === time_us);
  const tip = [fastest && `${timeText(time_us)}  ${valuesText(fastest.config)}`, countsText(trials)];
  const look = fastest ? { fill: heat(best_us / time_us) } : { class: "untried" };
  const arm = Math.min(box.width / 3, box.height / 3, 4);
  return [
    svg("rect", { ...box, ...look }, svg("title", {}, tip.filter(Boolean).join("\n") || "not tried")),
    failures > 0 && (fastest
      ? svg("circle", { class: "some-failed", cx: box.x + box.width - arm - 1, cy: box.y + arm + 1, r: arm * 0.7 })
      : crossMark(box.x + box.width / 2, box.y + box.height / 2, arm))];
}

function heatLegend(left, y, best_us, answer) {
  const swatch = (x, attributes) => svg("rect", { x, y: y - 5, width: 10, height: 10, ...attributes });
  return [
    label(left - 8, y, "end", timeText(best_us)),
    Array.from({ length: 10 }, (_, i) => swatch(left + 9 * i, { fill: heat(1 - i / 12) })),
    label(left + 98, y, "start", "4× that"),
    swatch(left + 176, { class: "winner" }), label(left + 192, y, "start", servedWord(answer)),
    swatch(left + 244, { class: "default" }), label(left + 260, y, "start", "default"),
    crossMark(left + 318, y, 4), label(left + 328, y, "start", "all failed"),
    svg("circle", { class: "some-failed", cx: left + 394, cy: y, r: 3 }),
    label(left + 403, y, "start", "some failed")];
}

function heatGrid(result, across, up) {
  const [columns, rows] = [across, up].map((name) => triedValues(result.trials, name));
  const [left, bottom] = [62, 168];
  const [width, height] = [(chartWidth - 24 - left) / columns.length, bottom / rows.length];
  const box = (column, row) => ({
    x: left + column * width, y: bottom - (row + 1) * height,
    width: width - Math.min(1, width / 8), height: height - Math.min(1, height / 8) });
  const outline = (kind, config) => {
    const [column, row] = [columns.indexOf(config?.[across]), rows.indexOf(config?.[up])];
    return column >= 0 && row >= 0 && svg("rect", { class: kind, ...box(column, row) });
  };
  const cells = groupBy(result.trials, (trial) => JSON.stringify([trial.config[across], trial.config[up]]));
  const best_us = least(passed(result.trials).map((trial) => trial.time_us));
  const text = (value) => shortened(String(value ?? ""), 9);
  const label_width = 8 + 7 * most(columns.map((value) => text(value).length));
  return svg("svg", { viewBox: `0 0 ${chartWidth} ${bottom + 42}`, class: "heat-map" },
    rows.map((y, row) => columns.map((x, column) =>
      heatCell(box(column, row), cells.get(JSON.stringify([x, y])) ?? [], best_us))),
    columns.map((value, i) => i % Math.ceil(label_width / width) === 0 &&
      label(left + (i + 0.5) * width, bottom + 11, "middle", text(value))),
    rows.map((value, i) => i % Math.ceil(12 / height) === 0 &&
      label(left - 8, bottom - (i + 0.5) * height, "end", text(value))),
    outline("default", result.default_config), outline("winner", result.answer.config),
    heatLegend(left, bottom + 34, best_us, result.answer));
}

// `names` are the params that vary, those that matter most first.
function heatMap(result, names) {
  // Two switches would make a poor map, so it opens on params with more values if there are any.
  const is_switch = (index) => triedValues(result.trials, names[index]).length <= 2;
  const axes = [...names.keys()].sort((a, b) => is_switch(a) - is_switch(b)).slice(0, 2);
  const grid = html("div", {});
  const redraw = () => grid.replaceChildren(heatGrid(result, names[axes[0]], names[axes[1]]));
  const axis = (which, name) => menu(name, names, axes[which], (chosen) => {
    axes[which] = chosen;
    redraw();
  });
  redraw();
  const remark = names.length < 2 ? names[0]
    : [axis(0, "across"), " across, ", axis(1, "up"), " up", names.length > 2 && "; the fastest Trial over the other params"];
  return figure("Heat map", remark, grid);
}
