// The units and their links, and heat maps of the weights that have no link.

const HEADING = 40; // pixels above the first unit
const TILE_NOTES = {
  maps: "Each square shows what one neuron gives over the plane of the inputs: blue above 0, purple below.",
  curves: "Each square shows what one neuron gives as the input grows.",
  images:
    "The first layer's squares are its weights, laid out like the image: blue excites, purple inhibits.",
};

function networkView(run) {
  const { network, strongest } = run.data;
  const { columns, tiles, hidden } = network;
  const section = byId("network");
  const notes = [
    columns.some((column) => column.links) &&
      "A wider line is a larger weight, and a dashed one is negative.",
    columns.some((column) => column.tiles) && TILE_NOTES[tiles],
    columns.some((column) => column.idle?.some((each) => each.includes(1))) &&
      "× marks a neuron that is dead or saturated for every example.",
    hidden && `The last ${counted(hidden, "layer")} are shown as heat maps only.`,
    !columns.length && "Each layer's weights: blue above 0, purple below.",
  ];
  section.classList.toggle("images", tiles === "images");
  setText(section.querySelector(".note"), notes.filter(Boolean).join(" "));
  const shows = [picturesView(network.pictures, strongest.cell)];
  if (columns.length) shows.push(...diagram(section.querySelector(".chart"), network, strongest.cell));
  return (at) => shows.forEach((show) => show(at));
}

function diagram(holder, { columns, tiles, mostUnits }, strongest) {
  const counts = columns.map(({ count }) => Math.min(count, mostUnits));
  const tallest = Math.max(...counts);
  const stride = clamp(holder.clientWidth / columns.length, 76, 260);
  const size = Math.round(clamp(Math.min(480 / tallest - 4, 0.5 * stride), 28, 72));
  const pitch = size + Math.max(4, size / 6);
  const [width, height] = [Math.floor(stride * columns.length), HEADING + pitch * tallest];
  const centre = (column, unit) => [
    stride * (column + 0.5),
    HEADING + pitch * (unit + 0.5 + (tallest - counts[column]) / 2),
  ];
  const [links, units] = [makeSvg("g", {}), makeSvg("g", {})];
  const shows = [];

  columns.forEach((column, index) => {
    const { name, count, caption, labels } = column;
    const shown = count > mostUnits ? `${mostUnits} of ${count.toLocaleString("en")}` : String(count);
    const x = centre(index, 0)[0];
    units.append(svgText(x, 14, name, { class: "name" }), svgText(x, 30, `${shown} ${caption ?? ""}`));
    for (const unit of range(0, counts[index])) {
      if (labels) {
        const text = shortened(labels[unit], (stride + size) / 2 - 6, 12);
        units.append(svgText(x + size / 2 - 5, centre(index, unit)[1] + 4, text, { "text-anchor": "end" }));
      } else shows.push(addUnit(units, column, unit, centre(index, unit), size, tiles, strongest));
      for (const source of range(0, column.links?.[0][unit].length ?? 0)) {
        const [[x0, y0], [x1, y1]] = [centre(index - 1, source), centre(index, unit)];
        const middle = (x0 + x1) / 2;
        const d = `M${x0 + size / 2} ${y0}C${middle} ${y0} ${middle} ${y1} ${x1 - size / 2} ${y1}`;
        const from = columns[index - 1].labels?.[source] ?? `neuron ${source + 1}`;
        shows.push(addLink(links, d, column, unit, source, `${name}: from ${from} to neuron ${unit + 1}`));
      }
    }
  });
  holder.replaceChildren(
    makeSvg("svg", { width, height, role: "img", "aria-label": "The network" }, links, units),
  );
  return shows;
}

function addTip(element, words) {
  element.onpointermove = element.onpointerdown = (event) => showTip(event, ...words());
  element.onpointerleave = (event) => event.pointerType === "touch" || showTip(event);
}

