// The state of the player, and everything that the user can do to it.

const PLAY_INTERVAL = { few: 1400, many: 450 }; // milliseconds a step
const MANY_STEPS = 40;
const NEED_NUMBERS = ["paths", "sliders", "matrix"]; // panels with nothing to show before the first step

class Player {
  constructor(data) {
    this.data = data;
    this.levels = data.levels;
    this.tape = new Tape(data.tape);
    this.graph = new Graph(data.graph, this.tape);
    this.script = new Script(data, this.graph);
    this.program = new Program(data.program, this.graph);
    this.result = { name: this.graph.names.at(-1), row: this.graph.values.at(-1) };
    this.version = 0; // counts the changes to the numbers
    this.position = 0; // 0 is the start, then come the view's steps, then the end
    this.moment = -1; // the step that the reader last went to, which this view may not show
    this.tab = "";
    this.quiz = new Quiz(this);
    this.stage = new Stage(this);
    this.search = new Search(this);
    this.panels = {
      code: new Code(this),
      steps: new Transcript(this),
      paths: new Paths(this),
      sliders: new Sliders(this),
      matrix: new Matrix(this),
    };
  }

  // The index of the current step in the whole pass, of which a folded view shows only some.
  get step() {
    return this.position === 0 ? -1 : (this.view.steps[this.position - 1] ?? this.graph.stepCount);
  }

  // The last step whose numbers may show. While a question is open, they hold back its answer.
  get known() {
    return this.step - Number(this.quiz.isAsking());
  }

  get slopesKnown() {
    return this.step - Number(this.quiz.question?.role === "local");
  }

  get end() {
    return this.view.steps.length + 1;
  }

  get phase() {
    return this.position === 0
      ? "start"
      : this.position === this.end
        ? "done"
        : this.graph.step(this.step).phase;
  }

  get panel() {
    return this.panels[this.tab];
  }

  told(index) {
    const box = this.view.summaries.get(index);
    return box ? summaryOf(this, box, index) : this.script.told(index);
  }

  tabNames() {
    const has = { code: this.program.statements.length, matrix: this.data.layers.length };
    return Object.keys(this.panels).filter((name) => has[name] !== 0);
  }

  viewOf(level) {
    return new View(this, { level });
  }

  // A level that shows weights, if there is one.
  networkLevel() {
    return this.levels.find((level) => level.links?.some((link) => link.weight));
  }

  // A statement is told in one step, with nothing to ask, so a quiz prefers the operations.
  levelToAsk(level = this.levels[0]) {
    return (level.name === "Code" && this.levels.find(({ name }) => name === "Operations")) || level;
  }

  viewShowing(target, from = this.view) {
    return from.leadingTo(target.node, (view) => view.partFor(target));
  }

  render() {
    const wasHiding = this.quiz.hidesNumbers();
    this.quiz.noteShown(this.known);
    if (wasHiding !== this.quiz.hidesNumbers()) renderTabs(this);
    this.stage.render();
    renderCaption(this);
    renderTransport(this);
    renderWarning(this);
    this.panel?.render();
    this.stage.aim();
    rememberInAddress(this);
  }

  goTo(position) {
    this.position = clamp(position, 0, this.end);
    this.moment = this.step;
    this.quiz.passOver(this.step);
  }

  moveTo(position) {
    this.pause();
    this.goTo(position);
    this.render();
  }

  stepBy(offset) {
    if (offset > 0 && this.quiz.isAsking()) return this.quiz.skip();
    this.moveTo(this.position + offset);
    this.quiz.takeFocus();
  }

  pause() {
    this.timer = clearInterval(this.timer);
  }

  togglePlay() {
    if (this.timer) return this.moveTo(this.position);
    if (this.quiz.isAsking()) return this.quiz.takeFocus();
    const advance = () => {
      this.goTo(this.position === this.end ? 1 : this.position + 1);
      if (this.position === this.end || this.quiz.isAsking()) this.pause();
      this.render();
      if (this.quiz.isAsking()) this.quiz.takeFocus();
    };
    this.timer = setInterval(advance, PLAY_INTERVAL[this.end > MANY_STEPS ? "many" : "few"]);
    advance();
  }

  // Stay at the same moment of the pass, or at the last one before it that the new view shows.
  showView(view, moment = this.moment) {
    const isNew = view !== this.view;
    this.pause();
    Object.assign(this, { view, moment });
    this.position = moment >= this.graph.stepCount ? this.end : countBelow(view.steps, moment + 1);
    renderTabs(this);
    renderViewBar(this); // first, since it decides how much room the picture has
    if (isNew) this.stage.show(view);
    renderLegend(view);
    this.stage.showPaths([]);
    this.render();
  }

