// A view: boxes that hold nodes, links that stand for edges, and the steps that change something in them.
// A box that `isWhole` is told in one step each way.

const INNER_OPERATIONS = 3; // of a neuron: its sum and activation are told too
const DEEPEST = 60;

class View {
  // A level of detail, or else the inside of `opener`, which is a box of the view `parent`.
  constructor(player, { level, parent, opener, turns = new Map() }) {
    const { graph } = player;
    Object.assign(this, { player, graph, level, parent, opener, turns, loops: [], groups: [], notes: [] });
    this.name = opener ? insideName(opener) : level.name;
    const given = opener
      ? opener.role === "layer" && this.neuronsIn(opener)
      : level.boxes && this.given(level);
    Object.assign(this, given || this.folded());
    this.boxes.forEach((box, index) => {
      box.id = `n${index}`;
      box.opens = box.isWhole || box.nodes.length > 1 || (box.role === "more" && box.nodes.length > 0);
      if (box.shows.some((node) => node >= 0)) box.figures = new Figures(graph, box);
    });
    this.links.forEach((link, index) => {
      link.id = `e${index}`;
      link.ports.sort(ascending);
      link.step = graph.stepsAcross(link.ports).reduce((a, b) => Math.max(a, b), -1); // the last to cross it
    });
    this.parts = new Map([...this.boxes, ...this.links].map((part) => [part.id, part]));
    this.summaries = new Map(); // step -> the box that it stands for
    const steps = given ? this.stepsThatFinishSomething() : this.stepsOfEachBox();
    this.steps = [...new Set(steps)].filter((step) => step >= 0).sort(ascending);
  }

  // As levels.py folded it.
  given(level) {
    const { graph } = this;
    const groups = level.groups.map((title) => ({ title, boxes: [] }));
    const boxes = level.boxes.map((box) => ({
      ...box,
      nodes: runningSums(box.nodes),
      group: groups[box.group],
    }));
    for (const box of boxes) box.group?.boxes.push(box);
    const links = level.links.map(({ source, target, nodes, positions, ...rest }) => ({
      ...rest,
      source: boxes[source],
      target: boxes[target],
      ports: runningSums(nodes).map((node, at) => graph.starts[node] + positions[at]),
    }));
    return { boxes, links, groups, notes: level.notes };
  }

  // The part of the Neurons level that is one layer of single neurons, with what feeds it.
  neuronsIn(layer) {
    const level = this.player.levels.find(({ name }) => name === "Neurons");
    const whole = level ? this.given(level) : { groups: [] };
    const isInside = (box) =>
      box.at === undefined && box.nodes.length > 1 && holds(layer.nodes, box.nodes.at(-1));
    const group = whole.groups.find(({ boxes }) => boxes[0].role === "neuron" && boxes.every(isInside));
    if (!group || sum(group.boxes.map((box) => box.nodes.length)) < layer.nodes.length) return undefined;
    const links = whole.links.filter(({ target }) => target.group === group);
    const sources = whole.boxes.filter((box) =>
      links.some(({ source }) => (source.group ?? source) === (box.group ?? box)),
    );
    for (const box of sources) {
      box.column = 0;
      if (box.role === "neuron") Object.assign(box, { role: "outside", nodes: box.shows, bias: undefined });
    }
    for (const box of group.boxes) box.column = 1;
    const boxes = [...sources, ...group.boxes];
    return { boxes, links, groups: [...new Set(boxes.flatMap((box) => box.group ?? []))] };
  }

  folded() {
    const { player, graph, opener } = this;
    const nodes = opener?.nodes ?? range(0, graph.root + 1);
    const operations = nodes.filter((node) => !graph.isLeaf(node));
    if (!operations.length || opener?.isSource) return listed(player, opener ?? { nodes });
    const folding = new Folding(player, this.turns);
    const boxes =
      opener || this.level.name === "Code"
        ? folding.boxes(operations, opener ? opener.span : player.program.tree)
        : operations.map((node) => folding.operation(node));
    const leaves = nodes.filter((node) => graph.isLeaf(node));
    return { ...withSources(player, boxes, leaves), loops: folding.loops };
  }

