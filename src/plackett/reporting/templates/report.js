"use strict";
// The page is whole without this script, which sorts and hides rows and compares any two of them.
const byId = (id) => document.getElementById(id);
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ" };
const folded = (text) => text.replace(/´/g, "").normalize("NFKD").toLowerCase()
  .replace(/[\p{M}.'‘’ʻʼ`′"“”]/gu, "").replace(/./g, (letter) => PLAIN_LETTERS[letter] ?? letter);

// Going back to a page refills its fields without an input event, at or just after pageshow.
function nowAndOnReturn(update) {
  update();
  addEventListener("pageshow", () => setTimeout(update));
}

function setUpBoard(board) {
  const [search, count, all] = ["search", "count", "all"].map(byId);
  const collator = new Intl.Collator(undefined, { numeric: true });
  const wordsOf = (text) => folded(text).split(/[\s,_/()\p{Pd}]+/u);
  const parts = Array.from(board.tBodies, (body) => ({
    body,
    entries: Array.from(body.querySelectorAll("tr:not(.part)"), (row, place) => {
      const name = row.querySelector("bdi").textContent;
      const bar = row.querySelector(".bar i")?.style;
      // The long interval of a row without a rank may run off the bar, or it would squeeze the rest.
      const spanned = row.cells[0].dataset.key ? ["--from", "--to"] : ["--at"];
      const ends = bar ? spanned.map((end) => Number(bar.getPropertyValue(end))) : [];
      return { row, place, name, ends, words: wordsOf(name) };
    }),
  }));
  let showsAll = false;

  // Within a word, or from the start of one into the next, as "gpt4" is in "GPT 4".
  const holds = (words, wanted) => words.some(
    (word, at) => word.includes(wanted) || words.slice(at).join("").startsWith(wanted));

  function show() {
    const wanted = wordsOf(search.value).filter(Boolean);
    const endsInView = {};
    let [inView, found, canFold] = [0, 0, false];
    for (const { body, entries } of parts) {
      const limit = showsAll || wanted.length ? Infinity : Number(body.dataset.first);
      const ends = (endsInView[body.dataset.group] ??= []);
      let kept = 0;
      for (const entry of entries) {
        entry.row.hidden = !wanted.every((word) => holds(entry.words, word));
        if (entry.row.hidden) continue;
        entry.row.classList.toggle("later", ++kept > limit);
        if (kept <= limit) ends.push(...entry.ends);
      }
      body.hidden = !kept;
      body.classList.toggle("later", !limit);
      canFold ||= kept > body.dataset.first;
      found += kept;
      inView += Math.min(kept, limit);
    }
    const [shown, total] = [inView, found].map((n) => n.toLocaleString("en"));
    count.textContent = found ? `Showing ${shown} of ${total}` : "Nothing matches";
    all.hidden = !canFold || wanted.length > 0;
    all.textContent = showsAll ? "Show fewer" : "Show all";
    all.setAttribute("aria-expanded", showsAll);
    for (const { body } of parts) {
      const ends = endsInView[body.dataset.group];
      body.style.setProperty("--least", Math.min(100, ...ends) - 0.001);
      body.style.setProperty("--most", Math.max(0, ...ends) + 0.001);
    }
  }

  function sortBy(heading) {
    const opposite = { ascending: "descending", descending: "ascending" };
    const direction = opposite[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
    const sign = direction === "ascending" ? 1 : -1;
    const keyOf = ({ row }) => Number(row.cells[heading.cellIndex].dataset.key);
    const compare = (one, other) => {
      if (heading.classList.contains("item")) return sign * collator.compare(one.name, other.name);
      const [a, b] = [keyOf(one), keyOf(other)];
      // An item with no value stays last either way.
      return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b);
    };
    for (const { body, entries } of parts) {
      entries.sort((one, other) => compare(one, other) || one.place - other.place);
      body.append(...entries.map(({ row }) => row));
    }
    board.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction);
    show();
    if (board.getBoundingClientRect().top < 0) board.scrollIntoView();
  }

  for (const heading of board.querySelectorAll("th[data-first]")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(heading));
  }
  board.querySelector("th.rank").setAttribute("aria-sort", "ascending");
  search.addEventListener("input", show);
  all.addEventListener("click", () => {
    showsAll = !showsAll;
    show();
    if (!showsAll) all.scrollIntoView({ block: "nearest" });
  });
  search.hidden = false;
  nowAndOnReturn(show);
}

function setUpPicker(picker) {
  const [menus, chances, doubt] = [["one", "other"].map(byId), byId("chances"), byId("doubt")];
  const items = [];
  for (const body of byId("board").tBodies) {
    const { group, title } = body.dataset;
    if (!group) continue;
    const lists = menus.map((menu) => (title
      ? menu.appendChild(Object.assign(document.createElement("optgroup"), { label: title }))
      : menu));
    for (const row of body.querySelectorAll("[data-meets]")) {
      const [strength, tie, reach] = row.dataset.meets.split(" ").map(Number);
      const [name, rank] = [row.querySelector("bdi").textContent, row.cells[0].dataset.key];
      const isThin = !rank || row.matches(".thin");
      for (const list of lists) list.append(new Option(rank ? `${name} · rank ${rank}` : name, items.length));
      items.push({ name, group, strength, tie, reach, isThin, isHeld: row.querySelector(".held") });
    }
  }
  const percent = (share) => `${{ 0: "<1", 100: ">99" }[Math.round(100 * share)] ?? Math.round(100 * share)}%`;
  const logistic = (gap) => 1 / (1 + Math.exp(-gap));

  function compare() {
    const [a, b] = menus.map((menu) => items[menu.value]);
    chances.hidden = a === b || a.group !== b.group;
    if (chances.hidden) {
      doubt.textContent = a === b ? "Pick two different ones." : "These two are in different groups, which do not compare.";
      return;
    }
    const [gap, hasTies, { wins }] = [a.strength - b.strength, !chances.children[1].hidden, picker.dataset];
    const logs = [gap / 2, hasTies ? a.tie + b.tie : -Infinity, -gap / 2];
    const weights = logs.map((log) => Math.exp(log - Math.max(...logs)));
    [`${a.name} ${wins}`, "They tie", `${b.name} ${wins}`].forEach((text, at) => {
      const [line, share] = [chances.children[at], weights[at] / (weights[0] + weights[1] + weights[2])];
      line.style.setProperty("--share", share);
      [line.firstChild.textContent, line.lastChild.textContent] = [percent(share), text];
    });
    const reach = Math.hypot(a.reach, b.reach);
    const [low, middle, high] = [-reach, 0, reach].map((shift) => percent(logistic(gap + shift)));
    doubt.textContent = [
      hasTies && `If they do not tie, the chance that ${a.name} ${wins} is ${middle}.`,
      reach > 0
        ? `The scores are estimates, so ${hasTies ? "that" : `the chance that ${a.name} ${wins}`} could be from about ${low} to ${high}.`
        : "This takes the scores as exactly right.",
      ...[a, b].map(({ name, isThin, isHeld }) => (isHeld
        ? `An assumption holds the score of ${name}.`
        : isThin && `${name} has few results.`)),
    ].filter(Boolean).join(" ");
  }

  menus[1].selectedIndex = 1;
  picker.addEventListener("change", compare);
  picker.hidden = false;
  nowAndOnReturn(compare);
}

if (byId("board")) setUpBoard(byId("board"));
if (byId("picker")) setUpPicker(byId("picker"));
