// A piece of code. It starts as plain text, so that reading needs no network. At the first click it becomes a
// text box, and then CodeMirror as soon as that has loaded, if it can.

const loadCodeMirror = once(async () => {
  const imports = {};
  for (const [name, blob] of Object.entries(await loadFiles(BOOK.editor)))
    imports[name] = `data:text/javascript;charset=utf-8,${encodeURIComponent(await blob.text())}`;
  document.head.append(make("script", { type: "importmap" }, JSON.stringify({ imports })));
  const names = ["view", "commands", "language", "lang-python"].map((name) => `@codemirror/${name}`);
  return Object.assign({}, ...(await Promise.all([...names, "@lezer/highlight"].map((name) => import(name)))));
});

class Editor {
  constructor(element, { onChange, onRun }) {
    Object.assign(this, { element, onChange, onRun });
    this.still = find("code", element); // kept up to date, for printing
    this.original = this.text = this.still.textContent;
    this.highlighted = [...this.still.childNodes];
    this.isPython = true;
    find("pre", element).onclick = (event) => getSelection().isCollapsed && this.open(this.offsetAt(event));
  }

  offsetAt({ clientX, clientY }) {
    const caret = document.caretPositionFromPoint?.(clientX, clientY);
    if (!caret || !this.still.contains(caret.offsetNode)) return undefined;
    const range = new Range();
    range.setStart(this.still, 0);
    range.setEnd(caret.offsetNode, caret.offset);
    return range.toString().length;
  }

  // With `forget`, Ctrl+Z does not bring back the text before.
  set(text, { forget = false } = {}) {
    this.mirror(text);
    if (this.box) this.box.value = text;
    if (this.view && forget) this.useCodeMirror(this.library);
    else this.view?.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
  }

  mirror(text) {
    this.text = text;
    this.still.replaceChildren(...(text === this.original ? this.highlighted : [text]));
    if (this.box) this.box.rows = Math.max(text.split("\n").length, 2);
  }

  typed(text) {
    if (text === this.text) return;
    this.mirror(text);
    this.onChange(text);
  }

  // A click on a blank, or the Edit button, selects the blank so that typing replaces it.
  open(offset) {
    if (!this.box) this.useTextBox();
    if (this.view) return this.view.focus();
    const blank = this.text.indexOf("...", offset === undefined ? 0 : Math.max(offset - 3, 0));
    const isAtBlank = blank >= 0 && (offset === undefined || blank <= offset);
    const at = offset ?? this.text.length;
    this.box.setSelectionRange(...(isAtBlank ? [blank, blank + 3] : [at, at]));
    this.box.focus({ preventScroll: true });
    loadCodeMirror().then(
      (library) => this.view || this.useCodeMirror(library),
      () => {}, // the text box goes on serving
    );
  }

  useTextBox() {
    this.box = make("textarea", { value: this.text, spellcheck: false, autocapitalize: "off", ariaLabel: "Code" });
    this.box.setAttribute("autocorrect", "off");
    this.box.oninput = () => this.typed(this.box.value);
    this.box.onkeydown = (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey || event.shiftKey)) return;
      event.preventDefault();
      this.onRun();
    };
    this.mirror(this.text);
    this.element.classList.add("editing");
    this.element.append(this.box);
  }

  useCodeMirror(library) {
    const { EditorView, keymap } = (this.library = library);
    const run = () => (this.onRun(), true);
    const hadFocus = document.activeElement === this.box;
    this.view?.destroy();
    this.view = new EditorView({
      parent: this.element,
      doc: this.text,
      selection: hadFocus ? { anchor: this.box.selectionStart, head: this.box.selectionEnd } : undefined,
      extensions: [
        keymap.of([{ key: "Mod-Enter", run, shift: run }, { key: "Shift-Enter", run }]),
        keymap.of([...library.defaultKeymap, ...library.historyKeymap, library.indentWithTab]),
        library.history(),
        library.lineNumbers(),
        library.bracketMatching(),
        library.indentUnit.of("    "),
        library.syntaxHighlighting(library.classHighlighter),
        this.isPython ? [library.python(), library.indentOnInput()] : [],
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Code. To leave, press Escape and then Tab." }),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && this.typed(state.doc.toString())),
      ],
    });
    this.box.remove();
    if (hadFocus) this.view.focus();
  }
}
