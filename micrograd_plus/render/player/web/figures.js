// The numbers of one thing on the page: a node, one number of an array, or a list of nodes taken as one array.

class Figures {
  // A cell of `shows` is −1 where the list holds something that is not in the graph.
  constructor(graph, { shows, shape, at }) {
    const { tape } = graph;
    const shapeOf = (node) => (at === undefined ? tape.shape(graph.values[node]) : []);
    const nodes = shows.filter((node) => node >= 0);
    const inner = shapeOf(nodes.at(-1));
    const isRagged = graph.hasArrays && nodes.some((node) => String(shapeOf(node)) !== String(inner));
    Object.assign(this, { graph, at, isRagged, shows: isRagged ? nodes.slice(-1) : shows });
    this.nodes = isRagged ? this.shows : nodes;
    this.holdsArrays = inner.length > 0;
    this.each = this.holdsArrays ? tape.array(graph.values[nodes.at(-1)]).numbers.length : 1;
    this.shape = [...(this.shows.length > 1 ? (shape ?? [shows.length]) : []), ...inner];
    this.count = this.each * this.shows.length;
  }

  // Which node a flat position belongs to, and where in it.
  cell(index = 0) {
    const node = this.shows[Math.floor(index / this.each)];
    return node >= 0 ? { node, at: this.holdsArrays ? index % this.each : this.at } : undefined;
  }

  indexOf({ node, at = 0 }) {
    return this.shows.indexOf(node) * this.each + (this.holdsArrays ? at : 0);
  }

  // Two steps with the same progress show the same numbers.
  progress(step) {
    const { graph } = this;
    let sum = 0;
    for (const node of this.nodes) {
      sum += Number(graph.stepOf[node] <= step) + Number(graph.completed(node) <= step);
      sum += countBelow(graph.into[node], step - graph.seedStep);
    }
    return sum;
  }

  // The "value" or "grad" after a step. A number that is not known yet is NaN, and has no 1 in `known`.
  read(kind, step) {
    const { graph, each } = this;
    const [numbers, known] = [new Float64Array(this.count).fill(NaN), new Uint8Array(this.count)];
    const beyond = []; // of arrays that were cut short
    let [isKnown, isPartial] = [false, false];
    this.shows.forEach((node, index) => {
      const row = node < 0 ? undefined : graph.rowAt(kind, node, step);
      isPartial ||= kind === "grad" && node >= 0 && step < graph.completed(node);
      if (row === undefined) return;
      isKnown = true;
      if (!graph.tape.isNumber(row) && !graph.tape.array(row)) return; // a large sum that is not complete
      for (let at = 0; at < each; at++) numbers[index * each + at] = graph.tape.element(row, this.at ?? at);
      if (this.holdsArrays) beyond.push(...(graph.tape.array(row)?.beyond.values() ?? []));
      known.fill(1, index * each, (index + 1) * each);
    });
    if (kind === "grad" && this.nodes.every((node) => graph.constants.has(node))) {
      return { kind, numbers: numbers.fill(NaN), known: known.fill(0), range: extent([]), isConstant: true };
    }
    const { low, high } = extent(numbers);
    const range = extent([low, high, ...beyond]);
    return { kind, numbers, known, range, isKnown, isPartial: isKnown && isPartial };
  }

  largestGradient() {
    return this.read("grad", Infinity).range.size;
  }

  // The cell that matters most to the result.
  steepest() {
    const { numbers } = this.read("grad", Infinity);
    const { size } = extent(numbers);
    return this.cell(numbers.findIndex((number) => Math.abs(number) === size)) ?? { node: this.nodes[0] };
  }
}

const shapeText = (shape) => `(${shape.join(", ")}${shape.length === 1 ? "," : ""})`;

// One number of a reading, or the range of its values, or the size of its largest gradient.
function figureText({ kind, numbers, known, range, isKnown, isPartial, isConstant }, index) {
  if (isConstant) return index === undefined ? "none" : "·";
  const more = isPartial ? " + …" : "";
  if (index !== undefined) return known[index] ? formatNumber(numbers[index]) : "?";
  if (!isKnown) return "?";
  if (numbers.length === 1) return formatNumber(numbers[0]) + more;
  const { low, high, size } = range;
  if (low > high) return isPartial ? "…" : numbers.length ? "no value" : "empty";
  if (low === high) return `${sum(known) > 1 ? "all " : ""}${formatNumber(low)}${more}`;
  return kind === "grad"
    ? `up to ${formatNumber(size)}${more}`
    : `${formatNumber(low)} to ${formatNumber(high)}`;
}

// What pointing at one number tells.
function describeCell(graph, cell, step) {
  const figures = new Figures(graph, { shows: [cell.node], at: cell.at });
  const text = (kind) => make(`b.${kind}`, {}, figureText(figures.read(kind, step)));
  return [`${graph.nameOf(cell)} = `, text("value"), ", grad ", text("grad")];
}

// How long to draw the bar for a gradient, from 0 to 1. Each tenfold step takes the same length.
function gradientScale(sizes) {
  const { low, high } = extent(sizes.filter((size) => size > 0).map(Math.log10));
  const decades = clamp(high - low, 2, 6);
  return (size) => (size > 0 ? clamp(1 - (0.94 * (high - Math.log10(size))) / decades, 0.03, 1) : 0);
}
