// The reader's work: strings under keys such as "04_forks/exercise-4.2". Each has its own entry in the
// browser, so that two tabs never write over each other's.

const PREFIX = "micrograd-plus/";

const store = {
  unsaved: new Map(), // what the browser refused, which lasts as long as the page

  get(key) {
    if (this.unsaved.has(key)) return this.unsaved.get(key);
    try {
      return localStorage.getItem(PREFIX + key);
    } catch {
      return null;
    }
  },

  // null deletes.
  set(key, value) {
    try {
      if (value === null) localStorage.removeItem(PREFIX + key);
      else localStorage.setItem(PREFIX + key, value);
      this.unsaved.delete(key);
    } catch {
      this.unsaved.set(key, value);
      byId("unsaved").hidden = false;
    }
  },

  keys(start = "") {
    let saved = [];
    try {
      saved = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    } catch {} // storage is switched off
    const keys = new Set([...saved.map((key) => key.slice(PREFIX.length)), ...this.unsaved.keys()]);
    return [...keys].filter((key) => key.startsWith(start) && this.get(key) !== null).sort();
  },

  clear(start = "") {
    for (const key of this.keys(start)) this.set(key, null);
  },
};

// A prediction's entry is the guess, or "" if it was skipped.
const isAnswered = (lesson, prediction) => store.get(`${lesson}/${prediction}`) !== null;

const isHeld = (lesson, prediction) =>
  Boolean(prediction) && !isAnswered(lesson, prediction) && !store.get(`${lesson}/${prediction}/opened`);
