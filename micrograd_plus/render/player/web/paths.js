// The Paths panel: why a node has its gradient. It shows only what is known at the current step.

const HOPS_AT_EACH_END = 6;

class Paths {
  constructor(player) {
    this.player = player;
    this.element = make("div.paths");
  }

  render() {
    const { view, target, version, known, slopesKnown } = this.player;
    const isNew = target?.node !== this.target?.node || version !== this.version;
    if (isNew) this.found = target && findPaths(this.player, target.node);
    if (isNew || view !== this.view) this.links = this.linksOf(this.found?.edges ?? []);
    if (isNew || target !== this.target || known !== this.known || slopesKnown !== this.slopesKnown) {
      Object.assign(this, { target, known, slopesKnown });
      const scrolled = [...this.element.querySelectorAll(".scroller")].map((each) => [
        each.scrollLeft,
        each.scrollTop,
      ]);
      refill(this.element, target ? this.answer() : this.invitation());
      this.element
        .querySelectorAll(".scroller")
        .forEach((each, at) => each.scrollTo(...(scrolled[at] ?? [0, 0])));
    }
    Object.assign(this, { view, version });
    this.light(this.links);
  }

  linksOf(edges) {
    const { graph, view } = this.player;
    const wanted = new Set(edges);
    return view.links.filter((link) => link.ports.some((port) => wanted.has(graph.edgeAt[port])));
  }

  chosen() {
    return this.target && this.player.view.partFor(this.target);
  }

  subject() {
    return [this.chosen(), ...this.links.map((link) => link.target)];
  }

  light(links) {
    const chosen = [this.chosen()].filter(Boolean);
    this.player.stage.showPaths(
      [...links.flatMap((link) => [link, link.source, link.target]), ...chosen],
      chosen,
    );
  }

  invitation() {
    const idea =
      "A gradient is a sum over paths. Along each path from the result, the local derivatives multiply.";
    return [
      make("h2", {}, "Why this gradient?"),
      make("p.note", {}, idea),
      make("p.note", {}, "Click a box in the graph, or find a name, to light its paths."),
    ];
  }

  answer() {
    const { player, target, known } = this;
    const { graph } = player;
    const own = new Figures(graph, { shows: [target.node], at: target.at });
    const reading = own.read("grad", known);
    const figure = make(reading.isKnown ? "b.grad" : "b.unknown", {}, figureText(reading));
    const headline = make(
      "p.maths.total",
      {},
      `${graph.gradientName(graph.nameOf(target))}${own.shape.length ? ":" : " ="} `,
      figure,
    );
    const { paths, count } = this.found;
    const largest = extent(paths.filter((path) => this.isDone(path)).map((path) => path.product)).size;
    const isComplete = known >= graph.completed(target.node);
    const array = this.array();
    return [
      headline,
      array && inspector(player, array, !own.shape.length && target),
      make("p.note", {}, this.summary(count)),
      ...(isComplete ? this.causes(reading) : [this.notYet()]),
      ...paths.map((path, index) => this.card(path, index, largest)),
      isComplete && this.remainder(),
    ];
  }

  // The list or array that the target is, or is a part of.
  array() {
    const { graph, program, tape } = this.player;
    const { node, among } = this.target;
    const whole = tape.isNumber(graph.values[node])
      ? program.bundleOf[node]
      : { name: graph.names[node], shows: [node] };
    return among ?? (whole && { name: whole.name, figures: new Figures(graph, whole) });
  }

  notYet() {
    const { player } = this;
    const onclick = () => player.moveTo(player.end);
    const skip = player.quiz.isOn ? [] : make("button.pill", { id: "finish", onclick }, "Go to the end");
    return make("div.row", {}, make("p.note", {}, "Its gradient is not complete at this step."), skip);
  }

  // Among arrays only Python can find a cause, and it had time for only so many.
  causes({ range }) {
    const { player } = this;
    const { node, at } = this.target;
    const { routes, causes } = player.data;
    const found = routes
      ? routes.causes[[node, at ?? ""]]
      : causesOf(player, node, this.found.edges).map(({ text }) => text);
    if (found) return found.map((text) => make("p.cause", {}, text));
    const call = make("code", {}, `why('${player.graph.nameOf(this.target)}')`);
    return range.size < causes.tiny
      ? [make("p.note", {}, "To learn why it is so small, call ", call, " in Python.")]
      : [];
  }

