// The page: a table for each device, then a section for each kernel. Each of the data's `results`
// is what the protocol's `show` gives, with its row of `list` as `answer` and the names of its
// `sizes`.

const gain = ({ default_time_us, time_us }) =>
  (default_time_us > 0 && time_us > 0 ? default_time_us / time_us : null);
const gainText = (factor) => (factor ? `${figureText(factor)}×` : "");

function tiles(pairs) {
  return html("div", { class: "tiles" }, pairs.filter(([figure]) => figure).map(([figure, caption]) =>
    html("div", {}, html("b", {}, figure), note(caption))));
}

function failureList(trials) {
  const failed = trials.filter((trial) => trial.status !== "ok");
  return failed.length > 0 && html("details", {},
    html("summary", {}, `Failed Configs: ${countsText(failed)}`),
    failed.map((trial) => html("details", {},
      html("summary", {}, html("code", {}, `${trial.status}  ${valuesText(trial.config)}`)),
      html("pre", {}, trial.evidence || "No evidence was recorded."))));
}

function resultView(result, results, maps) {
  const { answer, trials } = result;
  const shares = importance(result);
  const charted = passed(trials).length > 0 && shares.length > 0;
  return html("div", {},
    tiles([
      [timeText(answer.time_us), answer.source], [timeText(answer.default_time_us), "default"],
      [gainText(gain(answer)), "gain"], [rateText(rate(answer)), "rate"],
      [countText(trials.length), trials.length > 0 ? `Trials: ${countsText(trials)}` : "Trials"]]),
    html("p", {}, answer.source === "pinned" ? "Pinned: " : "Winner: ", html("code", {}, valuesText(answer.config))),
    html("div", { class: "figures" },
      charted && [heatMap(result, shares.map(({ name }) => name)), importanceChart(shares),
        spreadChart(result), convergenceChart(result)],
      choiceMap(result, results, maps), sizeChart(result, results)),
    failureList(trials));
}

// Returns the section, and a function that turns it to one of its results.
function kernelSection(results, maps, id) {
  const view = html("div", {});
  const turn = (index) => view.replaceChildren(resultView(results[index], results, maps));
  const fullest = results.reduce((a, b) => (b.trials.length >= a.trials.length ? b : a));
  const choice = menu("Problem and device",
    results.map((result) => `${valuesText(result.problem)} on ${result.device.name}`), results.indexOf(fullest), turn);
  turn(choice.selectedIndex);
  const heading = html("div", { class: "heading" },
    html("h2", {}, fullest.kernel), note(fullest.description), choice);
  return {
    node: html("section", { id }, heading, view),
    open: (result) => turn(choice.selectedIndex = results.indexOf(result)) };
}

function deviceSection(results, sections, top_gain) {
  const { name, platform, driver } = results[0].device;
  const row = (result) => {
    const { answer } = result;
    const section = sections.get(result.kernel);
    const link = html("a", { href: `#${section.node.id}` }, result.kernel);
    link.addEventListener("click", () => section.open(result));
    const factor = gain(answer);
    const width = 2 + 70 * Math.log(Math.max(factor, 1)) / Math.log(top_gain);
    return [link, html("code", {}, valuesText(result.problem)),
      [html("code", {}, valuesText(answer.config)), answer.source !== "tuned" && ` (${answer.source})`],
      timeText(answer.default_time_us), timeText(answer.time_us),
      factor && [html("span", { class: "gain", style: `width: ${width}px` }), gainText(factor)],
      rateText(rate(answer))];
  };
  return html("section", {},
    html("div", { class: "heading" }, html("h2", {}, name),
      note([platform, driver && `driver ${driver}`].filter(Boolean).join(", "))),
    table(["kernel", "Problem", "winner", ">default", ">tuned", ">gain", ">rate"], results.map(row)));
}

function page({ results, maps, version, date_us }) {
  const order = new Intl.Collator("en", { numeric: true });
  const subject = (result) => `${result.kernel} ${valuesText(result.problem)}`;
  results.sort((a, b) => order.compare(subject(a), subject(b)));
  const sections = new Map([...groupBy(results, (result) => result.kernel)].map(
    ([kernel, group], i) => [kernel, kernelSection(group, maps, `kernel-${i}`)]));
  const devices = [...groupBy(results, (result) => JSON.stringify(result.device)).values()];
  const gains = results.map((result) => gain(result.answer)).filter(Boolean);
  const tally = (count, noun) => [countText(count), count === 1 ? noun : `${noun}s`];
  return [
    html("div", { class: "heading" }, html("h1", {}, "ktune report"),
      note(`${new Date(date_us / 1e3).toISOString().slice(0, 10)}, ktune ${version}`)),
    results.length === 0 ? html("section", {}, "Nothing is tuned yet. Try: ktune tune reduce") : tiles([
      tally(devices.length, "device"), tally(sections.size, "kernel"), tally(results.length, "Answer"),
      tally(sum(results.map((result) => result.trials.length)), "Trial"),
      [gainText(Math.exp(mean(gains.map(Math.log)))), "gain over the default, geometric mean"]]),
    devices.map((group) => deviceSection(group, sections, Math.max(most(gains), 2))),
    [...sections.values()].map((section) => section.node)];
}

filled(document.querySelector("main"), {}, page(JSON.parse(document.getElementById("data").textContent)));
