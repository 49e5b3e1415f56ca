// A number as people type it: −2, .5, 1/4, 5% or 13,002. Anything else is NaN.
function readNumber(typed) {
  if (typed.endsWith("%")) return readNumber(typed.slice(0, -1)) / 100;
  let text = typed.trim().replace(/[−–]/g, "-").replace(/^([-+]) +/, "$1");
  if (/^[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?$/.test(text)) text = text.replace(/[, ]/g, "");
  const [top, bottom = "1", ...rest] = text.split("/");
  return top.trim() && !rest.length ? Number(top) / Number(bottom) : NaN;
}

function wirePrediction(form) {
  const key = `${LESSON}/${form.id}`;
  const { answer, tolerance, unit } = form.dataset;
  const [box, verdict, reveal] = ["input", "output", "details"].map((tag) => find(tag, form));
  const number = (guess) => readNumber(unit && guess.endsWith(unit) ? guess.slice(0, -unit.length) : guess);
  const isNear = (guess, target) => (box ? Math.abs(number(guess) - target) <= tolerance : guess === target);

  function show(guess) {
    const isRight = isNear(guess, answer);
    if (box) box.value = guess;
    for (const choice of findAll("[aria-pressed]", form)) choice.ariaPressed = choice.value === guess;
    for (const mistake of findAll(".mistake", form)) mistake.hidden = !isNear(guess, mistake.dataset.guess);
    verdict.textContent = guess && (isRight ? "✓ Right." : "✗ Not this time.");
    form.classList.add("answered");
    reveal.open = true;
  }

  function record(guess) {
    store.set(key, guess);
    show(guess);
    showStretches();
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    const guess = box ? box.value.trim() : event.submitter.value;
    if (!box || Number.isFinite(number(guess))) record(guess);
    else verdict.textContent = "Type a number such as 3, -0.5 or 1/4.";
  };
  find("summary", form).onclick = (event) => {
    event.preventDefault();
    record("");
  };
  if (store.get(key) !== null) show(store.get(key));
}
