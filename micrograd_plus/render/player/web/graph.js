// The nodes and edges of the pass (see graph.py). A node is its index, and they come in the order they were made.
// A port is one input of one node. The steps are the operations, then the seed, then the edges.

class Graph {
  constructor(data, tape) {
    this.tape = tape;
    for (const name of ["names", "target", "seed", "zero", "hasArrays", "positions", "reported"])
      this[name] = data[name];
    for (const name of ["values", "edgeNodes", "locals", "contributions", "totals"]) {
      this[name] = runningSums(data[name]);
    }
    this.parameters = new Set(runningSums(data.parameters));
    this.constants = new Set(runningSums(data.constants));
    this.root = this.names.length - 1;
    this.starts = runningSums([0, ...data.inputCounts]); // each node's first port
    this.readPorts(data.inputs);
    this.readEdges();
  }

  readPorts(distances) {
    const each = (value) => new Int32Array(this.names.length).fill(value);
    [this.stepOf, this.firstUser, this.lastUser] = [each(-1), each(-1), each(-1)];
    this.feeds = new Int32Array(distances.length).fill(-1); // the node at each port, if it is no plain number
    this.operations = [];
    this.leaves = [];
    for (let node = 0; node <= this.root; node++) {
      if (this.isLeaf(node)) this.leaves.push(node);
      else this.stepOf[node] = this.operations.push(node) - 1;
      for (let port = this.starts[node]; port < this.starts[node + 1]; port++) {
        if (!distances[port]) continue;
        const source = (this.feeds[port] = node - distances[port]);
        if (this.firstUser[source] < 0) this.firstUser[source] = node;
        this.lastUser[source] = node;
      }
    }
    this.lastUser[this.root] = this.root + 1;
    this.seedStep = this.operations.length;
  }

  readEdges() {
    this.edgeAt = new Int32Array(this.feeds.length).fill(-1);
    this.into = this.names.map(() => []); // the edges that add to each node's gradient
    this.befores = [];
    this.sources = this.edgeNodes.map((node, edge) => {
      const port = this.starts[node] + this.positions[edge];
      const source = this.feeds[port];
      this.edgeAt[port] = edge;
      this.befores.push(this.gradient(source));
      this.into[source].push(edge);
      return source;
    });
    this.stepCount = this.seedStep + 1 + this.sources.length;
  }

  isLeaf(node) {
    return this.starts[node] === this.starts[node + 1];
  }

  ports(node) {
    return range(this.starts[node], this.starts[node + 1]);
  }

  inputs(node) {
    return [...this.feeds.subarray(this.starts[node], this.starts[node + 1])];
  }

  // The row that an input's number is in. Only an operation on the tape has rows for its plain numbers.
  operand(node, position) {
    const source = this.feeds[this.starts[node] + position];
    return source < 0 ? this.tape.sources(this.values[node])[position] : this.values[source];
  }

  stepAlong(edge) {
    return this.seedStep + 1 + edge;
  }

  stepsAcross(ports) {
    return ports.filter((port) => this.edgeAt[port] >= 0).map((port) => this.stepAlong(this.edgeAt[port]));
  }

  gradient(node) {
    return node === this.root ? this.seed : (this.totals[this.into[node].at(-1)] ?? this.zero);
  }

  // The step that completes a node's gradient. Where nothing arrives, that is known only at the end.
  completed(node) {
    const last = this.into[node].at(-1);
    return node === this.root
      ? this.seedStep
      : last === undefined
        ? this.stepCount - 1
        : this.stepAlong(last);
  }

  // The row of a node's "value" or "grad" as it stands after a step, or undefined while it is not known.
  rowAt(kind, node, step) {
    if (kind === "value") return this.stepOf[node] <= step ? this.values[node] : undefined;
    if (step >= this.completed(node)) return this.reported[node] ?? this.gradient(node); // another engine may differ
    return this.totals[this.into[node][countBelow(this.into[node], step - this.seedStep) - 1]];
  }

  // What a step is about, with the row of each of its numbers.
  step(index) {
    if (index < this.seedStep) {
      const node = this.operations[index];
      return { phase: "forward", node, value: this.values[node] };
    }
    if (index === this.seedStep) return { phase: "seed", node: this.root, total: this.seed };
    const edge = index - this.seedStep - 1;
    const node = this.edgeNodes[edge];
    return {
      phase: "backward",
      node,
      edge,
      source: this.sources[edge],
      position: this.positions[edge],
      value: this.values[node],
      upstream: this.gradient(node),
      local: this.locals[edge],
      contribution: this.contributions[edge],
      before: this.befores[edge],
      total: this.totals[edge],
    };
  }

  // `at` picks one number of an array.
  nameOf({ node, at }) {
    const place = at === undefined ? "" : `[${placeOf(at, this.tape.shape(this.values[node])).join(", ")}]`;
    return this.names[node] + place;
  }

  gradientName(name) {
    const enclosed = (text) => (/[\s*/+−-]/.test(text.replace(/\[.*\]/, "")) ? `(${text})` : text);
    return `∂${enclosed(this.target)}/∂${enclosed(name)}`;
  }
}
