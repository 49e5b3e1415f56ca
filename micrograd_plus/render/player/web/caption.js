// The words under the picture: what the current step does, or the question about it.

const PHASES = { start: "Start", forward: "Forward", seed: "Backward", backward: "Backward", done: "Done" };
const MOST_GRADIENTS = 5;
const LONG_LINE = 84; // characters

function renderCaption(player) {
  const { phase, position, view, quiz } = player;
  const place = view.steps[position - 1] === undefined ? "" : `step ${position} of ${view.steps.length}`;
  const heading = make(
    "div.heading",
    {},
    make(`span.phase.${phase}`, {}, PHASES[phase]),
    place,
    quiz.score(),
  );
  const body = { start: opening, done: closing }[phase] ?? (quiz.isAsking() ? () => quiz.form() : telling);
  refill(byId("caption"), heading, body(player));
  const verdict = byId("caption").querySelector(".verdict.wrong");
  if (verdict) scrollWithin(byId("caption"), verdict);
}

function opening(player) {
  const { name } = player.result;
  const task = player.quiz.isOn
    ? ["Work out each number yourself."]
    : ["See how ", make("b", {}, name), " is computed, a step at a time."];
  const begin = make("button.pill.primary", { onclick: () => byId("next").click() }, "Begin →");
  return [
    make("p.words", {}, task, " ", begin),
    make("p.note", {}, "Values flow forward first. Then gradients flow back. The arrow keys step too."),
  ];
}

function telling(player) {
  const { tape, quiz } = player;
  const step = player.told(player.step);
  const [first, ...rest] = step.clauses.map((clause) => make("span.clause", {}, sentence(clause, tape), " "));
  const lines = [[first], rest].map((clauses) => make("p.maths", {}, clauses));
  const isLong = lines.some((line) => line.textContent.length > LONG_LINE);
  for (const line of lines) line.classList.toggle("long", isLong);
  const note = noteOn(player, step);
  return [...lines, note && make("p.note", {}, note), quiz.verdict()];
}

// Python's remark holds while the step's numbers are the recorded ones. After that, the page looks for itself.
function noteOn(player, step) {
  const { graph, tape, script } = player;
  if (step.box)
    return `Click + on the box to ${player.quiz.isOn ? "be asked about" : "see"} each step inside it.`;
  const operands = graph.inputs(step.node).map((source) => graph.values[source]);
  if (![...operands, step.total].some((row) => tape.hasChanged(row))) return script.notes[player.step];
  return step.edge !== undefined && bottleneck(player, step.edge)?.text;
}

// The one step that stands for all that a folded box does, forward or backward.
function summaryOf({ graph, view }, box, index) {
  const { phase, node } = graph.step(index);
  const code = box.isOwn && box.span.statement?.text.replace(/\s+/g, " ");
  const figure = (kind) => ({ colour: kind, text: figureText(box.figures.read(kind, index)) });
  const work = counted(box.nodes.length, "operation");
  const isArray = box.figures?.shape.length > 0;
  const names = [
    ...new Set(
      view.links
        .filter((link) => link.target === box)
        .map((link) => link.source.title ?? graph.names[link.source.shows[0]]),
    ),
  ];
  const inputs =
    names.length > 4 ? `${names.slice(0, 3).join(", ")} and ${names.length - 3} more` : names.join(", ");
  const onward = `goes back through ${work}${inputs && ` to ${inputs}`}`;
  let words = phase === "forward" ? [`They take ${work}.`] : [`The gradient ${onward}.`];
  const hasResult = box.figures && box.role !== "more";
  if (hasResult && phase === "forward") {
    words = [`${work} give ${isArray ? `${counted(box.figures.count, "number")}, ` : ""}`, figure("value")];
  } else if (hasResult) words = ["Its gradient, ", figure("grad"), `, ${onward}`];
  const brief = `${phase === "forward" ? "compute" : "back through"} ${box.title}`;
  return { phase, node, box, brief, clauses: [[code || box.title], words], questions: [] };
}

function closing({ graph, tape, view, result, tab }) {
  const fact = (name, row, colour) => make("span.fact", {}, sentence([`${name} = `, { row, colour }], tape));
  const shown = [...view.boxes.flatMap((box) => box.shows), ...view.links.map((link) => link.weight?.node)];
  const leaves = [...new Set([...shown, ...view.boxes.map((box) => box.bias?.node)])]
    .filter(
      (node) =>
        node >= 0 && graph.isLeaf(node) && !graph.constants.has(node) && tape.isNumber(graph.values[node]),
    )
    .sort(ascending);
  const gradients = leaves.length > MOST_GRADIENTS ? [] : leaves;
  const facts = gradients.map((leaf) =>
    fact(graph.gradientName(graph.names[leaf]), graph.rowAt("grad", leaf, Infinity), "grad"),
  );
  const inside = view.boxes.some((box) => box.opens) ? ", or its + to look inside" : "";
  return [
    make("p.maths", {}, fact(result.name, result.row, "value"), facts),
    make(
      "p.note",
      {},
      `Click a box ${tab === "code" ? "for its line, and again " : ""}to see why it has its gradient${inside}.`,
    ),
  ];
}
