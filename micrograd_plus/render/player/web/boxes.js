// How a box looks: a card with a titled band, and under it one number, a table of them, or a pair of heat maps.
// It is sized once, for all that it will show, so that nothing moves between steps.

const [NORMAL, SMALL] = [16, 14]; // as in pictures/theme.py
const [BAND, LINE, CELL, SIDE] = [28, 20, 20, 11];
const [WIDEST_TITLE, WIDEST_CODE, TERSE_WIDTH] = [360, 190, 104];
const RADII = {
  input: 17,
  data: 17,
  outside: 17,
  parameter: 1.5,
  neuron: 11,
  layer: 11,
  model: 11,
  call: 11,
};
const KINDS = ["value", "grad"];
const TYPICAL = "−0.8888";
const [MOST_IN_A_TABLE, LARGEST_GRID, FEW_CELLS] = [8, [6, 5], 4];
const HEAT_ROOM = { w: 180, h: 44, image: 96, cell: 13 };

const svgText = (kind, x, y, size, text = "") =>
  makeSvg("text", { class: kind, x, y: y + 0.35 * size, "font-size": size }, text);
const svgRect = (kind, { x, y, w, h }, rx = 0) =>
  makeSvg("rect", { class: kind, x, y, width: w, height: h, rx });

class Face {
  // In a view that `isBrief`, only the smallest arrays show their digits. `scale` sizes a gradient's bar.
  // In one that `isTerse`, a box has no small text, and an array is only two small heat maps.
  constructor(player, box, { isBrief, isTerse, scale }) {
    Object.assign(this, { player, box, scale });
    const { figures } = box;
    const isResult = box.shows.length === 1 && box.shows[0] === player.graph.root && box.at === undefined;
    this.role = isResult && !player.graph.isLeaf(box.shows[0]) ? "result" : box.role;
    const Content = isTerse && figures?.shape.length ? Thumbnails : figures && contentFor(figures, isBrief);
    this.content = Content && new Content(figures);
    const shape =
      !isTerse && figures?.shape.length && !/numbers$/.test(box.subtitle) && shapeText(figures.shape);
    const isPlain = this.content instanceof Table && !figures.holdsArrays;
    const subtitles = [box.subtitle, !isPlain && !scale && shape && `shape ${shape}`];
    this.subtitles = isTerse ? [] : subtitles.filter(Boolean);
    this.shape = scale && !isPlain && !box.byTurn && shape ? `  ${shape}` : ""; // where room is short, it goes with the title
    this.band = BAND + (LINE - 2) * this.subtitles.length;
    this.hasFooter = Boolean(box.bias) || box.number !== undefined;
    const widest = box.span ? WIDEST_CODE : WIDEST_TITLE;
    const w = Math.max(
      60,
      Math.min(WIDEST_TITLE, textWidth(this.title(), NORMAL, true)),
      ...this.subtitles.map((line) => Math.min(widest, textWidth(line, SMALL))),
      this.hasFooter ? textWidth(this.footer(), box.bias ? SMALL : NORMAL) : 0,
      this.content?.w ?? 0,
    );
    const body = this.content
      ? this.content.h + 10 + LINE * this.hasFooter + 8 * Boolean(scale)
      : this.hasFooter
        ? BAND
        : 2;
    box.size = { w: Math.ceil(w) + 2 * SIDE, h: this.band + body };
  }

  title() {
    const { box, player } = this;
    const isSwitched = player.tape.edits.has(player.script.switchOf.get(box.shows[0]));
    if (box.role === "operation" && (isSwitched || !box.title))
      return player.script.equation(box.shows[0]) + this.shape;
    return box.role === "more" && box.group
      ? `⋮ ${box.title}`
      : withActivation(player, box.title, [box]) + this.shape;
  }

  footer() {
    const { box, player } = this;
    if (!box.bias) return player.tape.text(box.number);
    return `bias ${formatNumber(player.tape.element(player.graph.values[box.bias.node], box.bias.at))}`;
  }

