// What frames the picture: the buttons that step, the tabs, the trail of open parts, the legend and warnings.

const LEGEND = { input: "input", parameter: "parameter", result: "result", folded: "folded" };

function renderTransport({ view, position, graph, timer }) {
  const end = view.steps.length + 1;
  Object.assign(byId("scrub"), { max: end, value: position, ariaValueText: `${position} of ${end}` });
  const forward = view.steps.filter((step) => step < graph.seedStep).length;
  byId("track").style.setProperty("--turn", `${(100 * (forward + 0.5)) / end}%`);
  byId("track").style.setProperty("--done", `${(100 * position) / end}%`);
  // Not `disabled`, which would drop the keyboard's focus.
  for (const id of ["first", "back"]) byId(id).ariaDisabled = position === 0;
  for (const id of ["next", "last"]) byId(id).ariaDisabled = position === end;
  byId("play").ariaLabel = timer ? "Pause" : "Play";
  byId("play")
    .querySelector("use")
    .setAttribute("href", timer ? "#icon-pause" : "#icon-play");
}

function renderTabs(player) {
  const button = (name) => {
    const onclick = () => player.openTab(name === player.tab ? "" : name);
    const title = name[0].toUpperCase() + name.slice(1);
    const disabled = name === "sliders" && player.quiz.hidesNumbers();
    const why = disabled ? "The sliders would give the answers away. They come back after the quiz." : "";
    return make("button", { name, onclick, disabled, title: why, ariaPressed: name === player.tab }, title);
  };
  refill(byId("tabs"), player.tabNames().map(button));
  document.body.dataset.tab = player.tab;
  if (byId("panel").firstChild !== player.panel?.element)
    byId("panel").replaceChildren(player.panel?.element ?? "");
}

function renderViewBar(player) {
  const { view, levels } = player;
  const trail = view.trail();
  const button = (name, text, ariaPressed, onclick) => make("button", { name, onclick, ariaPressed }, text);
  const offered = levels.length > 1 || trail.length > 1 ? levels.toSorted((a, b) => a.rank - b.rank) : [];
  const toLevel = (level) => () => player.showView(level === view.level ? trail[0] : player.viewOf(level));
  refill(
    byId("levels"),
    offered.map((level) => button(level.name, level.name, level === view.level, toLevel(level))),
  );
  const close = make("button.pill", { id: "close", onclick: () => player.close() }, "Close");
  const crumbs = trail.map((each, at) =>
    button(`depth-${at}`, each.name, each === view, () => player.showView(each)),
  );
  refill(byId("trail"), crumbs.slice(1), trail.length > 1 && close);
  document.body.classList.toggle("inside", trail.length > 1);
  refill(
    byId("turns"),
    view.loops.map((loop, at) => turnPicker(player, loop, `bar-${at}`, loop.span.title)),
  );
  byId("notes").textContent = view.notes.join(" ");
}

// ‹ 3 of 7 ›, with a menu in the middle. `onPick` gets an index.
function picker(name, label, texts, chosen, onPick) {
  const arrow = (text, by, ariaLabel) => {
    const ariaDisabled = texts[chosen + by] === undefined;
    const onclick = () => ariaDisabled || onPick(chosen + by);
    return make("button", { name: `${name}${by}`, ariaLabel, ariaDisabled, onclick }, text);
  };
  const options = texts.map((text, at) => make("option", { selected: at === chosen }, text));
  const menu = make(
    "select",
    { name, ariaLabel: label, onchange: () => onPick(menu.selectedIndex) },
    options,
  );
  const onclick = (event) => event.stopPropagation();
  return make("span.picker", { onclick }, arrow("‹", -1, "The one before"), menu, arrow("›", 1, "The next"));
}

function turnPicker(player, loop, name, title) {
  const texts = loop.turns.map(({ number }) => `turn ${number} of ${loop.turns.at(-1).number}`);
  const menu = picker(name, `The turn of ${loop.span.title}`, texts, loop.shown, (turn) =>
    player.turnTo(loop, turn),
  );
  return make("span.turn", {}, title ? make("code", {}, title) : [], menu);
}

function renderLegend(view) {
  const entry = (kind, text) =>
    make("li", {}, make(`i.swatch.${kind}`, {}, kind === "folded" ? "+" : ""), text);
  const selectors = { folded: ".opener", input: ".node.input, .node.data" };
  const isShown = (kind) => byId("sheet").querySelector(selectors[kind] ?? `.node.${kind}`);
  const hasWeights = view.links.some((link) => link.weight);
  refill(
    byId("legend"),
    make("li", {}, make("b.value", {}, "value")),
    make("li", {}, make("b.grad", {}, "gradient")),
    Object.entries(LEGEND).map(([kind, text]) => isShown(kind) && entry(kind, text)),
    byId("sheet").querySelector(".size") && entry("size", "size of gradient"),
    byId("sheet").querySelector(".heat") && entry("heat", "below 0, above 0"),
    hasWeights && [entry("positive", "weight"), entry("negative", "below 0")],
  );
}

// Where the numbers on the page are not what the Python program would give, say so.
function renderWarning({ tape, data, graph }) {
  const warnings = [];
  if (tape.fault !== null) {
    const operands = tape.operands(tape.fault).slice(0, 6).map(formatNumber).join(", ");
    const call = `${tape.functions[tape.rows[tape.fault][0]]}(${operands})`;
    const where = tape.fault < tape.backwardStart ? call : `The backward pass needs ${call}, which`;
    warnings.push(`${where} has no finite real value. Python would stop there with an error.`);
  }
  const branch = data.sliders.compared?.find((node) => tape.hasChanged(graph.values[node]));
  if (branch !== undefined) {
    warnings.push(
      `Python compared ${graph.names[branch]}, which has now changed. The page keeps to the branch that Python took; ` +
        "your program might take another.",
    );
  }
  const [wrong] = Object.keys(graph.reported).slice(-1);
  if (wrong) {
    const [theirs, ours] = [graph.reported[wrong], graph.gradient(Number(wrong))].map((row) =>
      tape.text(row),
    );
    warnings.push(
      `Boxes show the gradients that your engine holds. For ${graph.names[wrong]} that is ${theirs}, but the ` +
        `chain rule, which the steps and paths follow, gives ${ours}.`,
    );
  }
  setText(byId("warning"), warnings.join(" "));
  byId("warning").hidden = !warnings.length;
}
