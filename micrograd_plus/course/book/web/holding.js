// What follows a prediction tends to give it away. So the stretch up to the next one is left out until the
// reader has guessed, and a notice stands in its place. A link into a stretch opens it; exercises are never held.

function showStretches() {
  let followsHeld = false;
  for (const stretch of findAll("[data-held-by]")) {
    const held = isHeld(LESSON, stretch.dataset.heldBy);
    if (held) stretch.setAttribute("hidden", "until-found");
    else stretch.removeAttribute("hidden");
    stretch.previousElementSibling.hidden = !held || followsHeld;
    followsHeld = held;
  }
}

function openStretches(stretches) {
  for (const stretch of stretches) store.set(`${LESSON}/${stretch.dataset.heldBy}/opened`, "yes");
  showStretches();
}

function openTargetOfAddress() {
  const target = byId(location.hash.slice(1));
  target?.closest("details")?.setAttribute("open", "");
  const stretch = target?.closest("[data-held-by][hidden]");
  if (!stretch) return;
  openStretches([stretch]);
  target.scrollIntoView();
}

function wireHolding() {
  const stretches = findAll("[data-held-by]");
  for (const stretch of stretches) {
    stretch.addEventListener("beforematch", () => openStretches([stretch])); // the browser's own Find
    find("button", stretch.previousElementSibling).onclick = () => openStretches(stretches);
  }
  openTargetOfAddress();
  showStretches();
  addEventListener("hashchange", openTargetOfAddress);
}