  draw() {
    const { box, band } = this;
    const { x, y, w, h } = box.rect;
    const r = RADII[box.role] ?? 7;
    const middle = x + w / 2;
    this.texts = [
      svgText("title", middle, y + BAND / 2 + 1, NORMAL),
      ...this.subtitles.map((_, row) => svgText("subtitle", middle, y + BAND + 5 + row * (LINE - 2), SMALL)),
    ];
    if (this.hasFooter)
      this.foot = svgText(box.bias ? "bias" : "value", middle, y + h - 15, box.bias ? SMALL : NORMAL);
    if (this.content && this.scale)
      this.bar = svgRect("size", { x: x + SIDE, y: y + h - 11, w: 0, h: 5 }, 2.5);
    this.tip = makeSvg("title", {});
    const shapes = [
      this.tip,
      box.opens && box.role !== "neuron" && !box.group && svgRect("stack", { x: x + 4, y: y + 4, w, h }, r),
      svgRect("body", box.rect, r),
      makeSvg("path", {
        class: "band",
        d: `M${x} ${y + band}v${r - band}a${r} ${r} 0 0 1 ${r} ${-r}h${w - 2 * r}a${r} ${r} 0 0 1 ${r} ${r}v${band - r}z`,
      }),
      svgRect("frame", box.rect, r),
      ...this.texts,
      ...(this.content?.draw({ x: x + SIDE, y: y + band + 4, w: w - 2 * SIDE }) ?? []),
      this.foot,
      this.bar,
      box.opens && opener(box.rect),
    ];
    const kinds = new Set(["node", box.role, this.role, box.group ? "grouped" : ""]);
    return makeSvg(
      "g",
      { id: box.id, class: [...kinds].join(" "), role: "button" },
      ...shapes.filter(Boolean),
    );
  }

  update(step) {
    const { box, player } = this;
    const room = box.rect.w - 2 * SIDE;
    const progress = box.figures?.progress(step);
    if (this.version === player.version && this.progress === progress) return;
    if (this.version !== player.version) {
      const lines = [this.title(), ...this.subtitles.map((line) => withActivation(player, line, [box]))];
      this.texts.forEach((text, row) =>
        setText(text, shortened(lines[row], room, row ? SMALL : NORMAL, !row)),
      );
      setText(this.tip, (box.isOwn && box.span.statement?.text) || lines[0]);
      if (this.foot) fitText(this.foot, this.footer(), room + SIDE);
    }
    Object.assign(this, { progress, version: player.version });
    if (!this.content) return;
    const readings = KINDS.map((kind) => box.figures.read(kind, step));
    this.content.write(readings, room + SIDE);
    this.bar?.setAttribute("width", room * this.scale(readings[1].range.size));
  }
}

function opener({ x, y, w }) {
  const shapes = [
    makeSvg("title", {}, "Look inside"),
    makeSvg("circle", { r: 11 }),
    makeSvg("path", { d: "M-5 0h10M0 -5v10" }),
  ];
  return makeSvg("g", { class: "opener", transform: `translate(${x + w - 4} ${y + 2})` }, ...shapes);
}

function contentFor({ shape, count }, isBrief) {
  if (!shape.length) return Single;
  const fits =
    shape.length === 1
      ? count <= MOST_IN_A_TABLE
      : shape.length === 2 && shape.every((size, axis) => size <= LARGEST_GRID[axis]);
  return count && fits && !(isBrief && count > FEW_CELLS) ? Table : Heat;
}

const labelled = (reading) =>
  reading.isConstant ? "no grad" : (reading.kind === "grad" ? "grad " : "") + figureText(reading);

function writeReading(text, reading, room) {
  fitText(text, labelled(reading), room);
  text.classList.toggle("unknown", !reading.isKnown);
}

class Single {
  constructor(figures) {
    const { graph, nodes } = figures;
    const isSum = graph.into[nodes[0]].length > 1;
    const texts = [
      `grad ${TYPICAL}${isSum ? " + …" : ""}`,
      ...KINDS.map((kind) => labelled(figures.read(kind, Infinity))),
    ];
    this.w = Math.max(...texts.map((text) => textWidth(text, NORMAL)));
    this.h = 2 * (LINE + 2);
  }

  draw({ x, y, w }) {
    return (this.texts = KINDS.map((kind, row) =>
      svgText(kind, x + w / 2, y + (LINE + 2) * (row + 0.5), NORMAL),
    ));
  }

  write(readings, room) {
    readings.forEach((reading, row) => writeReading(this.texts[row], reading, room));
  }
}

// A vector has its values down the left and its gradients down the right. A matrix stands above its gradient.
class Table {
  constructor(figures) {
    const all = KINDS.flatMap((kind) => [...figures.read(kind, Infinity).numbers].map(formatNumber));
    const cell = Math.max(44, ...all.map((text) => textWidth(text, SMALL) + 12));
    [this.rows, this.columns] = figures.shape;
    Object.assign(this, { figures, count: figures.count });
    const heading = textWidth("grad so far", SMALL);
    const isSum =
      figures.nodes.some((node) => figures.graph.into[node].length > 1) || figures.nodes.length > 1;
    this.w = this.columns ? Math.max(this.columns * cell, heading) : 2 * Math.max(cell, isSum * heading) + 6;
    this.h = CELL * (this.rows + 1) + (this.columns ? CELL * this.rows + 4 : 0);
  }

