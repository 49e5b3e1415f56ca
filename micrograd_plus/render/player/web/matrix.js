// The Matrix panel: each layer as W x + b = z. A cell and its link in the graph light each other.

const [FIRST_FEW, LAST_FEW, MOST_IN_A_ROW] = [5, 2, 8];

class Matrix {
  constructor(player) {
    this.player = player;
    this.element = make("div.matrices");
    this.kind = "value";
    this.hovered = new Highlight("hovered");
  }

  render() {
    const { view, version, known } = this.player;
    if (view === this.view && version === this.version && known === this.known) return;
    if (view !== this.view) this.picked = new Map(); // layer -> which of its uses
    Object.assign(this, { view, version, known });
    this.build();
  }

  subject() {
    return this.view.links
      .filter((link) => link.weight)
      .slice(0, 1)
      .flatMap((link) => [link.target, link.source]);
  }

  build() {
    this.cells = []; // [a box or link, its cell]
    const choice = (text, kind) => {
      const onclick = () => {
        this.kind = kind;
        this.build();
      };
      return make("button", { name: text, onclick, ariaPressed: kind === this.kind }, text);
    };
    refill(
      this.element,
      make("div.segments", {}, choice("Values", "value"), choice("Gradients", "grad")),
      this.player.data.layers.map((calls, at) => this.layer(calls, at)),
      make("p.note", {}, "A row of W holds one neuron's weights. A cell and its link light each other."),
    );
  }

  // A layer is used once for each call, and for each example of a batch.
  layer(calls, number) {
    const { graph, tape, view } = this.player;
    let count = 0;
    const uses = calls.flatMap((call) => {
      const examples = product(tape.shape(graph.values[call.sums[0]]).slice(0, -1));
      const all = range(0, examples).map((example) => ({ ...call, example }));
      count += examples;
      return all.slice(0, Math.max(1, countWhile(all, (use) => this.isHeld(use))));
    });
    const isDrawn = ({ sums, example }) =>
      !example && view.links.some((link) => link.weight && holds(link.target.nodes, sums[0]));
    const picked = this.picked.get(calls) ?? Math.max(0, uses.findIndex(isDrawn));
    const pick = (use) => {
      this.picked.set(calls, use);
      this.build();
    };
    const texts = uses.map((_, at) => `use ${at + 1} of ${count}`);
    const menu =
      uses.length > 1 ? picker(`use-${number}`, `The use of layer ${number + 1}`, texts, picked, pick) : [];
    const heading = make("div.row", {}, make("h2", {}, `layer ${number + 1}`), menu);
    return make("section", {}, heading, this.equation(this.numbersOf(uses[picked]), isDrawn(uses[picked])));
  }

  // Of a large batch, the page has only the first examples.
  isHeld(use) {
    const { graph, tape } = this.player;
    const { height, width, x, z } = this.numbersOf(use);
    return [x(width - 1), z(height - 1)].every(({ node, row = graph.values[node], at }) => {
      const array = tape.array(row);
      return !array || at < array.numbers.length;
    });
  }

  // Where the numbers of one use are: each is a node, one number of a node, or the row of a plain number.
  numbersOf({ sums, given, example }) {
    const { graph, tape } = this.player;
    const [first] = sums;
    const input = (node, position, at) => {
      const source = graph.feeds[graph.starts[node] + position];
      return source < 0
        ? { row: position || given === undefined ? graph.operand(node, position) : given, at }
        : { node: source, at };
    };
    const count = graph.ports(first).length;
    if (tape.isNumber(graph.values[first])) {
      const width = count >> 1;
      const bias = count % 2 && ((i) => input(sums[i], 2 * width));
      return {
        height: sums.length,
        width,
        w: (i, j) => input(sums[i], j),
        x: (j) => input(first, width + j),
        bias,
        z: (i) => ({ node: sums[i] }),
      };
    }
    const [height, width] = tape.shape(graph.values[graph.inputs(first)[1]]);
    const bias = graph.inputs(first)[2] >= 0 && ((i) => input(first, 2, i));
    const held = given === undefined ? width : tape.shape(given).at(-1); // of plain data, only the ends
    const z = (i) => ({ node: first, at: example * height + i });
    return {
      height,
      width,
      w: (i, j) => input(first, 1, i * width + j),
      x: (j) => input(first, 0, example * held + (j < width - LAST_FEW ? j : j - width + held)),
      bias,
      z,
    };
  }