  open(box) {
    if (!box?.opens) return;
    const byKeyboard = this.stage.focusedBox() && document.activeElement.matches(":focus-visible");
    this.showView(this.view.inside(box));
    if (byKeyboard) this.stage.focusBox(1);
  }

  close() {
    const { parent, opener } = this.view;
    if (!parent) return this.select(undefined);
    this.showView(parent);
    byId(opener.id).focus({ preventScroll: true });
    this.stage.reveal([opener]);
  }

  // Show another turn of a loop, and stay on the same statement of it.
  turnTo(loop, turn) {
    const view = this.view.atTurn(loop, turn);
    const [was, now] = [loop.shown, turn].map((at) => loop.turns[at]);
    const within = (some, { first, stop }) =>
      some.steps.filter((step) => {
        const { node, phase } = this.graph.step(step);
        return phase === this.phase && first <= node && node < stop;
      });
    const at = within(this.view, was).indexOf(this.step);
    this.showView(view, at < 0 || this.quiz.isOn ? this.moment : (within(view, now)[at] ?? this.moment));
  }

  // Before the first step there is no place to lose, and nothing for these panels to show.
  momentFor(tab) {
    return this.moment < 0 && !this.quiz.isOn && NEED_NUMBERS.includes(tab)
      ? this.graph.stepCount
      : this.moment;
  }

  openTab(name) {
    this.tab = name;
    const level = name === "matrix" && !this.view.links.some((link) => link.weight) && this.networkLevel();
    this.showView(level ? this.viewOf(level) : this.view, this.momentFor(name));
  }

  // A click on a box, one cell of it or a link, or beside them all. It never changes the step.
  choose(part, cell) {
    if (part && !part.figures && !part.weight && !(this.tab === "code" && part.rect)) return this.open(part);
    const { figures, title, weight } = part ?? {};
    const isList = figures?.shows.length > 1;
    const among = isList ? { name: title, figures } : undefined;
    const whole = figures && (isList ? figures.steepest() : { node: figures.shows[0], at: figures.at });
    const isPicked = part && this.tab === "code" && this.panel.chosen[0] === part;
    this.target = weight ?? (whole && { ...(cell ?? whole), among });
    this.panels.code.choose(part?.rect && part);
    // With the code in sight, the first click lights the line, and a second asks for the paths.
    if (!this.target || this.hasSlider(this.target) || (this.tab === "code" && !isPicked && !weight))
      return this.render();
    this.tab = "paths";
    this.showView(this.view);
  }

  hasSlider({ node }) {
    return this.tab === "sliders" && this.graph.isLeaf(node) && !this.data.sliders.reason;
  }

  // Go to where a node is, however deep, and show its paths.
  find(target) {
    this.target = target;
    if (!this.hasSlider(target)) this.tab = "paths";
    this.showView(this.viewShowing(target), this.momentFor(this.tab));
  }

  select(target) {
    this.target = target;
    this.render();
  }

  // Light a box or link, both in the picture and in the panel.
  hover(part, fromPicture = true) {
    const parts = [part, part?.source, part?.target].filter(Boolean);
    this.stage.hovered.show(elementsOf(parts));
    this.stage.sheet.classList.toggle("pointing", parts.length > 0 && !fromPicture);
    this.panel?.hover?.(parts, fromPicture);
    if (!fromPicture) this.stage.reveal(parts);
  }

  apply(edits) {
    for (const [row, number] of edits) this.tape.set(row, number);
    this.tape.update();
    this.version++;
    this.quiz.restart();
  }

  change(edits) {
    this.apply(edits);
    this.render();
  }

  setQuiz(isOn) {
    this.quiz.isOn = isOn;
    this.quiz.restart();
    byId("quiz").ariaPressed = isOn;
    document.body.classList.toggle("quizzing", isOn);
  }

  // In the middle of a pass the current step's numbers have been seen, so the quiz starts at the next.
  toggleQuiz() {
    this.setQuiz(!this.quiz.isOn);
    if (!this.quiz.isOn) return this.showView(this.view);
    if (this.tab === "sliders") this.tab = "steps";
    const level = this.view.parent ? this.view.level : this.levelToAsk(this.view.level);
    const view = level === this.view.level ? this.view : this.viewOf(level);
    const next = view.steps.find((step) => step > this.step);
    this.showView(view, next ?? view.steps[0] ?? -1);
    this.quiz.takeFocus();
  }
}
