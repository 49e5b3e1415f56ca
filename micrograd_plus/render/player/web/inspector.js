// An array at full size, above its paths: every cell is large enough to point at, and a click picks it.

const CELL_SIZES = [4, 22]; // pixels

function inspector(player, { name, figures }, chosen) {
  const { graph, known } = player;
  const map = new HeatMap(figures.shape, figures.count);
  const room = byId("panel").clientWidth - 34;
  const across = map.columns > 2 * map.rows ? room : room / 2 - 8; // side by side, if they are not wide
  const cell = clamp(Math.floor(Math.min(across / map.columns, 200 / map.rows)), ...CELL_SIZES);
  const cellAt = (event) => figures.cell(map.under(event, event.target) ?? -1);
  const readings = KINDS.map((kind) => figures.read(kind, known));
  const sheets = readings.map((reading) => {
    const canvas = Object.assign(map.canvas(reading.numbers, reading.kind), {
      onpointermove: (event) =>
        showTip(event, ...(cellAt(event) ? describeCell(graph, cellAt(event), known) : [])),
      onpointerleave: (event) => showTip(event),
      onclick: (event) => cellAt(event) && player.select({ ...cellAt(event), among: { name, figures } }),
    });
    canvas.style.cssText = `width: ${cell * map.columns}px; height: ${cell * map.rows}px`;
    const caption = make(
      "figcaption",
      {},
      make(`b.${reading.isKnown ? reading.kind : "unknown"}`, {}, labelled(reading)),
    );
    const mark = chosen ? outline(map.cellOf(figures.indexOf(chosen)), cell) : [];
    return make("figure", {}, make("div.scroller", {}, canvas, mark), caption);
  });
  const isCut = figures.count < product(figures.shape);
  const note =
    isCut &&
    make("p.note", {}, `To stay small, the page holds only its first ${counted(figures.count, "number")}.`);
  const heading = make("h2", {}, name, make("small", {}, ` shape ${shapeText(figures.shape)}`));
  return make(
    "section.inspector",
    {},
    heading,
    [map.photo(readings[0].numbers), ...sheets, note].filter(Boolean),
  );
}

function outline({ row, column }, cell) {
  const mark = make("i.outline");
  mark.style.cssText = `left: ${column * cell}px; top: ${row * cell}px; width: ${cell}px; height: ${cell}px`;
  return mark;
}
