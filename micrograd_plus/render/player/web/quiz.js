// Quiz mode. The questions, the known mistakes and their hints come from narration/quiz.py.

class Quiz {
  constructor(player) {
    this.player = player;
    this.isOn = false;
    this.restart();
  }

  restart() {
    this.attempts = new Map(); // step -> {typed, message, missed, outcome}
  }

  get attempt() {
    return this.attempts.get(this.player.step) ?? {};
  }

  get question() {
    const { player } = this;
    const question = this.isOn && player.told(player.step)?.question;
    return question && !Number.isNaN(player.tape.numbers[question.answer]) ? question : null;
  }

  isAsking() {
    return Boolean(this.question) && !this.attempt.outcome;
  }

  check(typed) {
    const { tape, data } = this.player;
    const { relative } = data.quiz;
    const { answer, hint, mistakes } = this.question;
    const guess = parseNumber(typed);
    const matches = (number) => Math.abs(guess - number) <= relative * Math.abs(number);
    if (Number.isNaN(guess)) this.note({ typed, message: NOT_A_NUMBER });
    else if (matches(tape.numbers[answer])) this.note({ outcome: "right" });
    else {
      const mistake = mistakes.find(([row, sign]) => matches(sign * tape.numbers[row]));
      this.note({ typed, message: mistake ? mistake[2] : hint, missed: true });
    }
  }

  note(news) {
    this.attempts.set(this.player.step, { ...this.attempt, ...news });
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
    const { typed = "", message } = this.attempt;
    const field = make("input", {
      id: "answer",
      name: "answer",
      value: typed,
      autocomplete: "off",
      placeholder: "?",
    });
    const onsubmit = (event) => {
      event.preventDefault();
      this.check(field.value);
    };
    const reveal = () => this.note({ outcome: "shown", missed: true });
    return [
      make("label.maths", { htmlFor: "answer" }, sentence(this.question.prompt, this.player.tape)),
      make(
        "form.answer",
        { onsubmit },
        field,
        make("button.pill.primary", {}, "Check"),
        make("button.pill", { id: "reveal", type: "button", onclick: reveal }, "Show me"),
        message ? make("p.verdict.wrong", {}, message) : [],
      ),
    ];
  }

  verdict() {
    return this.isOn && this.attempt.outcome === "right" && make("p.verdict.right", {}, "✓ Right.");
  }

  score() {
    const settled = [...this.attempts.values()].filter((attempt) => attempt.outcome);
    if (!this.isOn || !settled.length) return [];
    const right = settled.filter((attempt) => !attempt.missed).length;
    return make("span.score", {}, `${right} of ${settled.length} right at the first try`);
  }
}
