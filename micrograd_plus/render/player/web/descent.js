// One step of gradient descent, and how the result has moved over the steps so far.

class Descent {
  constructor(player, learners, onReset) {
    this.onReset = onReset;
    this.player = player;
    this.learners = learners;
    this.history = [];
    this.rate = make("input.number", { id: "rate", value: "0.1" });
    this.rate.oninput = () => this.rate.setCustomValidity("");
    this.button = make("button.pill.primary", { id: "descend", onclick: () => this.step() }, "Descent step");
    this.reset = make("button.pill", { id: "reset", onclick: () => this.restore() }, "Reset");
    this.outcome = make("p.outcome");
    const rate = make("label", { title: "The learning rate" }, "rate", this.rate);
    this.element = make(
      "section.descent",
      {},
      make("div.row", {}, this.button, rate, this.reset),
      this.outcome,
    );
  }

  step() {
    const { tape, result } = this.player;
    this.hasAsked = !this.learners.size;
    if (this.hasAsked) return this.render();
    const rate = parseNumber(this.rate.value);
    this.rate.setCustomValidity(Number.isNaN(rate) ? NOT_A_NUMBER : "");
    if (!this.rate.reportValidity()) return;
    this.history.push(tape.numbers[result.row]);
    const moved = ({ row, gradient }) => [row, tape.numbers[row] - rate * tape.numbers[gradient]];
    this.player.change([...this.learners].map(moved));
  }

  restore() {
    const { tape } = this.player;
    this.forget();
    this.onReset();
    this.player.change([...tape.edits.keys()].map((row) => [row, tape.recorded[row]]));
    this.button.focus({ preventScroll: true }); // Reset has just been disabled
  }

  forget() {
    this.history = [];
  }

  render() {
    const { tape, result } = this.player;
    const now = tape.numbers[result.row];
    const before = this.history.at(-1);
    this.button.disabled = tape.fault !== null;
    this.reset.disabled = !tape.edits.size;
    if (!this.learners.size) {
      const ask = "Tick the numbers that should learn: weights and biases, but not inputs or labels.";
      return refill(this.outcome, make(this.hasAsked ? "span.cause" : "span.note", { role: "alert" }, ask));
    }
    if (before === undefined) {
      const idea = "Moves each number that learns by −rate × its gradient.";
      return refill(this.outcome, make("span.note", {}, idea));
    }
    const verb = now < before ? "fell" : now > before ? "rose" : now === before ? "stayed" : "was lost";
    const words = `Step ${this.history.length}: ${result.name} ${verb}, `;
    const change = make("span", {}, words, coloured("value", before), " → ", coloured("value", now));
    refill(this.outcome, change, sparkline([...this.history, now].filter(Number.isFinite)));
  }
}

function sparkline(numbers) {
  const [bottom, top] = [Math.min(...numbers), Math.max(...numbers)];
  const point = (number, i) =>
    `${2 + (76 * i) / (numbers.length - 1 || 1)},${20 - 18 * ((number - bottom) / (top - bottom) || 0)}`;
  return makeSvg(
    "svg",
    { viewBox: "0 0 80 22" },
    makeSvg("polyline", { points: numbers.map(point).join(" ") }),
  );
}
