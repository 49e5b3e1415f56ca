// Notes where the reader is, for the links that continue from there and for the list of sections.

const BLOCKS = ".stretch:not([hidden]) > [id], .stretch:not([hidden]) :is(h2, h3)";
const READING_LINE = 60; // pixels below the top of the window
const NEAR_THE_TOP = 300; // pixels. A glance at the opening does not lose the place.

function lastAbove(elements, height) {
  return elements.findLast((element) => element.checkVisibility() && element.getBoundingClientRect().top <= height);
}

function notePlace() {
  const heading = lastAbove(findAll(".stretch h2"), innerHeight / 3);
  for (const link of findAll("#sections a")) link.ariaCurrent = link.hash === `#${heading?.id}` ? "location" : null;
  const block = lastAbove(findAll(BLOCKS), READING_LINE);
  if (scrollY < NEAR_THE_TOP || !block) return;
  store.set(`${LESSON}/place`, block.id);
  store.set("last-lesson", LESSON);
  byId("resume").hidden = true;
}

function wirePlace() {
  const place = store.get(`${LESSON}/place`);
  if (place && byId(place) && !location.hash) Object.assign(byId("resume"), { href: `#${place}`, hidden: false });
  store.set("last-lesson", LESSON);

  let timer;
  addEventListener("scroll", () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      notePlace();
    }, 150);
  });
  byId("sections").open = getComputedStyle(find("aside")).position === "fixed";
  byId("forget").onclick = () => {
    if (!confirm("Delete your guesses and your code in this lesson?")) return;
    store.clear(`${LESSON}/`);
    location.replace(location.pathname);
  };
}