  draw({ x, y, w }) {
    const { rows, columns } = this;
    const width = columns ? w / columns : (w - 6) / 2;
    const corner = (half) =>
      columns ? [x, y + half * (rows * CELL + CELL + 2) + 2] : [x + half * (width + 6), y + CELL];
    this.cells = KINDS.map((kind, half) =>
      range(0, this.count).map((index) => {
        const [left, top] = corner(half);
        const at = {
          x: left + (index % (columns ?? 1)) * width,
          y: top + Math.floor(index / (columns ?? 1)) * CELL,
        };
        const tint = svgRect(`cell of-${kind}`, { x: at.x + 1, y: at.y + 1, w: width - 2, h: CELL - 2 }, 3);
        const text = svgText(kind, at.x + width / 2, at.y + CELL / 2, SMALL);
        tint.dataset.index = text.dataset.index = index;
        return [tint, text];
      }),
    );
    const label = (half, text) =>
      svgText("label", columns ? x + w / 2 : corner(half)[0] + width / 2, corner(half)[1] - 10, SMALL, text);
    this.width = width;
    this.heading = label(1, "grad");
    return [...(columns ? [] : [label(0, "value")]), this.heading, ...this.cells.flat(2)];
  }

  write(readings) {
    setText(this.heading, readings[1].isPartial ? "grad so far" : "grad");
    readings.forEach((reading, half) => {
      const { size } = extent(reading.numbers);
      this.cells[half].forEach(([tint, text], index) => {
        tint.setAttribute("opacity", 0.2 + 0.8 * (Math.min(1, Math.abs(reading.numbers[index]) / size) || 0));
        fitText(text, this.figures.cell(index) ? figureText(reading, index) : "·", this.width - 4);
        text.classList.toggle("unknown", !reading.known[index]);
      });
    });
  }

  under({ target }) {
    return target.dataset.index && Number(target.dataset.index);
  }
}

// A wide sheet has its gradient below it, and any other has it beside it.
class Heat {
  constructor(figures) {
    this.map = new HeatMap(figures.shape, figures.count);
    const { columns, rows } = this.map;
    const isImage = figures.shape.length > 2; // its cells stay square
    this.isStacked = columns > 3 * rows;
    const room = this.isStacked
      ? { w: HEAT_ROOM.w, h: HEAT_ROOM.h / 2 }
      : { w: HEAT_ROOM.w / 2, h: HEAT_ROOM.h };
    if (isImage) Object.assign(room, { w: 1.5 * room.w, h: HEAT_ROOM.image });
    const [across, down] = [room.w / columns, room.h / rows].map((size) => Math.min(size, HEAT_ROOM.cell));
    const square = Math.min(across, down);
    this.sheet = isImage
      ? { w: columns * square, h: rows * square }
      : { w: columns * across, h: rows * down };
    const texts = KINDS.map((kind) => labelled(figures.read(kind, Infinity)));
    this.w = Math.max(
      this.isStacked ? this.sheet.w : 2 * this.sheet.w + 8,
      ...texts.map((text) => textWidth(text, SMALL)),
    );
    this.h = this.isStacked ? 2 * (this.sheet.h + LINE + 1) : this.sheet.h + 2 * LINE;
  }

  draw({ x, y, w }) {
    const { w: width, h: height } = this.sheet;
    const middle = x + w / 2;
    const top = (row) => y + 2 + (this.isStacked * row * this.h) / 2;
    const left = (row) => (this.isStacked ? middle - width / 2 : row ? middle + 4 : middle - 4 - width);
    const place = (row) => ({ x: left(row), y: top(row), width, height, preserveAspectRatio: "none" });
    const line = (row) => top(row) + height + LINE / 2 + 1 + (this.isStacked ? 0 : row * (LINE - 2));
    this.images = KINDS.map((kind, row) => makeSvg("image", { class: `heat of-${kind}`, ...place(row) }));
    this.texts = KINDS.map((kind, row) => svgText(kind, middle, line(row), SMALL));
    return [...this.images, ...this.texts];
  }

  write(readings, room) {
    readings.forEach((reading, row) => {
      this.images[row].setAttribute("href", this.map.canvas(reading.numbers, reading.kind).toDataURL());
      writeReading(this.texts[row], reading, room);
    });
  }

  under(event) {
    return this.images.includes(event.target) ? this.map.under(event, event.target) : undefined;
  }
}

// Its numbers are beside its line of code, and under the pointer.
class Thumbnails extends Heat {
  constructor(figures) {
    super(figures);
    Object.assign(this, {
      isStacked: false,
      sheet: { w: TERSE_WIDTH / 2 - 4, h: 12 },
      w: TERSE_WIDTH,
      h: 12,
    });
  }

  draw(area) {
    super.draw(area);
    return this.images;
  }
}