  stepsOfEachBox() {
    const { graph } = this;
    return this.boxes.flatMap((box) => {
      const seed = holds(box.nodes, graph.root) ? [graph.seedStep] : [];
      if (box.isSource) return seed;
      const across = (node) => graph.stepsAcross(graph.ports(node));
      const forward = graph.stepOf[box.nodes.at(-1)];
      if (!box.isWhole) return [forward, ...seed, ...across(box.nodes[0])];
      const oldest = box.nodes.find((node) => across(node).length); // the backward pass reaches it last
      const own = oldest === undefined ? [forward] : [forward, across(oldest).at(-1)];
      for (const step of own) this.summaries.set(step, box);
      return [...own, ...seed];
    });
  }

  stepsThatFinishSomething() {
    const { graph } = this;
    const shown = this.boxes.flatMap((box) => box.shows);
    const inNeurons = this.boxes.flatMap((box) => {
      const inner =
        box.role === "neuron" ? box.nodes.filter((node) => !graph.isLeaf(node)).slice(-INNER_OPERATIONS) : [];
      const isInner = (port) => inner.includes(graph.feeds[port]) || graph.feeds[port] === box.bias?.node;
      return inner.flatMap((node) => [
        graph.stepOf[node],
        ...graph.stepsAcross(graph.ports(node).filter(isInner)),
      ]);
    });
    const reached = shown.filter((node) => node === graph.root || graph.into[node].length);
    return [
      ...shown.map((node) => graph.stepOf[node]),
      ...reached.map((node) => graph.completed(node)),
      ...this.links.map((link) => link.step),
      ...inNeurons,
    ];
  }

  // The boxes and links at work in a step. The box that does the work comes first.
  lit(index) {
    if (!holds(this.steps, index)) return [];
    const { phase, node, position } = this.graph.step(index);
    const start = this.graph.starts[node];
    const [first, stop] =
      phase === "forward" ? [start, this.graph.starts[node + 1]] : [start + position, start + position + 1];
    const summed = this.summaries.get(index);
    const carries = ({ target, ports }) =>
      summed ? target === summed : ports[countBelow(ports, first)] < stop;
    const links = phase === "seed" ? [] : this.links.filter(carries);
    const sources = links.flatMap(({ source, isWhole }) => (isWhole && source.group?.boxes) || source);
    const holders = this.boxes.filter((box) => holds(box.nodes, node));
    return [...new Set([...holders, ...(phase === "backward" ? sources : []), ...links])];
  }

  // The box or link that shows a node, or one number of it.
  partFor({ node, at }) {
    const isIt = (other) => other && other.node === node && (other.at === at || at === undefined);
    const isBox = (box) => !box.byTurn && box.shows.includes(node) && (box.at === at || box.at === undefined);
    const boxes = this.boxes.filter(isBox).sort((a, b) => a.shows.length - b.shows.length);
    return (
      boxes[0] ??
      this.links.find((link) => isIt(link.weight)) ??
      this.boxes.find(
        (box) => isIt(box.bias) || (box.at !== undefined && at === undefined && box.shows.includes(node)),
      )
    );
  }

  inside(box, turns) {
    return new View(this.player, { level: this.level, parent: this, opener: box, turns });
  }

  atTurn(loop, turn) {
    return new View(this.player, {
      ...this,
      turns: new Map(this.turns).set(loop.span.statement.index, turn),
    });
  }

  // From the level down to this view.
  trail() {
    return [...(this.parent?.trail() ?? []), this];
  }

  // The nearest view that `isThere`, found by turning loops and opening boxes on the way to a node.
  leadingTo(node, isThere) {
    const { graph } = this;
    const reader = graph.isLeaf(node) ? graph.firstUser[node] : node;
    const holder = (view) => {
      const folded = view.boxes.filter((box) => box.opens && (!box.isSource || graph.isLeaf(node)));
      return folded.find((box) => holds(box.nodes, node)) ?? folded.find((box) => holds(box.nodes, reader));
    };
    let view = this.trail().findLast((each) => isThere(each) || holder(each)) ?? this;
    for (let depth = 0; depth < DEEPEST && !isThere(view) && holder(view); depth++) {
      const box = holder(view);
      const loop = view.loops.find(({ span }) => span === box.span);
      const turn = loop?.turns.findIndex(({ first, stop }) => first <= reader && reader < stop) ?? -1;
      view = turn >= 0 && turn !== loop.shown ? view.atTurn(loop, turn) : view.inside(box);
    }
    return view;
  }
}

// The "layer 2" of "layer 2 · tanh", which stays true after a switch.
function insideName(box) {
  return (box.at !== undefined && box.group ? box.group.title : box.title).split(" · ")[0];
}