  summary(count) {
    const { result, graph, tape } = this.player;
    const { node } = this.target;
    if (node === graph.root) return "This is the result, and it changes exactly as fast as itself.";
    if (count === 0) return `No path carries a gradient here from ${result.name}.`;
    const many = count === 1 ? "One path leads" : `${countText(count)} paths lead`;
    const how = graph.hasArrays
      ? "Each hop applies its rule to the gradient"
      : "Local derivatives multiply along a path";
    const size = tape.isNumber(graph.values[node])
      ? ""
      : ` A path's size is the largest number that it brings to ${graph.names[node]}.`;
    return `${many} here from ${result.name}. ${how}${count > 1 ? ", and the paths add up" : ""}.${size}`;
  }

  isDone({ edges }) {
    return this.known >= this.player.graph.stepAlong(edges.at(-1) ?? -1);
  }

  card(path, index, largest) {
    const { graph, result, tape } = this.player;
    const seed = tape.text(graph.seed);
    const start = seed === "1" || graph.hasArrays ? result.name : `${result.name}: ${seed}`;
    const share = make("i", { className: path.product < 0 ? "negative" : "" });
    share.style.width = `${(100 * Math.abs(path.product)) / largest || 0}%`;
    const amount = this.isDone(path)
      ? [make("span.share", {}, share), coloured("grad", path.product)]
      : make("b.unknown", {}, "?");
    const [one, all] = [() => this.light(this.linksOf(path.edges)), () => this.light(this.links)];
    return make(
      "div.path",
      { tabIndex: 0, onpointerenter: one, onfocus: one, onpointerleave: all, onblur: all },
      make("div.amount", {}, `path ${index + 1}`, amount),
      make("div.hops", {}, make("span.stop", {}, start), this.hops(path.edges)),
    );
  }

  hops(edges) {
    const { tape, graph } = this.player;
    const slopeOf = (edge) => tape.numbers[graph.locals[edge]];
    // Edges that change nothing, such as those down a long sum, make one hop.
    let runs = [];
    for (const edge of edges) {
      const last = runs.at(-1);
      if (edges.length > HOPS_AT_EACH_END && last && slopeOf(edge) === 1 && slopeOf(last[0]) === 1)
        last.push(edge);
      else runs.push([edge]);
    }
    if (runs.length > 2 * HOPS_AT_EACH_END + 1) {
      const middle = runs.slice(HOPS_AT_EACH_END, -HOPS_AT_EACH_END).flat();
      runs = [...runs.slice(0, HOPS_AT_EACH_END), middle, ...runs.slice(-HOPS_AT_EACH_END)];
    }
    return runs.map((run) => {
      const gain = this.slopesKnown >= graph.stepAlong(run.at(-1)) ? product(run.map(slopeOf)) : undefined;
      const rule = run.length === 1 ? tape.text(graph.locals[run[0]]) : "";
      const factor =
        gain === undefined ? "× ?" : graph.hasArrays && Number.isNaN(gain) ? rule : `× ${formatNumber(gain)}`;
      const skipped = run.length > 1 ? make("small", {}, ` (${counted(run.length, "hop")})`) : [];
      const arrow = make(gain === 0 ? "span.factor.zero" : "span.factor", {}, factor, skipped);
      const name = graph.names[graph.sources[run.at(-1)]];
      return make("span.hop", {}, arrow, make("span.stop", { title: name }, name));
    });
  }

  remainder() {
    const { tape, graph } = this.player;
    const { paths, count } = this.found;
    if (count === paths.length) return null;
    const total = graph.gradient(this.target.node);
    const rest = paths.reduce((sofar, path) => sofar - path.product, tape.numbers[total]);
    const others =
      count - paths.length === 1 ? "1 other path" : `${countText(count - paths.length)} other paths`;
    return make("div.amount.remainder", {}, others, tape.isNumber(total) ? coloured("grad", rest) : []);
  }
}

function countText(count) {
  if (Number.isSafeInteger(count)) return count.toLocaleString("en");
  return count === Infinity ? "More than 1e+308" : `About ${formatNumber(count)}`;
}
