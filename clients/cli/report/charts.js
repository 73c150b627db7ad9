// The figures of one result, and of a kernel's results by size.

const passed = (trials) => trials.filter((trial) => trial.status === "ok" && trial.time_us > 0);

const countsText = (trials) => [...groupBy(trials, (trial) => trial.status)]
  .map(([status, group]) => `${countText(group.length)} ${status}`).join(", ");

const servedWord = (answer) => (answer.source === "pinned" ? "pinned" : "winner");

// GB/s, or GFLOP/s where `like` has over ten flops to a byte.
function rate(answer, like = answer) {
  const computes = like.metrics?.flops > 10 * (like.metrics?.bytes ?? 0);
  const value = answer.metrics?.[computes ? "flops" : "bytes"] / answer.time_us / 1e3;
  return value > 0 && answer.time_us > 0 ? { value, unit: computes ? "GFLOP/s" : "GB/s" } : null;
}

const rateText = (speed) => (speed ? `${figureText(speed.value)} ${speed.unit}` : "");

// With fewer correct Trials the charts show their times, and draw no conclusion from them.
const enoughTrials = 20;

// Whether a param's values were tried often enough to tell its effect from chance and from the
// other params: two of them thrice, and with ten Trials more than there are values.
function isRatable(groups) {
  const count = sum(groups.map((group) => group.length));
  return count >= enoughTrials && count - groups.length >= 10 &&
    groups.filter((group) => group.length >= 3).length >= 2;
}

// For each param that varies, the share of the variance of log(time) that it explains alone, less
// what that many values would explain by chance (epsilon squared), or null if the Trials are too
// few to tell. The largest first.
function importance(result) {
  const trials = passed(result.trials);
  const logs = (group) => group.map((trial) => Math.log(trial.time_us));
  const scatter = (numbers) => {
    const centre = mean(numbers);
    return sum(numbers.map((x) => (x - centre) ** 2));
  };
  const whole = scatter(logs(trials)) / (trials.length - 1);
  return result.params
    .filter(({ name }) => triedValues(result.trials, name).length > 1)
    .map(({ name }) => {
      const groups = [...groupBy(trials, (trial) => trial.config[name]).values()];
      if (!isRatable(groups)) return { name, share: null };
      const left = sum(groups.map((group) => scatter(logs(group))));
      const share = 1 - left / (trials.length - groups.length) / whole;
      // Equal times leave a spread of rounding errors alone.
      return { name, share: whole > 1e-12 && share > 0 ? share : 0 };
    })
    .sort((a, b) => (b.share ?? -1) - (a.share ?? -1));
}

function importanceChart(shares) {
  const title = "Which params matter";
  if (shares[0].share === null) {
    return figure(title, `Too few Trials to tell: it takes ${enoughTrials} correct ones, with values that recur`);
  }
  const [left, pitch] = [130, Math.min(26, Math.max(15, 204 / shares.length))];
  const span = (chartWidth - left - 60) / Math.max(shares[0].share, 0.5);
  return figure(title, "The share of the spread in times that each explains alone",
    svg("svg", { viewBox: `0 0 ${chartWidth} ${pitch * shares.length + 4}`, class: "importance" },
      shares.map(({ name, share }, i) => {
        const y = (i + 0.5) * pitch + 4;
        return [
          label(left - 8, y, "end", [shortened(name, 19), svg("title", {}, name)], "strong"),
          share === null ? label(left, y, "start", "too few Trials to tell") : [
            svg("rect", { class: "bar", x: left, y: y - pitch * 0.32, width: share * span + 1, height: pitch * 0.64, rx: 2 }),
            label(left + share * span + 8, y, "start", `${Math.round(100 * share)} %`)]];
      })));
}

// The default's and the Answer's own Trials, the faster first. The race's times of them differ, and
// are in no bar.
function markedTrials(result) {
  const trialOf = (config) => config &&
    passed(result.trials).find((trial) => valuesText(trial.config) === valuesText(config));
  return [["default", result.default_config], [servedWord(result.answer), result.answer.config]]
    .map(([word, config]) => ({ word, time_us: trialOf(config)?.time_us }))
    .filter(({ time_us }) => time_us)
    .sort((a, b) => a.time_us - b.time_us);
}

