// Unpacks the run, and moves all its views from moment to moment.

const FRAME_MILLISECONDS = 140;

// Undoes `_plain` in page.py. An array of several axes becomes nested lists.
function withArrays(data) {
  if (Array.isArray(data)) return data.map(withArrays);
  if (typeof data !== "object" || data === null) return data;
  if (!(data.shape && typeof data.data === "string")) {
    return Object.fromEntries(Object.entries(data).map(([key, each]) => [key, withArrays(each)]));
  }
  const nested = (flat, [count, ...rest]) => {
    const size = product(rest);
    return rest.length
      ? range(0, count).map((at) => nested(flat.subarray(at * size, (at + 1) * size), rest))
      : flat;
  };
  return nested(
    data.whole ? new Int8Array(bytesOf(data.data).buffer) : unpackArray(data).numbers,
    data.shape,
  );
}

const stepName = (step) => `step ${step.toLocaleString("en")}`;
const nearestOf = (items, distance) =>
  items.reduce((best, item) => (distance(item) < distance(best) ? item : best));

class Run {
  constructor(data) {
    this.data = data;
    this.end = data.steps.length - 1;
    this.at = this.end;
    this.timer = null;
  }

  draw() {
    this.views = [lossView, behaviourView, networkView, layersView].map((view) => view(this));
    this.moveTo(this.at);
  }

  moveTo(at) {
    const { steps, stepsAnEpoch, passes } = this.data;
    this.at = clamp(at, 0, this.end);
    const step = steps[this.at];
    const epoch = Math.floor((step - (this.at === this.end && step > 0)) / stepsAnEpoch) + 1;
    const words = stepsAnEpoch > 1 ? `, epoch ${epoch.toLocaleString("en")}` : "";
    refill(byId("now"), make("b", {}, stepName(step)), words);
    Object.assign(byId("scrub"), { max: this.end, value: this.at, ariaValueText: stepName(step) });
    byId("open").hidden = !passes.length;
    if (passes.length) {
      const pass = nearestOf(passes, (each) => Math.abs(this.momentOf(each.step) - this.at));
      refill(byId("open"), "◆ Backward pass", make("span", {}, ` of ${stepName(pass.step)}`));
      byId("open").onclick = () => this.open(pass);
    }
    for (const show of this.views) show(this.at);
  }

  momentOf(step) {
    return nearestOf(range(0, this.end + 1), (at) => Math.abs(this.data.steps[at] - step));
  }

  moveToStep(step) {
    this.play(false);
    this.moveTo(this.momentOf(step));
  }

  play(isWanted = !this.timer) {
    clearInterval(this.timer);
    if (isWanted && this.at === this.end) this.moveTo(0);
    const advance = () => (this.at < this.end ? this.moveTo(this.at + 1) : this.play(false));
    this.timer = isWanted ? setInterval(advance, FRAME_MILLISECONDS) : null;
    byId("play").ariaLabel = isWanted ? "Pause" : "Play";
    byId("play")
      .querySelector("use")
      .setAttribute("href", isWanted ? "#icon-pause" : "#icon-play");
  }

  open({ step, note, page }) {
    this.moveToStep(step);
    const title = `The pass of ${stepName(step)}`;
    const frame = make("iframe", { title, srcdoc: page, allowFullscreen: true });
    frame.onload = () => {
      const { theme } = document.documentElement.dataset;
      if (theme && frame.contentDocument) frame.contentDocument.documentElement.dataset.theme = theme;
      frame.focus();
    };
    refill(byId("pass-title"), title, " ", make("small", {}, note));
    byId("pass").lastElementChild.replaceChildren(frame);
    byId("pass").showModal();
  }
}

function showFindings(run) {
  const { findings, notes, hasLearnedLittle } = run.data;
  const card = ({ kind, title, evidence, cure, step }) =>
    make(
      "article.finding",
      { "data-kind": kind },
      make(
        "div.row",
        {},
        make("h2", {}, title),
        make("button.pill", { onclick: () => run.moveToStep(step) }, `Show ${stepName(step)}`),
      ),
      make("p", {}, evidence),
      make("p", {}, make("b", {}, "What to try: "), cure),
    );
  const advice = hasLearnedLittle
    ? "But the model does little better than giving one answer to everything: it may need more steps or neurons, a hidden layer with an activation, or inputs that say more."
    : "Press play to watch it.";
  const quiet = findings.length ? [] : [`None of the usual faults was found in this run. ${advice}`];
  refill(
    byId("findings"),
    findings.map(card),
    [...quiet, ...notes].map((text) => make("p.note", {}, text)),
  );
}

function showMarks(run) {
  const mark = (pass) => {
    const title = `Open the backward pass of ${stepName(pass.step)}`;
    const style = `left: ${(100 * run.momentOf(pass.step)) / (run.end || 1)}%`;
    return make("button", { title, ariaLabel: title, style, onclick: () => run.open(pass) }, "◆");
  };
  refill(byId("marks"), run.data.passes.map(mark));
}

function wire(run) {
  const seek = (at) => {
    run.play(false);
    run.moveTo(at);
  };
  byId("play").onclick = () => run.play();
  byId("scrub").oninput = (event) => seek(event.target.valueAsNumber);
  byId("theme").onclick = () => {
    flipTheme();
    run.draw();
  };
  matchMedia("(prefers-color-scheme: dark)").onchange = () => run.draw();
  byId("pass").onclose = () => byId("pass").lastElementChild.replaceChildren();
  addEventListener("scroll", (event) => showTip(event));
  addEventListener("keydown", (event) => {
    const action = {
      ArrowLeft: () => seek(run.at - 1),
      ArrowRight: () => seek(run.at + 1),
      " ": () => run.play(),
    }[event.key];
    const isTaken = byId("pass").open || (event.key === " " && event.target.matches("button"));
    if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  let width = document.body.clientWidth;
  new ResizeObserver(() => {
    if (width !== document.body.clientWidth) requestAnimationFrame(() => run.draw());
    width = document.body.clientWidth;
  }).observe(document.body);
}

const run = (window.run = new Run(withArrays(await unpack(byId("data").textContent))));
showFindings(run);
showMarks(run);
run.draw();
wire(run);
