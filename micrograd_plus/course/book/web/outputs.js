// Elements for the worker's messages. None of them lets its content run in this page.

const PROSE_TAGS = new Set(
  "p em strong code pre span div blockquote ul ol li br h2 h3 h4 table thead tbody tr th td".split(" "),
);
const PROSE_ATTRIBUTES = /^(class|display|form|stretchy|fence|[lr]space|mathvariant|accent)$/;

function harmlessProse(html) {
  const { content } = make("template", { innerHTML: html });
  for (const element of findAll("*", content)) {
    if (!(element instanceof MathMLElement || PROSE_TAGS.has(element.localName))) {
      element.replaceWith(element.textContent);
      continue;
    }
    const alignment = element.style.textAlign;
    for (const name of element.getAttributeNames()) if (!PROSE_ATTRIBUTES.test(name)) element.removeAttribute(name);
    if (alignment) element.style.textAlign = alignment;
  }
  return content;
}

const OUTPUTS = {
  text: ({ text }) => make("pre", { className: "output" }, make("samp", {}, text)),
  error: ({ text }) => make("pre", { className: "output error" }, make("samp", {}, text)),

  prose({ html }) {
    const block = make("div", { className: "prose" }, harmlessProse(html));
    fitting.observe(block);
    return block;
  },

  image({ type, content }) {
    const image = make("img", { src: `data:${type};base64,${content}`, alt: "The picture that your code made" });
    return make("div", { className: "picture" }, image);
  },

  page({ html }) {
    const frame = make("iframe", { sandbox: "allow-scripts", allow: "fullscreen *", title: "The page that your code made" });
    frame.srcdoc = html;
    const save = make("button", { onclick: () => download("page.html", html) }, "Save this as a page");
    return make("div", { className: "picture" }, frame, make("p", { className: "tools" }, save));
  },

  file({ name, content }) {
    return make("p", { className: "tools" }, make("button", { onclick: () => download(name, fromBase64(content)) }, `Save ${name}`));
  },
};

// Adds a message to a list of them, joining text to the text before it.
function appendOutput(container, message) {
  const last = container.lastElementChild;
  if (message.kind === "text" && last?.className === "output") last.firstChild.append(message.text);
  else if (Object.hasOwn(OUTPUTS, message.kind)) container.append(OUTPUTS[message.kind](message));
  if (message.kind === "text" && message.text.includes("\n")) fitPrinted(container.lastElementChild);
}
