// Narrow screens. A picture that is too wide scrolls, and says so. A table must not, since a number that is
// cut off reads as another number: each of its rows becomes a list, with the headings repeated.

const fitting = new ResizeObserver((changes) => {
  // Changing a size inside this callback would count as a loop.
  requestAnimationFrame(() => changes.forEach(({ target }) => fit(target)));
});

function fit(block) {
  const picture = find(".picture", block);
  if (picture) picture.classList.toggle("cut", picture.scrollWidth > picture.clientWidth + 1);
  for (const table of findAll("table", block)) {
    table.classList.remove("stacked");
    if (table.offsetWidth <= block.clientWidth) continue;
    const headings = findAll("th", table);
    for (const cell of findAll("td:not(:has(.heading))", table)) {
      const copies = [...headings[cell.cellIndex].childNodes].map((node) => node.cloneNode(true));
      const content = make("span", {}, ...cell.childNodes);
      cell.append(make("span", { className: "heading" }, ...copies), content);
    }
    table.classList.add("stacked");
  }
}

// Printed text may be a table too. It shrinks to fit, as far as it can be read, and only then wraps.
function fitPrinted(output) {
  const aligned = output.textContent.split("\n").filter((line) => /\S {2,}\S/.test(line));
  output.style.setProperty("--columns", Math.max(1, ...aligned.map((line) => line.length)));
}

function wireFitting() {
  findAll(".output").forEach(fitPrinted);
  for (const block of findAll("figure, .prose:has(table)")) fitting.observe(block);
}
