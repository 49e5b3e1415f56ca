// An editor with its buttons and results: a cell, an exercise or the workbench. A subclass says what `work` is.

class Runner {
  constructor(element) {
    this.element = element;
    [this.results, this.status, this.bar] = [".results", "[role=status]", "progress"].map((part) => find(part, element));
    this.editor = new Editor(find(".source", element), { onChange: () => this.changed(), onRun: () => this.run() });
    this.original = this.editor.original;
    this.button("run").onclick = () => this.run();
    this.button("stop").onclick = () => python.stop();
    this.button("edit").onclick = () => this.editor.open();
    this.button("restore").onclick = () => this.restore();
  }

  button(name) {
    return find(`.${name}`, this.element);
  }

  get isEdited() {
    return this.editor.text !== this.original;
  }

  // Shows what is saved under the key, and saves there from now on.
  keepUnder(key) {
    this.key = key;
    this.editor.set((key && store.get(key)) ?? this.original, { forget: true });
    this.button("restore").hidden = !this.isEdited;
  }

  changed() {
    if (this.key) store.set(this.key, this.isEdited ? this.editor.text : null);
    this.button("restore").hidden = !this.isEdited;
    if (!this.isRunning) this.say("");
  }

  restore() {
    if (!confirm("Delete your edits, and go back to the original code?")) return;
    this.editor.set(this.original);
    this.changed();
    this.clear();
  }

  clear() {
    this.results.replaceChildren();
  }

  say(text, share) {
    this.status.textContent = text;
    if (share === undefined) this.bar.removeAttribute("value");
    else this.bar.value = share;
  }

  async run() {
    if (this.isRunning) return;
    this.showRunning(true);
    this.hasFailed = false;
    try {
      const outcome = await this.work();
      this.say(this.hasFailed ? "" : (outcome ?? ""));
    } catch (error) {
      this.say(error instanceof Stopped ? `Stopped${this.whereItWas ?? ""}.` : "");
      if (!(error instanceof Stopped)) appendOutput(this.results, { kind: "error", text: error.message });
    }
    this.showRunning(false);
  }

  showRunning(isRunning) {
    this.isRunning = isRunning;
    this.whereItWas = undefined;
    this.element.ariaBusy = isRunning;
    this.button("stop").hidden = this.bar.hidden = !isRunning;
  }

  ask(request) {
    this.clear();
    return python.ask(request, (message) => this.receive(message), (...status) => this.say(...status));
  }

  receive(message) {
    this.hasFailed ||= message.kind === "error";
    if (message.kind === "fetching") this.say(`Looking for ${message.name}…`);
    else if (message.kind === "again") {
      this.hasFailed = false;
      this.clear();
    } else appendOutput(this.results, message);
  }
}
