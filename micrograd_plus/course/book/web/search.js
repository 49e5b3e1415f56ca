// Finds the passages that hold every word. One that is held back is listed, but not quoted.

const MOST_RESULTS = 40;
const AROUND = 70; // characters before a match, and twice that after it

const loadPassages = once(async () =>
  Object.entries(await loadScript("search.js")).flatMap(([lesson, passages]) =>
    passages.map((passage) => ({ ...passage, lesson })),
  ),
);

function matching(passages, words) {
  const phrase = words.join(" ");
  const found = [];
  for (const passage of passages) {
    const [heading, text] = [passage.heading, passage.text].map((part) => part.toLowerCase());
    if (!words.every((word) => text.includes(word) || heading.includes(word))) continue;
    const defines = passage.id.startsWith("term-") && heading === phrase;
    const inText = text.includes(phrase);
    found.push({ passage, score: 8 * defines + 2 * inText + heading.includes(phrase) });
  }
  // One result a section, or a section with the word in its heading would fill the list.
  const sections = new Set();
  return found
    .sort((a, b) => b.score - a.score)
    .map(({ passage }) => passage)
    .filter(({ lesson, heading }) => sections.size < sections.add(`${lesson} ${heading}`).size);
}

function excerpt(text, words) {
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[^\w\s]/g, "\\$&")).join("|")})`, "i");
  const at = Math.max(text.search(pattern), 0);
  const start = at > AROUND ? text.indexOf(" ", at - AROUND) + 1 : 0;
  const from = start > at ? at : start;
  const end = at + 2 * AROUND;
  const parts = text.slice(from, end).split(pattern);
  return [from ? "… " : "", ...parts.map((part, i) => (i % 2 ? make("mark", {}, part) : part)), end < text.length ? " …" : ""];
}

function searchResult({ lesson, id, heading, text, heldBy }, words) {
  const { title } = BOOK.lessons[lesson];
  const place = heading === title ? title : `${title} › ${heading}`;
  const quoted = isHeld(lesson, heldBy)
    ? [make("em", {}, "Not quoted, because it follows a prediction that you have not made.")]
    : excerpt(text, words);
  return make("li", {}, make("a", { href: `${lesson}.html#${id}` }, make("strong", {}, place), ...quoted));
}

function wireSearch() {
  const dialog = byId("search");
  const [box, status, list] = ["input", "[role=status]", "ol"].map((part) => find(part, dialog));
  box.oninput = async () => {
    const passages = await loadPassages().catch((error) => void (status.textContent = error.message));
    if (!passages) return;
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = words.length ? matching(passages, words) : [];
    list.replaceChildren(...found.slice(0, MOST_RESULTS).map((passage) => searchResult(passage, words)));
    const count = found.length > MOST_RESULTS ? `The first ${MOST_RESULTS} of ${found.length}` : found.length;
    status.textContent = words.length ? `${count} ${found.length === 1 ? "place" : "places"}.` : "";
  };
  find("form", dialog).onsubmit = () => find("a", list)?.click();
  find("button", dialog).onclick = () => dialog.close();
  list.onclick = (event) => event.target.closest("a") && dialog.close();
  byId("find").onclick = () => {
    dialog.showModal();
    box.select();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, textarea, select, [contenteditable]")) return;
    event.preventDefault();
    byId("find").click();
  });
}
