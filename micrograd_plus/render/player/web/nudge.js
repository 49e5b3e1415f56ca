// The result as a curve against one leaf, with the gradient as its tangent; and a nudge along both.

const PLOT = { width: 340, height: 124, pad: 10, headroom: 24 };
const ROWS_FOR_A_CURVE = 600_000; // a large graph gets fewer points
const NUDGES = [1, 0.1, 0.01, 0.001];

class Nudge {
  constructor(player) {
    this.player = player;
    this.size = 0.1;
    this.element = make("section.card.nudge");
  }

  render(leaf, [low, high]) {
    const { tape, result } = this.player;
    const [x, y, slope] = [leaf.row, result.row, leaf.gradient].map((row) => tape.numbers[row]);
    const predicted = slope * this.size;
    const real = tape.whatIf(leaf.row, x + this.size, result.row) - y;
    const choice = (size) => {
      const onclick = () => {
        this.size = size;
        this.render(leaf, [low, high]);
      };
      return make("button", { name: `nudge-${size}`, onclick, ariaPressed: size === this.size }, `+${size}`);
    };
    const line = (kind, label, working, number) =>
      make(
        `div.compare.${kind}`,
        {},
        make("span", {}, label),
        make("span.working", {}, Number.isNaN(predicted + real) ? "" : working),
        number,
      );
    const product = `${formatNumber(slope)} × ${this.size}`;
    const difference = `${formatNumber(y + real)} − ${bracketed(formatNumber(y))}`;
    refill(
      this.element,
      make("div.row", {}, make("h2", {}, `Nudge ${leaf.name}`), make("div.segments", {}, NUDGES.map(choice))),
      this.plot(this.curve(leaf, low, high), { x, y, slope, real }, `${result.name} against ${leaf.name}`),
      line("predicted", "predicted change", product, coloured("grad", predicted)),
      line("real", "real change", difference, coloured("value", real)),
      leaf.branch && make("p.note", {}, `Both keep to the branch that Python took on ${leaf.branch}.`),
    );
  }

  // The curve does not depend on where the leaf itself is, so a drag reuses it.
  curve(leaf, low, high) {
    const { tape, result } = this.player;
    const key = [leaf.row, low, high, ...[...tape.edits].filter(([row]) => row !== leaf.row)].join();
    if (key !== this.cached?.key) {
      const points = clamp(Math.round(ROWS_FOR_A_CURVE / tape.backwardStart), 16, 120);
      const xs = Array.from({ length: points + 1 }, (_, i) => low + ((high - low) * i) / points);
      this.cached = { key, xs, ys: xs.map((x) => tape.whatIf(leaf.row, x, result.row)) };
    }
    return this.cached;
  }

  plot({ xs, ys }, { x, y, slope, real }, title) {
    const { width, height, pad, headroom } = PLOT;
    const [low, high] = [xs[0], xs.at(-1)];
    const [bottom, top] = heightsToShow(ys, y);
    const across = (at) => pad + ((width - 2 * pad) * (at - low)) / (high - low);
    const up = (at) =>
      top > bottom ? height - pad - ((height - pad - headroom) * (at - bottom)) / (top - bottom) : height / 2;
    const point = (px, py) => `${across(px).toFixed(1)} ${clamp(up(py), -1e6, 1e6).toFixed(1)}`;
    // The pen lifts where the result has no value, and where it leaves by one edge to come back by the other.
    const side = (at) => Number(at > top) - Number(at < bottom);
    const goesOn = (i) => Number.isFinite(ys[i - 1]) && side(ys[i - 1]) * side(ys[i]) >= 0;
    const strokes = ys.map((py, i) =>
      Number.isFinite(py) ? (goesOn(i) ? "L" : "M") + point(xs[i], py) : "",
    );
    const shapes = [makeSvg("path", { class: "curve", d: strokes.join("") })];
    const tangent = (at) => point(at, y + slope * (at - x));
    const dot = (kind, px, py, r) =>
      Number.isFinite(py) && shapes.push(makeSvg("circle", { class: kind, cx: across(px), cy: up(py), r }));
    if (Number.isFinite(slope + y)) {
      shapes.push(makeSvg("path", { class: "tangent", d: `M${tangent(low)}L${tangent(high)}` }));
      dot("predicted", x + this.size, y + slope * this.size, 3);
      dot("real", x + this.size, y + real, 3);
    }
    dot("here", x, y, 4.5);
    const label = makeSvg("text", { x: 8, y: 15 }, title);
    return makeSvg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
      ...shapes,
      label,
    );
  }
}

// All of a curve, unless a pole would flatten the rest. The point where the slider stands is always in.
function heightsToShow(ys, here) {
  const sorted = ys.filter(Number.isFinite).sort(ascending);
  const [low, high] = [0.1, 0.9].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  const reach = 1.5 * (high - low) || Infinity;
  const shown = extent([Math.max(sorted[0], low - reach), Math.min(sorted.at(-1), high + reach), here]);
  return [shown.low, shown.high];
}