function spreadChart(result) {
  const times = passed(result.trials).map((trial) => trial.time_us).sort((a, b) => a - b);
  const across = timeScale(times[0], times.at(-1));
  const bins = 40;
  const binOf = (time) => Math.min(Math.floor(across.at(time) * bins), bins - 1);
  const counts = Array(bins).fill(0);
  for (const time of times) counts[binOf(time)] += 1;
  const close = times.filter((time) => time <= 1.05 * times[0]).length;
  const remark = times.length < enoughTrials ? "How many Trials took each time"
    : `Within 5 % of the fastest: ${countText(close)} of ${countText(times.length)}; ` +
      `the median takes ${figureText(times[times.length >> 1] / times[0])}× as long`;
  const marks = [...groupBy(markedTrials(result), ({ time_us }) => binOf(time_us))];
  return figure("Spread of the Trials", remark, plot(across, linearScale(most(counts) * 1.1, 1), (x, y) => {
    const width = (x(across.ticks.at(-1)[0]) - x(times[0])) / bins;
    const start = (bin) => x(times[0]) + bin * width;
    return [
      counts.map((count, bin) => count > 0 && svg("rect",
        { class: "bar", x: start(bin), y: y(count), width: width - 1, height: y(0) - y(count) },
        svg("title", {}, countText(count)))),
      marks.map(([bin, group], i) => {
        const middle = start(bin) + (width - 1) / 2;
        // Two labels that are close face away from each other.
        const anchor = marks.length === 2 && marks[1][0] - marks[0][0] < 5 ? ["end", "start"][i] : "middle";
        return [
          svg("line", { class: "default", x1: middle, x2: middle, y1: y(counts[bin]), y2: 12 }),
          label(middle, 5, anchor, group.map(({ word }) => word).join(", "), "strong")];
      })];
  }));
}

function convergenceChart(result) {
  const times = passed(result.trials).map((trial) => trial.time_us);
  const [best_us, worst_us] = [least(times), most(times)];
  const number = 1 + result.trials.findIndex((trial) => trial.time_us <= 1.05 * best_us);
  const remark = "The least time so far" + (times.length < enoughTrials ? ""
    : `; Trial ${countText(number)} of ${countText(result.trials.length)} came within 5 % of the fastest`);
  const up = timeScale(best_us, worst_us);
  return figure("Convergence", remark, plot(linearScale(result.trials.length, 1), up, (x, y) => {
    const stride = Math.ceil(result.trials.length / 2000);
    let [d, record] = ["", Infinity];
    const marks = result.trials.map((trial, i) => {
      if (trial.time_us > 0 && trial.time_us < record) {
        record = trial.time_us;
        d += d ? `H${x(i + 1)}V${y(record)}` : `M${x(i + 1)} ${y(record)}`;
      }
      if (i % stride !== 0) return null;
      if (!(trial.time_us > 0)) return crossMark(x(i + 1), 6, 2.5);
      return svg("circle", { class: "trial", cx: x(i + 1), cy: y(trial.time_us), r: 2.2 },
        svg("title", {}, `${timeText(trial.time_us)}  ${valuesText(trial.config)}`));
    });
    return [marks, svg("path", { class: "curve", d: `${d}H${x(result.trials.length)}` })];
  }));
}

function sameButForSizes(a, b) {
  const rest = ({ device, problem, sizes }) =>
    JSON.stringify([device, Object.entries(problem).filter(([name]) => !sizes.includes(name))]);
  return rest(a) === rest(b);
}

// The answers of the results that differ from `result` in their sizes alone, the smallest first.
function bySize(result, results) {
  const volume = (answer) => sum(result.sizes.map((name) => Math.log1p(answer.problem[name] ?? 0)));
  return results
    .filter((other) => other.answer.time_us > 0 && sameButForSizes(other, result))
    .map((other) => other.answer)
    .sort((a, b) => volume(a) - volume(b));
}

function sizeChart(result, results) {
  const answers = bySize(result, results);
  if (answers.length < 2) return null;
  const names = result.sizes.filter((name) => new Set(answers.map((a) => a.problem[name])).size > 1);
  const sizesText = (answer) => names.map((name) => sizeText(answer.problem[name])).join(" × ");
  const rates = answers.map((answer) => rate(answer, answers.at(-1)));
  const rated = rates.every(Boolean);
  const values = answers.map((answer, i) => (rated ? rates[i].value : answer.time_us));
  const room = Math.floor(70 / (2 + most(answers.map((answer) => sizesText(answer).length))));
  const across = {
    at: (i) => (i + 0.5) / answers.length,
    ticks: answers.map((answer, i) => [i, sizesText(answer)])
      .filter(([i]) => i % Math.ceil(answers.length / Math.max(room, 1)) === 0) };
  const up = rated ? linearScale(most(values) * 1.1) : timeScale(least(values), most(values));
  const winner = (answer, i) => html("code", {}, Object.entries(answer.config).map(([name, value]) => [
    html("span", i > 0 && answers[i - 1].config[name] !== value ? { class: "changed" } : {}, `${name}=${value}`), " "]));

  const chart = figure("By size", `The winner's ${rated ? rates[0].unit : "time"}; what changes from one size to the next is marked`,
    plot(across, up, (x, y) => [
      svg("path", { class: "curve", d: `M${values.map((value, i) => `${x(i)} ${y(value)}`).join("L")}` }),
      values.map((value, i) => svg("circle", { class: "point", cx: x(i), cy: y(value), r: 4 },
        svg("title", {}, valuesText(answers[i].config))))]),
    table([`>${names.join(" × ")}`, "winner", rated ? ">rate" : ">time"], answers.map((answer, i) =>
      [sizesText(answer), winner(answer, i), rated ? rateText(rates[i]) : timeText(answer.time_us)])));
  chart.classList.add("wide");
  return chart;
}
