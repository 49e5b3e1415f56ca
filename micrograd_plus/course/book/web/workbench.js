// The workbench. Edits to each example are saved as a draft of their own. Code from a link is saved nowhere
// but in the address: #code=...&mode=python

const BLANK = "A blank page";
const LINKED = "The code in the link";

class Workbench extends Runner {
  constructor(element) {
    super(element);
    this.modes = findAll("[name=mode]");
    this.examples = byId("example");
    for (const mode of this.modes) mode.onchange = () => this.choose(mode.value);
    this.examples.onchange = () => this.choose(this.mode, this.examples.value);
    byId("share").onclick = () => this.share();
    addEventListener("hashchange", () => this.arrive());
    this.arrive();
  }

  arrive() {
    const link = new URLSearchParams(location.hash.slice(1));
    this.linked = link.get("code")?.replace(/\r\n?/g, "\n");
    if (this.linked === undefined) this.choose(link.get("mode") ?? store.get("last-mode"));
    else this.choose(link.get("mode") ?? "python", LINKED);
  }

  // In a link, changing the mode keeps the code.
  choose(name, example = this.isFromLink ? LINKED : undefined) {
    const radio = this.modes.find((mode) => mode.value === name) ?? this.modes[0];
    this.mode = radio.value;
    radio.checked = true;
    const examples = new Map([...JSON.parse(radio.dataset.examples), [BLANK, ""]]);
    if (this.linked !== undefined) examples.set(LINKED, this.linked);
    example = [example, store.get(`workbench/${this.mode}/place`), ...examples.keys()].find((each) => examples.has(each));
    this.examples.replaceChildren(...[...examples.keys()].map((title) => new Option(title)));
    this.examples.value = example;

    this.isFromLink = example === LINKED;
    this.original = examples.get(example);
    this.editor.isPython = this.mode !== "maths";
    byId("about").textContent = radio.dataset.about;
    byId("from-link").hidden = !this.isFromLink;
    if (this.isRunning) python.stop();
    this.clear();
    this.say("");
    this.keepUnder(this.isFromLink ? null : `workbench/${this.mode}/${example}`);
    history.replaceState(null, "", this.isFromLink ? this.address : location.pathname);
    if (this.isFromLink) return;
    store.set("last-mode", this.mode);
    store.set(`workbench/${this.mode}/place`, example);
  }

  get address() {
    return new URL(`#${new URLSearchParams({ code: this.editor.text, mode: this.mode })}`, location).href;
  }

  changed() {
    super.changed();
    if (!this.isFromLink) return;
    this.linked = this.editor.text;
    clearTimeout(this.timer); // browsers limit how often a page may rewrite its address
    this.timer = setTimeout(() => this.isFromLink && history.replaceState(null, "", this.address), 300);
  }

  async share() {
    try {
      await navigator.clipboard.writeText(this.address);
      this.say("The link is copied.");
    } catch {
      prompt("The link to this code:", this.address);
    }
  }

  async work() {
    // A link's code and the reader's own never share a Python, where one could read what the other left.
    if (this.isFromLink !== (this.ranLink ?? this.isFromLink)) python.retire();
    this.ranLink = this.isFromLink;
    await this.ask({ action: "work", mode: this.mode, code: this.editor.text });
    if (this.results.getBoundingClientRect().top > 0.8 * innerHeight) this.status.scrollIntoView();
    return this.results.childElementCount ? "✓ Ran." : "✓ Ran. It showed nothing.";
  }
}
