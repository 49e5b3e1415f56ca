// A lesson's cells and exercises.

const loadLesson = once(() => loadScript(`${LESSON}/code.js`));
const cells = new Map(); // those that are shown, by their position in the lesson

class LessonRunner extends Runner {
  constructor(element) {
    super(element);
    this.keepUnder(`${LESSON}/${element.id}`);
  }

  askAfter(above, request) {
    this.above = above.map((cell) => cell.position);
    return this.ask({ above, ...request });
  }

  receive(message) {
    const step = this.above.indexOf(message.cell);
    if (message.kind === "reached") {
      this.whereItWas = step < 0 ? "" : " in a cell above this one";
      if (step < 0) this.say("Running…");
      else this.say("Running the cells above…", step / this.above.length);
      return;
    }
    if (message.kind === "error" && cells.has(message.cell) && step >= 0) {
      const link = make("a", { href: `#${cells.get(message.cell).element.id}` }, "A cell above");
      this.results.append(make("p", {}, link, " failed, so this code did not run."));
    }
    super.receive(message);
  }
}

// After an edit, the figures and tables that the lesson makes from the cell are made again, in their places.
class Cell extends LessonRunner {
  constructor(element) {
    super(element);
    this.position = Number(element.dataset.position);
    this.redrawn = new Map(); // the messages of each hidden cell below
    cells.set(this.position, this);
  }

  async work() {
    const lesson = (await loadLesson()).cells;
    const current = lesson.map((cell) => ({ ...cell, source: cells.get(cell.position)?.editor.text ?? cell.source }));
    const at = lesson.findIndex((cell) => cell.position === this.position);
    const next = lesson.findIndex((cell, index) => index > at && !cell.is_hidden);
    const hasEdits = [...cells.values()].some((cell) => cell.position <= this.position && cell.isEdited);
    this.below = hasEdits ? current.slice(at + 1, next < 0 ? undefined : next) : [];
    await this.askAfter(current.slice(0, at), { action: "run", cell: current[at], below: this.below });
    if (this.hasFailed) return;
    const shown = [...this.redrawn].flatMap(([position, messages]) => redraw(position, messages));
    if (shown.some((block) => block.checkVisibility())) return "✓ Ran. What it changes below is redrawn.";
    return this.results.childElementCount ? "✓ Ran." : "✓ Ran. It printed nothing.";
  }

  receive(message) {
    if (message.kind === "reached" && message.cell === this.position)
      for (const block of madeBy(this.position)) block.classList.add("replaced");
    if (!this.below.some((cell) => cell.position === message.cell)) super.receive(message);
    else if (message.kind === "reached") this.redrawn.set(message.cell, []);
    else this.redrawn.get(message.cell).push(message);
  }

  clear() {
    super.clear();
    for (const position of [this.position, ...this.redrawn.keys()]) madeBy(position).forEach(showOriginal);
    this.redrawn.clear();
  }
}

const madeBy = (position) => findAll(`[data-from="${position}"]`);

function showOriginal(block) {
  block.classList.remove("replaced");
  for (const added of block.added ?? []) added.remove();
  block.added = [];
}

// Returns the blocks that were put in.
function redraw(position, messages) {
  const blocks = madeBy(position);
  blocks.forEach(showOriginal);
  const pending = blocks.filter((block) => block.dataset.kind !== "plot");
  const fresh = make("div");
  for (const message of messages) appendOutput(fresh, message);
  const kinds = messages.map(({ kind }) => kind).filter((kind, i, all) => kind !== "text" || all[i - 1] !== kind);
  const isComplete = String(kinds) === String(pending.map((block) => block.dataset.kind));
  const replacements = [...fresh.children];
  return blocks.flatMap((block) => {
    const replacement = isComplete ? replacements[pending.indexOf(block)] : undefined;
    const words = replacement ? "From your code. The text around it is about the original." : "From the original code.";
    block.added = [make("p", { className: "origin" }, words), ...(replacement ? [replacement] : [])];
    if (block.matches("figure")) block.prepend(...block.added);
    else block.before(...block.added);
    replacement?.classList.add("redrawn");
    block.classList.toggle("replaced", Boolean(replacement));
    return replacement ?? [];
  });
}

// An answer is judged among the variables of the lesson as it was written, so no experiment above can spoil it.
class Exercise extends LessonRunner {
  constructor(element) {
    super(element);
    if (element.dataset.earlier) this.continueEngine(JSON.parse(element.dataset.earlier));
    if (store.get(`${this.key}/solved`) === this.editor.text) this.showVerdict({ passed: true, text: "Right." });
  }

  // The reader's engine, as it last passed a check, takes the place of our solutions to those parts.
  continueEngine(earlier) {
    for (const [key, lines] of earlier) {
      const theirs = store.get(`${key}/solved`)?.trimEnd();
      if (theirs) this.original = [theirs, ...this.editor.original.split("\n").slice(lines)].join("\n");
    }
    this.keepUnder(this.key);
  }

  async work() {
    const { cells: above, exercises } = await loadLesson();
    const { exercise, reasoning } = exercises[this.element.id];
    const code = this.editor.text;
    this.verdict = undefined;
    await this.askAfter(above, { action: "check", exercise, code });
    if (!this.verdict) return;
    this.showVerdict(this.verdict);
    if (this.verdict.passed) {
      store.set(`${this.key}/solved`, code);
      this.results.append(make("div", { innerHTML: reasoning }));
    }
  }

  receive(message) {
    if (message.kind === "verdict") this.verdict = message;
    else super.receive(message);
  }

  changed() {
    super.changed();
    find(".verdict", this.results)?.classList.add("stale");
  }

  showVerdict({ passed, text }) {
    const parts = String(text).split("`").map((part, i) => (i % 2 ? make("code", {}, part) : part));
    const className = `verdict ${passed ? "right" : "wrong"}${String(text).includes("\n") ? " report" : ""}`;
    this.results.append(make("p", { className, role: "alert" }, passed ? "✓ " : "", ...parts));
  }
}

// A browser shows a notebook on a disk as raw JSON, whatever the link says. So the page makes the download.
async function downloadNotebook(event) {
  event.preventDefault();
  const notebook = JSON.parse((await loadLesson()).notebook);
  const address = JSON.stringify(new URL(".", location).href.slice(0, -1));
  for (const cell of notebook.cells) cell.source = cell.source.replace(/^book = "\.\."$/m, () => `book = ${address}`);
  download(`${LESSON}.ipynb`, JSON.stringify(notebook, null, 1));
}

function wireCells() {
  for (const element of findAll(".cell")) new Cell(element);
  for (const element of findAll(".exercise")) new Exercise(element);
  byId("notebook").onclick = downloadNotebook;
}
