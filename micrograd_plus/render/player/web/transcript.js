// The Steps panel: the narration so far, and the names of the steps to come.

const STEPS_ON_A_PAGE = 60; // a longer list would slow each step down
const LONG_CLAUSE = 72; // characters

class Transcript {
  constructor(player) {
    this.player = player;
    this.element = make("div.transcript");
  }

  render() {
    const { view, position, version, quiz } = this.player;
    const current = Math.max(0, Math.min(position, view.steps.length) - 1);
    const first = current - (current % STEPS_ON_A_PAGE);
    if (view !== this.view || first !== this.first || version !== this.version) {
      Object.assign(this, { view, first, version });
      this.build();
    }
    const known = position - Number(quiz.isAsking());
    if (!this.items.length) return;
    this.items.forEach((item, offset) => {
      item.classList.toggle("ahead", first + offset >= known);
      item.classList.toggle("current", first + offset === position - 1);
    });
    scrollWithin(byId("panel"), this.items[current - first]);
  }

  build() {
    const { player, first } = this;
    const steps = this.view.steps.slice(first, first + STEPS_ON_A_PAGE).map((index) => player.told(index));
    const goTo = (position) => () => player.moveTo(position);
    const lines = (clauses) => clauses.map((clause) => make("span", {}, sentence(clause, player.tape)));
    const children = [];
    this.items = steps.map((step, offset) => {
      const title = step.phase === "forward" ? "Forward pass" : "Backward pass";
      if (!offset || (steps[offset - 1].phase === "forward" && step.phase !== "forward")) {
        children.push(make(`h2.${step.phase}`, {}, title));
      }
      const item = make(
        `div.step.${step.phase}`,
        { onclick: goTo(first + offset + 1) },
        make("span.count", {}, String(first + offset + 1)),
        make("span.brief", {}, step.brief),
        make("span.past", {}, lines(gist(step, player.tape))),
        make("span.full", {}, lines(step.clauses)),
      );
      children.push(item);
      return item;
    });
    const later = this.view.steps.length - first - steps.length;
    const page = (text, position) => make("button.pill", { name: "page", onclick: goTo(position) }, text);
    refill(
      this.element,
      first === 0 && player.data.notation.length > 0 && make("p.note", {}, player.data.notation.join(" ")),
      first > 0 && page(`${counted(first, "earlier step")}`, first),
      children,
      later > 0 && page(`${counted(later, "later step")}`, first + steps.length + 1),
    );
  }
}

// A step that is over keeps its short clauses. Of a long one, only the two ends are left.
function gist(step, tape) {
  return step.clauses.map((clause) => {
    const text = clause.map((piece) => pieceText(piece, tape)).join("");
    if (text.length <= LONG_CLAUSE || step.phase === "seed" || step.box || clause === step.clauses[1])
      return clause;
    const subject = text
      .split(", so ")
      .at(-1)
      .split(/ \+?= /)[0];
    return typeof clause.at(-1) === "string" ? clause : [`${subject} = … = `, clause.at(-1)];
  });
}
