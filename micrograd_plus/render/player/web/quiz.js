// Quiz mode. The questions, the known mistakes and their hints come from narration/quiz.py.
// A number that the page has shown is never asked for. A question that was passed over counts as missed.

class Quiz {
  constructor(player) {
    this.player = player;
    this.isOn = false;
    this.restart();
  }

  restart() {
    this.attempts = new Map(); // "step role" -> {step, typed, message, missed, outcome}
    this.seen = -1; // the last step whose numbers have been on the page
  }

  hidesNumbers() {
    return this.isOn && this.seen < this.player.graph.stepCount - 1;
  }

  questionsOn(step) {
    const told =
      this.isOn && holds(this.player.view.steps, step) ? this.player.told(step) : { questions: [] };
    return told.questions.filter(({ role }) => !Number.isNaN(this.player.tape.numbers[told[role]]));
  }

  attemptAt({ role }, step = this.player.step) {
    const key = `${step} ${role}`;
    return this.attempts.get(key) ?? this.attempts.set(key, { step }).get(key);
  }

  get question() {
    const { step } = this.player;
    return step > this.seen
      ? this.questionsOn(step).find((question) => !this.attemptAt(question).outcome)
      : undefined;
  }

  isAsking() {
    return Boolean(this.question);
  }

  // Before the reader moves on to a step: the questions on the way there are lost.
  passOver(destination) {
    const passed = this.isOn
      ? this.player.view.steps.filter((step) => this.seen < step && step < destination)
      : [];
    for (const step of passed) for (const question of this.questionsOn(step)) this.attemptAt(question, step);
  }

  noteShown(step) {
    this.seen = Math.max(this.seen, step);
  }

  // What a calculator makes of the numbers as they are shown, by each way of working.
  worked({ role, constants }, digits) {
    const { graph, tape, step } = this.player;
    const told = graph.step(step);
    const shown = (row) => parseNumber(tape.text(row, digits));
    if (role === "total") return [shown(told.before) + shown(told.upstream) * shown(told.local)];
    const inputs = graph.inputs(told.node).filter((source) => source >= 0);
    const rows = [
      ...inputs.map((source) => graph.values[source]),
      ...constants.flatMap((piece) => piece.row ?? []),
    ];
    const given = (some) => new Map(some.map((row) => [row, shown(row)]));
    const ways = role === "value" ? [rows] : [[...rows, told.value], rows];
    return ways.map((some) => tape.workOut(told[role], given(some)));
  }

  // The fewest with which working from the screen gives the answer.
  digits(question) {
    const { digits, rounding } = this.player.data.quiz;
    const answer = this.numberOf(question.role);
    const suffice = (count) => this.worked(question, count).every((found) => isNear(found, answer, rounding));
    return question.digits ?? range(...digits).find(suffice) ?? digits[1];
  }

  numberOf(role) {
    const { graph, tape, step } = this.player;
    return tape.numbers[graph.step(step)[role]];
  }

  check(typed) {
    const { question } = this;
    const { threeDigits, nearEnough, mistakes } = this.player.data.quiz;
    const guess = parseNumber(typed);
    if (Number.isNaN(guess)) return this.note({ typed, message: NOT_A_NUMBER });
    const answer = this.numberOf(question.role);
    const matches = (number) => isNear(guess, number, threeDigits);
    const slip = mistakes[question.role].find(([role, sign]) => matches(sign * this.numberOf(role)));
    const isExact = [answer, ...this.worked(question, this.digits(question))].some(matches);
    if (isExact || (!slip && isNear(guess, answer, nearEnough))) this.note({ outcome: "right" });
    else this.note({ typed, message: slip?.[2] ?? question.hint, missed: true });
  }

  skip() {
    this.note({ outcome: "shown", missed: true });
  }

  note(news) {
    this.latest = Object.assign(this.attemptAt(this.question), news);
    this.player.render();
    this.takeFocus();
  }

  takeFocus() {
    if (!this.isOn) return;
    const field = byId("answer");
    (field ?? byId("next")).focus({ preventScroll: true });
    field?.select();
  }

  form() {
    const { question } = this;
    const { typed = "", message } = this.attemptAt(question);
    const field = make("input", {
      id: "answer",
      name: "answer",
      value: typed,
      autocomplete: "off",
      placeholder: "?",
    });
    field.oninput = () => (this.attemptAt(question).typed = field.value);
    const onsubmit = (event) => {
      event.preventDefault();
      this.check(field.value);
    };
    const digits = this.digits(question);
    const needsMore = digits > this.player.data.quiz.digits[0] && question.constants.length > 0;
    const clauses = [...(needsMore ? [question.constants] : []), ...question.wording];
    const prompt = clauses.flatMap((clause, at) => [
      at ? " " : "",
      ...sentence(clause, this.player.tape, digits),
    ]);
    return [
      make("label.maths", { htmlFor: "answer" }, prompt),
      make(
        "form.answer",
        { onsubmit },
        field,
        make("button.pill.primary", {}, "Check"),
        make("button.pill", { id: "reveal", type: "button", onclick: () => this.skip() }, "Show me"),
        message ? make("p.verdict.wrong", {}, message) : this.verdict() || [],
      ),
    ];
  }

  verdict() {
    const isRight = this.isOn && this.latest?.step === this.player.step && this.latest.outcome === "right";
    return isRight && make("p.verdict.right", {}, this.isAsking() ? "✓ Right. Now use it." : "✓ Right.");
  }

  score() {
    const settled = [...this.attempts.values()].filter(({ outcome, step }) => outcome || step <= this.seen);
    if (!this.isOn || !settled.length) return [];
    const right = settled.filter(({ outcome, missed }) => outcome === "right" && !missed).length;
    const skipped = settled.filter(({ outcome }) => outcome !== "right").length;
    return make(
      "span.score",
      {},
      `${right} of ${settled.length} right first time${skipped ? `, ${skipped} skipped` : ""}`,
    );
  }
}
