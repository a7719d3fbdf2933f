"use strict";
// The table is complete without this script, which only reorders and hides its rows.
const FIRST_ROWS = 25;
const [board, search, count, all] = ["board", "search", "count", "all"].map((id) =>
  document.getElementById(id),
);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const collator = new Intl.Collator(undefined, { numeric: true });
const original = Array.from(board.tBodies[0].rows, (row) => {
  const name = row.querySelector(".item").textContent;
  const bar = row.querySelector(".bar i")?.style;
  const ends = bar ? ["--from", "--to"].map((end) => Number(bar.getPropertyValue(end))) : [];
  return { row, name, ends, text: folded(name) };
});
let ordered = original;
let limit = original.length > 1.5 * FIRST_ROWS ? FIRST_ROWS : Infinity;

function show() {
  const words = folded(search.value).split(/\s+/);
  let found = 0;
  for (const { row, text } of ordered) {
    row.hidden = !words.every((word) => text.includes(word)) || ++found > limit;
  }
  const [shown, total] = [Math.min(found, limit), found].map((n) => n.toLocaleString("en"));
  count.textContent = found ? `Showing ${shown} of ${total}` : "No item matches";
  all.hidden = found <= limit;
  // The bars' scale spans the rows in view.
  const ends = ordered.flatMap(({ row, ends }) => (row.hidden ? [] : ends));
  board.style.setProperty("--least", Math.min(100, ...ends) - 0.001);
  board.style.setProperty("--most", Math.max(0, ...ends) + 0.001);
}

function sortBy(heading) {
  const opposite = { ascending: "descending", descending: "ascending" };
  const direction = opposite[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
  const sign = direction === "ascending" ? 1 : -1;
  const keyOf = ({ row }) => Number(row.cells[heading.cellIndex].dataset.key);
  ordered = [...original].sort((one, other) => {
    if (heading.classList.contains("item")) return sign * collator.compare(one.name, other.name);
    const [a, b] = [keyOf(one), keyOf(other)];
    // An item with no value stays last either way.
    return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0;
  });
  board.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction);
  board.tBodies[0].append(...ordered.map(({ row }) => row));
  show();
}

for (const heading of board.querySelectorAll("th[data-first]")) {
  heading.addEventListener("click", () => sortBy(heading));
}
search.addEventListener("input", show);
all.addEventListener("click", () => {
  limit = Infinity;
  show();
});
search.hidden = false;
show();
