// The reader picks the paths. Without this script the page still has a picture of the best.
const LOOKS = ["var(--blue)", "var(--orange)", "var(--green)", "#cc79a7", "#b98900", "#8a919c",
  "#9a72d0", "var(--ink)"].map((colour, at) => ({ colour, dash: ["", "7 3", "2 2", "9 3 2 3"][at % 4] }));
const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [360, 44, 10, 8, 26];
const DAY = 864e5;

function shape(name, attributes, text = "") {
  const element = document.createElementNS(document.querySelector("svg").namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

function roundSteps(least, most, count) {
  const power = 10 ** Math.floor(Math.log10((most - least) / count));
  const step = power * [1, 2, 5, 10].find((factor) => (most - least) / (factor * power) <= count);
  const first = Math.ceil(least / step);
  const length = Math.floor(most / step) - first + 1;
  return Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(15)));
}

function timeTicks(least, most, count, kind) {
  if (kind === "number") return roundSteps(least, most, count).map((at) => [at, String(at)]);
  const iso = (at) => new Date(at).toISOString().replace("T", " ");
  const months = (most - least) / DAY / 30.44 / count;
  if (months < 0.5) {
    const steps = [1e3, 1e4, 6e4, 6e5, 36e5, 216e5, DAY, 2 * DAY, 7 * DAY, 16 * DAY];
    const step = steps.find((each) => (most - least) / each <= count);
    const ticks = [];
    for (let at = Math.ceil(least / step) * step; at <= most; at += step) {
      const isDay = at % DAY === 0;
      ticks.push([at, iso(at).slice(isDay ? 0 : 11, isDay ? 10 : step < 6e4 ? 19 : 16)]);
    }
    return ticks;
  }
  const step = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200].find((each) => each >= months) ?? 12000;
  const ticks = [];
  for (let month = Math.floor(new Date(least).getUTCFullYear() * 12 / step) * step; ; month += step) {
    const at = new Date(0).setUTCFullYear(0, month);
    if (at > most) return ticks;
    if (at >= least) ticks.push([at, iso(at).slice(0, step < 12 ? 7 : 4)]);
  }
}

