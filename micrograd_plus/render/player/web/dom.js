// Small helpers for the document. Text only ever enters it as text, so a label cannot become markup.

const byId = (id) => document.getElementById(id);

// make("button.primary", {onclick: ...}, "Go"). A name with a dash is an attribute; any other is a property.
function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.flat());
  return element;
}

function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Writing the same text again would make the browser lay it out again.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Gives one class to a changing set of elements.
class Highlight {
  constructor(name) {
    this.name = name;
    this.elements = [];
  }

  show(elements) {
    for (const element of this.elements) element.classList.remove(this.name);
    this.elements = elements;
    for (const element of elements) element.classList.add(this.name);
  }
}

// Unlike scrollIntoView, this leaves alone the notebook or book round the player.
function scrollWithin(panel, element) {
  const [outer, inner] = [panel.getBoundingClientRect(), element.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    panel.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) / 2;
  }
}

// Replace an element's children. If a named control had the focus, its successor takes it.
function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.name;
  element.replaceChildren(...children.flat().filter(Boolean));
  if (focused) element.querySelector(`[name="${focused}"]`)?.focus({ preventScroll: true });
}

function flipTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}