function addLink(parent, d, { links, scale }, unit, source, name) {
  const path = parent.appendChild(makeSvg("path", { class: "link", d }));
  const thickest = links[0].length * links[0][0].length > 64 ? 2.2 : 4;
  let weight;
  addTip(path, () => [`${name}, weight `, coloured("value", weight)]);
  return (at) => {
    weight = links[at][unit][source];
    const share = Math.min(Math.abs(weight) / scale, 1.5);
    path.classList.toggle("negative", weight < 0);
    path.style.cssText = Number.isNaN(weight)
      ? "display: none"
      : `stroke-width: ${0.6 + thickest * share}; opacity: ${0.12 + 0.88 * share}`;
  };
}

function addUnit(parent, { name, caption, tiles, biases, idle }, unit, [x, y], size, kind, strongest) {
  const box = { x: x - size / 2, y: y - size / 2, width: size, height: size };
  const face =
    kind === "curves"
      ? makeSvg("path", { class: "curve" })
      : makeSvg("image", { ...box, preserveAspectRatio: "none" });
  const cross = svgText(x, y + 5, "×", { class: "cross" });
  const group = makeSvg(
    "g",
    { class: "unit" },
    makeSvg("rect", { ...box, rx: tiles ? 2 : size / 2 }),
    face,
    cross,
  );
  parent.append(group);
  let now;
  addTip(group, () => [
    `${name}, neuron ${unit + 1}`,
    ...(biases && !Number.isNaN(biases[now][unit]) ? [", bias ", coloured("value", biases[now][unit])] : []),
    idle?.[now][unit] ? (caption === "relu" ? ": dead" : ": saturated") : "",
  ]);
  return (at) => {
    now = at;
    group.classList.toggle("idle", Boolean(idle?.[at][unit]));
    const tile = tiles?.[at][unit];
    if (tile && kind === "curves") {
      const across = Array.from(tile, (_, place) => box.x + (size * place) / (tile.length - 1));
      face.setAttribute(
        "d",
        pathThrough(
          across,
          Array.from(tile, (shade) => y - (0.42 * size * shade) / strongest),
        ),
      );
    } else if (tile) {
      const rows = kind === "maps" ? tile.toReversed() : tile;
      face.setAttribute(
        "href",
        new HeatMap([rows.length, rows[0].length]).canvas(flattened(rows), "value", strongest).toDataURL(),
      );
    }
  };
}

const flattened = (rows) => (typeof rows[0] === "object" ? rows.flatMap(flattened) : [...rows]);
const shapeOf = (rows) => (typeof rows === "number" ? [] : [rows.length, ...shapeOf(rows[0])]);

function picturesView(pictures, strongest) {
  const shows = pictures.map(({ name, caption, areImages, whole, largest, shades }) => {
    const shape = shapeOf(shades[0]);
    const map = new HeatMap(shape);
    const count = product(whole) === 1 ? "1 weight" : `${whole.join(" × ")} weights`;
    const size = count + (product(shape) < product(whole) ? " (the first are shown)" : "");
    const [facts, holder] = [make("small"), make("div")];
    const title = areImages ? `${name}: each neuron's weights as an image` : name;
    const figure = make(
      "figure",
      {},
      make("figcaption", {}, make("b", {}, title), " ", make("small", {}, caption), make("br"), facts),
      holder,
    );
    const cell = areImages ? 720 / map.columns : clamp(200 / Math.max(map.columns, map.rows), 4, 18);
    const show = (at) => {
      const canvas = map.canvas(flattened(shades[at]), "value", strongest);
      canvas.style.width = `${map.columns * Math.min(cell, 18)}px`;
      holder.replaceChildren(canvas);
      setText(facts, `${size}, up to ±${short(largest[at])}`);
    };
    return { figure, show };
  });
  refill(
    byId("pictures"),
    shows.map(({ figure }) => figure),
  );
  return (at) => shows.forEach(({ show }) => show(at));
}