function pathChart(section) {
  const { times, digits, shown, paths } = JSON.parse(section.dataset.paths);
  const [input, names, chips, svg, status] = ["input", "datalist", "ul", ".card > svg", "[role=status]"]
    .map((selector) => section.querySelector(selector));
  const chosen = new Map(paths.slice(0, shown).map((path, at) => [path, LOOKS[at]]));
  let width;
  const fixed = (value) => value.toFixed(digits).replace("-", "−");
  const stroke = ({ dash }, d) => shape("path", { class: "line", "stroke-dasharray": dash, d });

  function chip(path, look) {
    const [item, button, name] = ["li", "button", "bdi"].map((tag) => document.createElement(tag));
    const sample = shape("svg", { color: look.colour, "aria-hidden": "true" });
    sample.append(stroke(look, "M0 4H26"));
    name.textContent = path[0];
    button.title = "Take off the chart";
    button.append(sample, name);
    button.addEventListener("click", () => chosen.delete(path) && draw());
    item.append(button);
    return item;
  }

  function draw() {
    chips.replaceChildren(...Array.from(chosen, ([path, look]) => chip(path, look)));
    svg.replaceChildren();
    svg.onpointermove = null;
    const points = [...chosen.keys()].flatMap((path) => path[1].flat());
    status.textContent = points.length ? "Point at the chart to read it." : "Add a name to the chart.";
    if (!points.length) return;
    width = svg.clientWidth;
    const ends = (values, spare) => {
      const [least, most] = [Math.min(...values), Math.max(...values)];
      return least < most ? [least, most] : [least - spare, most + spare];
    };
    const [start, stop] = ends(points.map(([at]) => at), times === "number" ? 1 : DAY);
    const [low, high] = ends(points.flatMap(([, score, half]) => [score - half, score + half]), 1);
    const x = (at) => (LEFT + (at - start) / (stop - start) * (width - LEFT - RIGHT)).toFixed(1);
    const y = (score) => (TOP + (high - score) / (high - low) * (HEIGHT - TOP - BOTTOM)).toFixed(1);
    const upright = (at) => ({ x1: x(at), x2: x(at), y1: TOP, y2: HEIGHT - BOTTOM });
    svg.setAttribute("height", HEIGHT);
    for (const score of roundSteps(low, high, 7)) {
      const place = { x: LEFT - 6, y: y(score), dy: 4, "text-anchor": "end" };
      svg.append(shape("line", { class: "rule", x1: LEFT, x2: width - RIGHT, y1: y(score), y2: y(score) }),
        shape("text", place, String(score).replace("-", "−")));
    }
    for (const [at, text] of timeTicks(start, stop, Math.max(width / 90, 3), times)) {
      svg.append(shape("line", { class: "rule", ...upright(at) }),
        shape("text", { x: x(at), y: HEIGHT - 8, "text-anchor": "middle" }, text));
    }
    for (const [path, look] of chosen) {
      const group = svg.appendChild(shape("g", { color: look.colour }));
      for (const spell of path[1]) {
        const edge = (sign) => spell.map(([at, score, half]) => `${x(at)} ${y(score + sign * half)}`);
        const band = `M${[...edge(1), ...edge(-1).reverse()].join("L")}Z`;
        group.append(shape("path", { class: "band", d: band }), stroke(look, `M${edge(0).join("L")}`));
        if (spell.length === 1) group.append(shape("circle", { cx: x(spell[0][0]), cy: y(spell[0][1]), r: 2.5 }));
      }
    }
    const cursor = svg.appendChild(shape("line", { class: "cursor" }));
    svg.onpointermove = (event) => {
      const share = (event.clientX - svg.getBoundingClientRect().left - LEFT) / (width - LEFT - RIGHT);
      const away = ([at]) => Math.abs(at - start - share * (stop - start));
      const [at] = points.reduce((best, point) => (away(point) < away(best) ? point : best));
      for (const [key, value] of Object.entries(upright(at))) cursor.setAttribute(key, value);
      status.textContent = reading(at);
    };
  }

  function reading(at) {
    const found = [...chosen.keys()].flatMap(([name, spells]) => {
      const spell = spells.find((each) => each[0][0] <= at && at <= each.at(-1)[0]);
      if (!spell) return [];
      const [before, after] = [spell.findLast(([t]) => t <= at), spell.find(([t]) => t >= at)];
      const share = (at - before[0]) / (after[0] - before[0] || 1);
      const [score, half] = [1, 2].map((k) => before[k] + share * (after[k] - before[k]));
      return [[score, `${name} ${fixed(score)}\u00a0±\u00a0${fixed(half)}`]];
    });
    const when = times === "number" ? at : new Date(at).toISOString().slice(0, times === "date" ? 10 : 16);
    return `${when}: ${found.sort((a, b) => b[0] - a[0]).map(([, text]) => text).join(" · ")}`;
  }

  function add() {
    const wanted = folded(input.value.trim());
    const path = paths.find(([name]) => name === input.value)
      ?? paths.find((each) => !chosen.has(each) && folded(each[0]).includes(wanted));
    if (!wanted) return;
    if (!path) {
      status.textContent = "This page holds no path of that name.";
      return;
    }
    if (!chosen.has(path)) {
      if (chosen.size === LOOKS.length) chosen.delete(chosen.keys().next().value);
      chosen.set(path, LOOKS.find((look) => ![...chosen.values()].includes(look)));
    }
    input.value = "";
    draw();
  }

  names.append(...paths.map(([name]) => new Option("", name)));
  input.addEventListener("change", add);
  section.hidden = false;
  // Drawing again would wipe the reading and take the keyboard's focus.
  new ResizeObserver(() => svg.clientWidth === width || draw()).observe(section.querySelector(".bar-of-tools"));
  draw();
}

document.querySelectorAll(".paths").forEach(pathChart);
