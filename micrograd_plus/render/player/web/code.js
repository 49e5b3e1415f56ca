// The Code panel: the statements that made the graph, each with its value and gradient.

class Code {
  constructor(player) {
    this.player = player;
    this.element = make("div.code");
    this.hovered = new Highlight("hovered");
  }

  render() {
    const { view, step, known, version, graph, program } = this.player;
    if (view !== this.view) this.build();
    // The statements that are running: from the outermost call in to the box at work.
    const node = holds(view.steps, step) ? graph.step(step).node : undefined;
    const spans =
      node === undefined ? [] : program.spansRound(view.summaries.get(step)?.nodes[0] ?? node, node);
    const own = view.summaries.get(step)?.span;
    const running = spans.slice(0, spans.indexOf(own) + 1 || undefined).filter((span) => span.statement);
    for (const line of this.lines) {
      const run = running.findLast((span) => span.statement === line.statement);
      line.element.classList.toggle("running", Boolean(run) && run === running.at(-1));
      line.element.classList.toggle("calling", Boolean(run) && run !== running.at(-1));
      line.element.classList.toggle("chosen", line.statement === this.statement);
      this.annotate(line, run ?? line.run, known, version);
    }
    this.element.dataset.phase = this.player.phase;
    this.player.stage.showPaths([], this.chosen);
    const inSight = this.element.querySelector(step !== this.step ? ".running" : ".chosen");
    if (inSight) scrollWithin(byId("panel"), inSight);
    this.step = step;
  }

  subject() {
    return this.chosen;
  }

  build() {
    const { view, program } = this.player;
    Object.assign(this, { view, chosen: [], statement: undefined });
    const inOrder = program.statements.toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
    this.lines = inOrder.map((statement) => this.line(statement));
    this.scale =
      this.player.stage.scale || gradientScale(view.boxes.map((box) => box.figures?.largestGradient()));
    // The functions that made this view come first, since they are what the picture is about.
    const functions = [
      ...Map.groupBy(this.lines, ({ statement }) => `${statement.file}\n${statement.function}`).values(),
    ];
    const own = new Set(view.boxes.filter((box) => !box.isSource).map((box) => program.statementOf(box)));
    const isHere = (lines) => lines.some((line) => own.has(line.statement));
    const section = (lines) => {
      const { file, function: name } = lines[0].statement;
      const heading = make(
        "h2",
        {},
        name && name !== "<module>" ? [`${name}()`, make("small", {}, file)] : file,
      );
      return make(
        isHere(lines) ? "section.here" : "section",
        {},
        heading,
        lines.map((line) => line.element),
      );
    };
    refill(this.element, functions.sort((a, b) => isHere(b) - isHere(a)).map(section));
    byId("panel").scrollTop = 0;
  }

  // A statement may have run many times. Its line shows the run that is a box here, or else one inside a box.
  line(statement) {
    const { view } = this.player;
    const overlaps = (run) => (box) => box.nodes[countBelow(box.nodes, run.first)] < run.stop;
    const shown = view.boxes.filter((box) => box.role !== "more");
    const within = (run) => shown.filter((box) => isMadeBy(run, box));
    const inView = statement.runs.filter((run) =>
      shown.some((box) => (!box.isSource || box.role !== "outside") && overlaps(run)(box)),
    );
    const run = inView.find((each) => within(each).length) ?? inView[0];
    const boxes = run?.kind === "statement" ? within(run) : [];
    const loop = view.loops.find(({ span }) => span.statement === statement);
    const line = { statement, run, boxes, numbers: make("span.numbers") };
    const text = make("code", {}, statement.text);
    text.style.paddingLeft = `${2 * statement.depth}ch`;
    const light = (some) => () => this.player.stage.hovered.show(elementsOf(some));
    line.element = make(
      "div.line",
      {
        tabIndex: 0,
        role: "button",
        "data-line": statement.line,
        onclick: () => this.pick(line),
        onpointerenter: light(boxes),
        onpointerleave: light([]),
      },
      make("span.count", {}, String(statement.line)),
      text,
      loop ? turnPicker(this.player, loop, `line-${statement.index}`) : line.numbers,
    );
    line.element.onkeydown = (event) =>
      event.key === "Enter" && event.target === line.element && this.pick(line);
    return line;
  }

  figuresOf(run) {
    if (run?.kind !== "statement") return undefined;
    const { graph } = this.player;
    // What it assigned, or else all that it made for later use, as `model = MLP()` makes weights.
    const isKept = (node) => node === run.stop - 1 || graph.lastUser[node] >= run.stop;
    const result = () =>
      run.result?.shows.some((node) => node >= 0)
        ? run.result
        : { shows: range(run.first, run.stop).filter(isKept) };
    if (!("figures" in run)) {
      const figures = new Figures(graph, result());
      run.figures = figures.isRagged && !run.result ? undefined : figures;
    }
    return run.figures;
  }

  annotate(line, run, step, version) {
    const figures = this.figuresOf(run);
    const state = [run?.first, figures?.progress(step), version].join();
    if (state === line.state) return;
    line.state = state;
    if (!figures) return refill(line.numbers);
    const [value, grad] = KINDS.map((kind) => figures.read(kind, step));
    const bar = make("i");
    bar.style.width = `${100 * this.scale(grad.range.size)}%`;
    const figure = (reading) =>
      make(reading.isKnown ? `b.${reading.kind}` : "b.unknown", {}, labelled(reading));
    const about = [run.shown, figures.shape.length && shapeText(figures.shape)].filter(Boolean);
    const shape = about.length ? make("small", {}, `${about.join(" ")} `) : [];
    refill(line.numbers, make("span", {}, shape, figure(value)), figure(grad), make("span.share", {}, bar));
  }

  // Light a line's boxes, in this view or in the one that has them.
  pick(line) {
    const { player } = this;
    const { run = line.statement.runs[0] } = line;
    const round = player.program.spansRound(run.first, run.stop - 1);
    const isCaller = (box) => box.isOwn && box.opens && round.slice(0, round.indexOf(run)).includes(box.span);
    const made = (box) =>
      isMadeBy(run, box) && !isCaller(box) && (box.role !== "more" || run.kind === "loop");
    const isThere = (view) =>
      view.boxes.some((box) => made(box) && box.role !== "outside") &&
      !view.trail().some(({ opener }) => opener && made(opener));
    const view = player.view.leadingTo(run.stop - 1, isThere);
    if (view !== player.view) player.showView(view);
    const overlapping = view.boxes.filter((box) => holds(box.nodes, run.stop - 1));
    this.chosen = view.boxes.some(made) ? view.boxes.filter(made) : overlapping;
    this.statement = line.statement;
    player.render();
  }

  // A click on a box lights its line.
  choose(box) {
    this.chosen = box ? [box] : [];
    this.statement = this.player.program.statementOf(box);
  }

  hover([part]) {
    const statement = this.player.program.statementOf(part);
    this.hovered.show(this.lines.filter((line) => line.statement === statement).map((line) => line.element));
  }
}

const isMadeBy = ({ first, stop }, { nodes }) => first <= nodes[0] && nodes.at(-1) < stop;