  equation({ height, width, w, x, bias, z }, isDrawn) {
    const [rows, columns] = [height, width].map(endsOf);
    const links = new Map(
      this.view.links
        .filter((link) => link.weight)
        .map((link) => [String([link.weight.node, link.weight.at]), link]),
    );
    const link = (i, j) =>
      i === null || j === null ? undefined : links.get(String([w(i, j).node, w(i, j).at]));
    const neuron = (i) =>
      this.view.boxes.find(
        (box) => box.role === "neuron" && box.at === z(i).at && holds(box.nodes, z(i).node),
      );
    const input = (j) => isDrawn && rows.map((i) => link(i, j)).find(Boolean)?.source;
    const column = (places, numberAt, partAt) =>
      places.map((at) => [at !== null && [numberAt(at), partAt(at)]]);
    const weights = rows.map((i) => columns.map((j) => i !== null && j !== null && [w(i, j), link(i, j)]));
    const between = (text) => (this.kind === "grad" ? [] : make("span.sign", {}, text));
    return make(
      "div.product",
      {},
      this.matrix("W", weights, "parameter"),
      between("·"),
      this.matrix("x", column(columns, x, input)),
      bias ? [between("+"), this.matrix("b", column(rows, bias, neuron), "parameter")].flat() : [],
      make("div.product-end", {}, between("="), this.matrix("z", column(rows, z, neuron))),
    );
  }

  matrix(letter, rows, colour = "value") {
    const entries = rows
      .flat()
      .map((entry) => entry && { number: this.read(entry[0]), ref: entry[0], part: entry[1] });
    const largest = extent(entries.map((entry) => entry.number)).size;
    const grid = make(
      "div.grid",
      {},
      entries.map((entry) => (entry ? this.cell(entry, largest) : make("span.gap", {}, "⋯"))),
    );
    grid.style.gridTemplateColumns = `repeat(${rows[0].length}, auto)`;
    const [kind, name] =
      this.kind === "grad" ? ["grad", this.player.graph.gradientName(letter)] : [colour, letter];
    return make(`figure.${kind}`, {}, grid, make("figcaption", {}, name));
  }

  // A number, or else what stands in its place. A gradient shows once it is complete.
  read({ node, row, at }) {
    const { graph, tape } = this.player;
    if (node === undefined) return this.kind === "grad" ? "·" : tape.element(row, at); // a plain number
    const isKnown = this.known >= (this.kind === "grad" ? graph.completed(node) : graph.stepOf[node]);
    return isKnown ? tape.element(graph.rowAt(this.kind, node, this.known), at) : "?";
  }

  cell({ number, ref, part }, largest) {
    const { player } = this;
    const [enter, leave] = [() => player.hover(part || undefined, false), () => player.hover()];
    const events = { onpointerenter: enter, onfocus: enter, onpointerleave: leave, onblur: leave };
    const title = ref.node === undefined ? "" : player.graph.nameOf(ref);
    const cell = make(
      "span.cell",
      { tabIndex: 0, title, ...events },
      typeof number === "string" ? number : formatNumber(number),
    );
    cell.style.setProperty("--size", Math.abs(number) / largest || 0);
    if (part) this.cells.push([part, cell]);
    return cell;
  }

  // `parts` is a box, or a link and then its two ends, which matter only in the link's own layer.
  hover(parts, reveal) {
    const section = this.cells.find(([part]) => part === parts[0])?.[1].closest("section");
    const isLit = ([part, cell]) => part === parts[0] || (parts.includes(part) && section?.contains(cell));
    this.hovered.show(this.cells.filter(isLit).map(([, cell]) => cell));
    if (section && reveal) scrollWithin(byId("panel"), section);
  }
}

// Which places of a row to show. Null stands for those left out.
function endsOf(count) {
  return count <= MOST_IN_A_ROW
    ? range(0, count)
    : [...range(0, FIRST_FEW), null, ...range(count - LAST_FEW, count)];
}
