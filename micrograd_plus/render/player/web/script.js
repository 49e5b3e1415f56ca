// Fills the gaps of the sentences that script.py wrote with the names and rows of one step.

const [OWN, CONSTANT] = [-1, -2];
const COLOURS = { value: "value", local: "slope" }; // all other numbers are gradients

class Script {
  constructor({ script, sliders }, graph) {
    Object.assign(this, script);
    this.graph = graph;
    this.activations = sliders.activations;
    this.switchOf = new Map(sliders.switches.flatMap(({ nodes, row }) => nodes.map((node) => [node, row])));
  }

  kind(node) {
    return this.kinds[this.kindOf[this.graph.stepOf[node]]];
  }

  // Which activation a switch has chosen, or undefined where there is no switch.
  choice(node) {
    return this.graph.tape.numbers[this.switchOf.get(node)];
  }

  operation(node) {
    return this.activations?.[this.choice(node)] ?? this.kind(node).operation;
  }

  equation(node) {
    const { formula } = this.kind(node).forward[this.choice(node) ?? 0];
    return `${this.graph.names[node]} = ${this.fill(formula, { node }).join("")}`;
  }

  told(index) {
    const step = this.graph.step(index);
    const { phase, node, source } = step;
    const { names } = this.graph;
    const fill = (pieces) => this.fill(pieces, step);
    if (phase === "seed")
      return { ...step, brief: `start from ${names[node]}`, clauses: [fill(this.seed)], questions: [] };
    const variants = phase === "forward" ? this.kind(node).forward : this.kind(node).backward[step.position];
    const { clauses, questions } = variants[this.choice(node) ?? 0];
    return {
      ...step,
      brief: phase === "forward" ? `compute ${names[node]}` : `from ${names[node]} back to ${names[source]}`,
      clauses: clauses.map(fill),
      questions: questions.map(({ wording, constants, hint, ...rest }) => ({
        ...rest,
        wording: wording.map(fill),
        constants: fill(constants),
        hint: fill(hint).join(""),
      })),
    };
  }

  fill(pieces, step) {
    const { graph } = this;
    const nodeIn = (slot) => (slot === OWN ? step.node : graph.feeds[graph.starts[step.node] + slot]);
    const [constant, constantRow] = this.constants[step.node] ?? [];
    return pieces.map((piece) => {
      if (typeof piece === "string") return piece;
      const { name, value, role = "value", row, tight, isBase } = piece;
      if (name !== undefined) return name === CONSTANT ? constant : graph.names[nodeIn(name)];
      const inSlot =
        value === CONSTANT ? constantRow : value === undefined ? step[role] : graph.values[nodeIn(value)];
      return { row: row ?? inSlot, colour: COLOURS[role] ?? "grad", tight, isBase };
    });
  }
}
