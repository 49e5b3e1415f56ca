// What the model does: its decisions over the plane, its curve, or its answers to some examples.

const CHART_HEIGHT = 320;

function behaviourView(run) {
  const { behaviour, accuracy, examples } = run.data;
  const section = byId("behaviour");
  section.hidden = !behaviour;
  if (!behaviour) return () => {};
  setText(section.querySelector("h2"), behaviour.title);
  const view = { plane: planeView, curve: curveView, pairs: pairsView, samples: samplesView }[behaviour.kind];
  const { show, key = [] } = view(section.querySelector(".chart"), behaviour, run.data);
  return (at) => {
    show(at);
    const score = make(
      "span",
      { id: "score" },
      make("b", {}, percent(accuracy[at])),
      ` right, on ${counted(examples, "example")}`,
    );
    refill(section.querySelector(".facts"), !Number.isNaN(accuracy[at]) && score, key);
  };
}

// Classes differ in shape as well as in colour.
function marker(x, y, radius, label, colours, kind = "") {
  const r = radius;
  const outline = [
    `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
    `m0 ${-1.25 * r}l${1.2 * r} ${2.1 * r}h${-2.4 * r}`,
    `m${-0.9 * r} ${-0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}`,
    `m0 ${-1.25 * r}l${1.25 * r} ${1.25 * r}l${-1.25 * r} ${1.25 * r}l${-1.25 * r} ${-1.25 * r}`,
  ][label % 4];
  return makeSvg("path", {
    class: `point ${kind}`,
    d: `M${x} ${y}${outline}z`,
    style: colourStyle(colours[label]),
  });
}

const keyEntry = (shape, text) => make("span", {}, makeSvg("svg", { width: 16, height: 14 }, shape), text);
const heldOutKey = (hasAny) =>
  hasAny ? [keyEntry(marker(7, 7, 4, 0, ["muted"], "held-out"), "held out")] : [];
const pointSize = (count) => clamp(11 / count ** 0.2, 3, 8);

// Red, green and blue of one of the theme's colours, as it is now.
function levelsOf(name) {
  const sample = document.body.appendChild(make("i", { style: colourStyle(name) }));
  const levels = getComputedStyle(sample)
    .color.match(/[\d.]+/g)
    .slice(0, 3)
    .map(Number);
  sample.remove();
  return levels;
}

function planeView(holder, { bounds, inputs, labels, shades, classes, points, truth, trained, wrong }, data) {
  const { classColours, strongest } = data;
  const [[across, up], [xLabel, yLabel]] = [bounds, inputs];
  const { plot, x, y, box } = framedChart(holder, CHART_HEIGHT, { across, up, xLabel, yLabel, widest: 480 });
  const side = labels[0].length;
  // The outermost cells' middles are on the frame.
  const [w, h] = [box.width / (side - 1), box.height / (side - 1)];
  const place = { x: box.x - w / 2, y: box.y - h / 2, width: w * side, height: h * side };
  const regions = makeSvg("image", { id: "regions", ...place, preserveAspectRatio: "none" });
  const size = pointSize(points.length);
  const markers = points.map(([a, b], at) =>
    marker(x(a), y(b), size, truth[at], classColours, at < trained ? "" : "held-out"),
  );
  plot.append(regions, ...markers.toReversed());
  const colours = classes.map((_, label) => levelsOf(classColours[label]));
  const show = (at) => {
    const canvas = pixels(side, side, (row, column) => [
      ...colours[labels[at][side - 1 - row][column]],
      22 + (88 * shades[at][side - 1 - row][column]) / strongest.class,
    ]);
    regions.setAttribute("href", canvas.toDataURL());
    wrong[at].forEach((isWrong, example) => markers[example].classList.toggle("wrong", isWrong));
  };
  const key = classes.map((name, label) => keyEntry(marker(7, 7, 4.5, label, classColours), name));
  if (wrong.some((each) => each.includes(1)))
    key.push(keyEntry(marker(7, 7, 4, 0, ["faint"], "wrong"), "wrong"));
  return { show, key: [...key, ...heldOutKey(points.length > trained)] };
}

function curveView(holder, { across, inputs, curves, points, targets, trained }, { classColours }) {
  const up = padded(
    targets.flatMap((each) => [...each]),
    0.2,
  );
  const { plot, x, y } = framedChart(holder, CHART_HEIGHT, { across, up, xLabel: inputs[0], yLabel: "y" });
  const colours = targets.length > 1 ? classColours : ["line"];
  targets.forEach((column, output) => {
    const dot = (target, at) =>
      marker(
        x(points[at]),
        y(target),
        Math.min(4, pointSize(points.length)),
        output,
        colours,
        at < trained ? "" : "held-out",
      );
    plot.append(...Array.from(column, dot));
  });
  const paths = curves[0].map((_, output) =>
    makeSvg("path", { class: "curve", style: colourStyle(classColours[output]) }),
  );
  plot.append(...paths);
  const show = (at) =>
    paths.forEach((path, output) =>
      path.setAttribute("d", pathThrough(across.map(x), curves[at][output].map(y))),
    );
  return { show, key: heldOutKey(points.length > trained) };
}

function pairsView(holder, { targets, predictions }) {
  const ends = padded(targets, 0.15);
  const { plot, x, y } = framedChart(holder, CHART_HEIGHT, {
    across: ends,
    up: ends,
    xLabel: "target",
    yLabel: "prediction",
    widest: 480,
  });
  const dots = makeSvg("g", {});
  plot.append(
    makeSvg("path", {
      d: pathThrough(ends.map(x), ends.map(y)),
      stroke: "var(--line)",
      "stroke-dasharray": "5 4",
    }),
    dots,
  );
  const show = (at) => {
    const known = range(0, targets.length).filter((row) => Number.isFinite(predictions[at][row]));
    dots.replaceChildren(
      ...known.map((row) => marker(x(targets[row]), y(predictions[at][row]), 3.5, 0, ["value"])),
    );
  };
  return { show, key: [make("span", {}, "A perfect model's points lie on the line.")] };
}

function samplesView(holder, { images, inputs, truth, answers, wrong }) {
  const ink = levelsOf("ink");
  const picture = (image) =>
    pixels(image[0].length, image.length, (row, column) => [...ink, 2 * image[row][column]]);
  const given = images ? images.map(picture) : inputs.map((text) => make("small.given", {}, text));
  const show = (at) => {
    const item = (answer, row) =>
      make(
        wrong[at][row] ? "li.wrong" : "li",
        {},
        given[row],
        make("b", {}, answer),
        wrong[at][row] ? make("small", {}, ` not ${truth[row]}`) : [],
      );
    refill(holder, make(images ? "ul.samples.images" : "ul.samples", {}, answers[at].map(item)));
  };
  return { show };
}
