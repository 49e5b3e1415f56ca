// The address after the # links to a moment: #step=7&view=1&open=3.2&tab=paths&node=w&set=w:0.5&quiz=1

const [WIDE_WINDOW, NARROW] = [1200, 640]; // pixels
const hasAddress = location.protocol !== "about:"; // a notebook's frame has none

function goToAddress(player) {
  const { levels, graph, quiz } = player;
  const asked = new URLSearchParams(location.hash.slice(1) || player.data.address);
  if (["light", "dark"].includes(asked.get("theme")))
    document.documentElement.dataset.theme = asked.get("theme");
  setFromAddress(player, asked.getAll("set"), asked.getAll("use"));
  player.setQuiz(asked.get("quiz") === "1");
  const hasCode = player.tabNames().includes("code");
  const hasRoom = innerWidth > NARROW && (innerWidth >= WIDE_WINDOW || hasCode);
  const tab = asked.get("tab") ?? (hasRoom ? (hasCode ? "code" : "steps") : "");
  player.tab = !tab || (player.tabNames().includes(tab) && !(quiz.isOn && tab === "sliders")) ? tab : "steps";
  const level = levels[parseInt(asked.get("view"))] || (tab === "matrix" && player.networkLevel());
  let view = viewAtAddress(player, level || (quiz.isOn ? player.levelToAsk() : levels[0]), asked);
  player.target = asked.has("node") ? player.search.named(asked.get("node")) : undefined;
  if (player.target && !asked.has("step")) view = player.viewShowing(player.target, view);
  // A program opens with all its numbers, which say at a glance where the gradient is large.
  const wantsEnd = NEED_NUMBERS.includes(tab) || view.level.name === "Code";
  const step = asked.get("step") ?? (wantsEnd && !quiz.isOn ? "end" : 0);
  const named = { end: Infinity, backward: countBelow(view.steps, graph.seedStep) + 1 };
  let position = Math.floor(named[step] ?? step) || 0;
  if (quiz.isOn && (position < 1 || position > view.steps.length)) position = 1;
  player.showView(view, position < 1 ? -1 : (view.steps[position - 1] ?? graph.stepCount));
  if (window === parent) quiz.takeFocus(); // a frame must not take it from the page round it
}

// `open` lists the boxes to open, one within another. `turn` is "depth:loop:turn".
function viewAtAddress(player, level, asked) {
  const turns = asked.getAll("turn").map((turn) => turn.split(":").map(Number));
  const turnsAt = (depth) =>
    new Map(
      turns
        .filter(([at, , turn]) => at === depth && turn >= 0)
        .map(([, loop, turn]) => [loop, Math.floor(turn)]),
    );
  let view = new View(player, { level, turns: turnsAt(0) });
  for (const [depth, index] of (asked.get("open")?.split(".") ?? []).entries()) {
    const box = view.boxes[parseInt(index)];
    if (!box?.opens) break;
    view = view.inside(box, turnsAt(depth + 1));
  }
  return view;
}

// Each slider and switch, by its name, with how its setting is written and read.
function settingsOf({ graph, data: { sliders } }) {
  const { switches, activations, locks, reason } = sliders;
  const leaves = reason ? [] : graph.leaves.filter((node) => !locks[node]);
  const readChoice = (text) => (activations.includes(text) ? activations.indexOf(text) : NaN);
  return {
    set: leaves.map((node) => ({ node, row: graph.values[node], write: String, read: parseNumber })),
    use: switches.map(({ nodes, row }) => ({
      node: nodes[0],
      row,
      write: (at) => activations[at],
      read: readChoice,
    })),
  };
}

function setFromAddress(player, set, use) {
  const { graph, tape } = player;
  const edits = new Map([...tape.edits.keys()].map((row) => [row, tape.recorded[row]]));
  for (const [key, given] of Object.entries({ set, use })) {
    const texts = new Map(given.map((pair) => pair.match(/^(.*):(.*)$/s)?.slice(1) ?? []));
    for (const { node, row, read } of texts.size ? settingsOf(player)[key] : []) {
      const number = read(texts.get(graph.names[node]) ?? "");
      if (!Number.isNaN(number)) edits.set(row, number);
    }
  }
  if (edits.size) player.apply(edits);
}

function addressOf(player) {
  const { view, graph, tape } = player;
  const trail = view.trail();
  const usual = player.tabNames().includes("code") ? "code" : "steps";
  const parts = {
    step: player.position === player.end ? "end" : String(player.position),
    view: player.levels.indexOf(view.level) || ((player.tab === "matrix" || player.quiz.isOn) && "0"),
    open: trail
      .slice(1)
      .map(({ parent, opener }) => parent.boxes.indexOf(opener))
      .join("."),
    tab: player.tab !== usual && player.tab,
    node: player.target && graph.nameOf(player.target),
    quiz: Number(player.quiz.isOn),
    theme: document.documentElement.dataset.theme,
  };
  const address = new URLSearchParams(Object.entries(parts).filter(([, value]) => value));
  trail.forEach(({ turns }, depth) =>
    turns.forEach((turn, loop) => address.append("turn", `${depth}:${loop}:${turn}`)),
  );
  for (const [key, settings] of tape.edits.size ? Object.entries(settingsOf(player)) : []) {
    for (const { node, row, write } of settings) {
      if (tape.edits.has(row)) address.append(key, `${graph.names[node]}:${write(tape.numbers[row])}`);
    }
  }
  return new URL(`#${address}`, location).href;
}

// Browsers limit how often a page may rewrite its address, so wait for a pause.
function rememberInAddress(player) {
  clearTimeout(player.addressTimer);
  if (hasAddress)
    player.addressTimer = setTimeout(() => history.replaceState(null, "", addressOf(player)), 200);
}

async function copyAddress(player) {
  const address = addressOf(player);
  try {
    await navigator.clipboard.writeText(address);
    byId("link").animate({ opacity: [1, 1, 0] }, { duration: 1500, pseudoElement: "::after" });
  } catch {
    prompt("The link to this step:", address);
  }
}
