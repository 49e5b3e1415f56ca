// The table of each layer's statistics: the number now, over a small chart of the whole run.

const SPARK_HEIGHT = 40;

const columnOf = (rows, at) => rows.map((row) => row[at]);

// `line` and `band` give a layer's numbers for all moments, and `text` its words for one.
const STATISTICS = [
  {
    name: "activations",
    title: "Activations",
    hint: "what its neurons give",
    colour: "value",
    line: ({ activations }) => columnOf(activations, 1),
    band: ({ activations }) => [columnOf(activations, 0), columnOf(activations, 2)],
    text: ({ activations }, at) => `${short(activations[at][0])} to ${short(activations[at][2])}`,
  },
  {
    name: "gradient",
    title: "Gradients",
    hint: "of its weights: root mean square, log scale",
    colour: "grad",
    isLog: true,
    line: ({ gradient }) => gradient,
    band: ({ gradients }) => [columnOf(gradients, 0), columnOf(gradients, 2)],
    text: ({ gradient }, at) => short(gradient[at]),
  },
  {
    name: "idle",
    title: "Dead or saturated",
    hint: "ReLUs that never fire, or outputs on a flat end",
    colour: "module",
    ends: [0, 1],
    line: ({ dead, saturated }) => dead.map((share, at) => (Number.isNaN(share) ? saturated[at] : share)),
    text: ({ dead, saturated }, at) =>
      Number.isNaN(dead[at]) ? `${percent(saturated[at])} saturated` : `${percent(dead[at])} dead`,
  },
  {
    name: "update",
    title: "Update ÷ weights",
    hint: "how far one step moves it, log scale",
    colour: "parameter",
    isLog: true,
    line: ({ update }) => update,
    text: ({ update }, at) => short(update[at]),
  },
];

function layersView(run) {
  const { layers } = run.data;
  const cells = layers.map(() => STATISTICS.map(({ name }) => make(`div.${name}`, { role: "cell" })));
  const heading = (role, title, hint) => make("div", { role }, make("b", {}, title), make("small", {}, hint));
  refill(
    byId("layers").querySelector(".chart"),
    make(
      "div",
      { role: "row" },
      make("div"),
      STATISTICS.map(({ title, hint }) => heading("columnheader", title, hint)),
    ),
    layers.map(({ name, caption }, at) =>
      make("div", { role: "row" }, heading("rowheader", name, caption), cells[at]),
    ),
  );
  const width = cells[0][0].clientWidth;
  const x = scaleOf([0, run.data.steps.at(-1)], 1, width - 1);
  const shows = STATISTICS.flatMap((statistic, column) => {
    const { line, band, ends, isLog } = statistic;
    const scale = (some) => {
      const numbers = some.flatMap((layer) => [line(layer), ...(band?.(layer).slice(isLog ? 1 : 0) ?? [])]);
      return scaleOf(ends ?? flattened(numbers), SPARK_HEIGHT - 2, 2, isLog);
    };
    const shared = isLog && scale(layers);
    return layers.map((layer, row) =>
      fillCell(cells[row][column], statistic, layer, x, shared || scale([layer]), width, run),
    );
  });
  return (at) => shows.forEach((show) => show(at));
}

function fillCell(cell, { title, colour, line, band, text }, layer, x, y, width, run) {
  const { steps } = run.data;
  const [numbers, across] = [line(layer), steps.map(x)];
  const label = make("span.number", {}, "–");
  cell.append(make("small.what", {}, title), label);
  if (numbers.every(Number.isNaN)) return () => {};
  const pixels = (each) => each.map((number) => clamp(y(number), 1, SPARK_HEIGHT - 1));
  const floor = makeSvg("path", { class: "grid", d: `M0 ${SPARK_HEIGHT - 0.5}h${width}` });
  const svg = makeSvg(
    "svg",
    { width, height: SPARK_HEIGHT, style: colourStyle(colour), "aria-hidden": true },
    floor,
  );
  if (band) svg.append(bandBetween(across, ...band(layer).map(pixels)));
  svg.append(curveThrough(across, pixels(numbers)));
  cell.append(svg);
  const placeCursor = addCursor(svg, x, 0, SPARK_HEIGHT, run);
  return (at) => {
    placeCursor(at);
    // No step follows the last weights, so they have no gradient or update of their own.
    const known = numbers.findLastIndex((number, moment) => moment <= at && !Number.isNaN(number));
    const when = known < at && make("small", {}, ` at step ${steps[known]?.toLocaleString("en")}`);
    refill(label, known < 0 ? "–" : [text(layer, known), when]);
  };
}
