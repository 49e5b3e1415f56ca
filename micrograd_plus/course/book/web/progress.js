// The contents page: marks of progress, and the reader's work as a file.

const FILE_FORMAT = "micrograd-plus work, version 1";

function showProgress() {
  for (const card of findAll(".card")) {
    const { lesson, mainPicture } = card.dataset;
    const { predictions, exercises } = BOOK.lessons[lesson];
    const made = predictions.filter((id) => isAnswered(lesson, id)).length;
    const solved = exercises.filter((id) => store.get(`${lesson}/${id}/solved`) !== null).length;
    const isDone = made === predictions.length && solved === exercises.length;
    const counts = `${made} of ${predictions.length} predictions, ${solved} of ${exercises.length} exercises`;
    find("small", card).textContent = isDone ? "✓ Finished" : store.keys(`${lesson}/`).length ? counts : "";
    card.classList.toggle("done", isDone);
    // The main picture is the lesson's conclusion, so it waits until there is nothing left to give away.
    const cover = find(".cover", card);
    cover.opening ??= [...cover.childNodes];
    const main = () => make("img", { src: mainPicture, alt: "" });
    cover.replaceChildren(...(made === predictions.length && mainPicture ? [main()] : cover.opening));
  }
  const last = store.get("last-lesson");
  const link = byId("continue");
  link.hidden = !Object.hasOwn(BOOK.lessons, last);
  if (link.hidden) return;
  link.href = `${last}.html#${store.get(`${last}/place`) ?? ""}`;
  link.textContent = `Continue with ${BOOK.lessons[last].title}`;
}

function exportWork() {
  const work = Object.fromEntries(store.keys().map((key) => [key, store.get(key)]));
  download("micrograd-plus-work.json", JSON.stringify({ format: FILE_FORMAT, work }, null, 1));
}

// Returns a sentence on what happened.
async function importWork(file) {
  const saved = await file.text().then(JSON.parse).catch(() => null);
  const entries = saved?.format === FILE_FORMAT && saved.work && Object.entries(saved.work);
  if (!entries || entries.some(([, value]) => typeof value !== "string"))
    return `${file.name} is not a whole file from the Export button. Nothing was changed.`;
  const clashes = entries.filter(([key, value]) => !/(place|^last-\w+)$/.test(key) && (store.get(key) ?? value) !== value);
  if (clashes.length && !confirm(`The file differs from ${clashes.length} of the answers and edits here. Replace those?`))
    return "Nothing was changed.";
  for (const [key, value] of entries) store.set(key, value);
  return "Imported.";
}

function wireProgress() {
  const [chooser, status] = ["input", "[role=status]"].map((part) => find(part, byId("your-work")));
  byId("export").onclick = exportWork;
  byId("import").onclick = () => chooser.click();
  chooser.onchange = async () => {
    status.textContent = await importWork(chooser.files[0]);
    chooser.value = "";
    showProgress();
  };
  byId("reset").onclick = () => {
    if (!confirm("Delete all your guesses and code, in every lesson and in the workbench?")) return;
    store.clear();
    status.textContent = "Your work has been deleted.";
    showProgress();
  };
  for (const event of ["pageshow", "storage"]) addEventListener(event, showProgress); // Back, and other tabs
  showProgress();
}
