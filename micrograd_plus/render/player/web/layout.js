// Turns slots into coordinates: a rectangle for each box, panel and label, and a curve for each link.

const BLANK = 24; // round the picture
const WEB = 84; // the width of the web of weights between two layers
const LANE = 12; // between cables that go round to the next row
const MOST_ROWS = 6;

// Break a long picture into rows, like lines of text, if that makes it clearly larger in this room.
function layOut(view, room, readable) {
  const slots = new Slots(view);
  let best;
  for (let rows = 1; rows <= MOST_ROWS && !(best?.scale >= readable); rows++) {
    const layout = new Layout(slots, rows);
    layout.scale = Math.min(
      room.width / (layout.width - 2 * BLANK),
      room.height / (layout.height - 2 * BLANK),
    );
    if (!best || layout.scale > best.scale * (layout.scale >= readable ? 1 : 1.12)) best = layout;
  }
  return Object.assign(best, { readable, fits: best.scale >= readable });
}

class Layout {
  constructor(slots, rows) {
    this.slots = slots;
    this.links = [...slots.between.keys()];
    this.widths = slots.stages.map((stage) => Math.max(0, ...stage.map((slot) => slot.w)));
    this.weights = slots.stages.map(() => 0); // the width of the labels of weights just before each stage
    for (const { target, labelWidth = 0 } of this.links.filter(isStraight)) {
      this.weights[2 * target.column] = Math.max(this.weights[2 * target.column], labelWidth);
    }
    this.gaps = this.measureGaps();
    this.cuts = this.cablesAtCuts(rows);
    this.placeRows();
  }

  // How high a link is at each stop before its target, as if the picture were one row.
  heights(link) {
    return [this.slots.heightOf(link.source, link), ...this.slots.between.get(link).map((slot) => slot.y)];
  }

  // The room before each stage. A steep curve needs more, and an arrowhead takes some.
  measureGaps() {
    const gaps = this.widths.map(() => 0);
    for (const link of this.links) {
      const first = 2 * link.source.column + 1;
      const heights = [...this.heights(link), this.slots.heightOf(link.target, link)];
      heights.slice(1).forEach((height, at) => {
        const wanted = isStraight(link)
          ? WEB * (link.labelWidth ? 1 : 1.6)
          : Math.min(80, 10 + 0.25 * Math.abs(height - heights[at]));
        gaps[first + at] = Math.max(gaps[first + at], wanted);
      });
    }
    return gaps.map((gap, stage) => (stage ? gap + 8 + this.weights[stage] : 0));
  }

  // Choose the stages that start new rows. For each, list the cables that cross, from the top.
  cablesAtCuts(rows) {
    const crossing = new Map(
      range(0, rows > 1 ? this.widths.length >> 1 : 0).map((at) => [2 * at + 1, new Map()]),
    );
    for (const link of this.links) {
      const [first, heights] = [2 * link.source.column + 1, this.heights(link)];
      heights
        .slice(1)
        .forEach((after, at) => crossing.get(first + at)?.set(link.source, [heights[at], after]));
      if (isStraight(link)) crossing.delete(first);
    }
    const ends = runningSums(this.widths.map((width, stage) => width + this.gaps[stage]));
    const cuts = range(1, crossing.size ? rows : 0).map((row) => {
      const cost = (stage) =>
        Math.abs(ends[stage - 1] - (ends.at(-1) * row) / rows) + 40 * crossing.get(stage).size;
      return [...crossing.keys()].reduce((best, stage) => (cost(stage) < cost(best) ? stage : best));
    });
    const fromTheTop = (cables) => new Map([...cables].sort(([, a], [, b]) => a[0] - b[0]));
    return new Map(cuts.sort(ascending).map((cut) => [cut, fromTheTop(crossing.get(cut))]));
  }

  placeRows() {
    this.left = []; // of each stage
    this.shift = []; // from a slot's own height to its place in the picture
    this.lanes = []; // where the cables at each cut start to run back
    this.width = 0;
    let top = BLANK;
    const starts = [0, ...this.cuts.keys()];
    starts.forEach((start, row) => {
      const stop = starts[row + 1] ?? this.widths.length;
      const cables = [...(this.cuts.get(start)?.values() ?? [])];
      const edges = this.slots.stages
        .slice(start, stop)
        .flat()
        .flatMap(({ y, h }) => [y - h / 2, y + h / 2]);
      const { low, high } = extent([...edges, ...cables.map(([, after]) => after)]);
      this.lanes[start] = top + 18;
      if (start) top += 26 + LANE * cables.length;
      let x = BLANK + (start ? LANE * (cables.length + 1) : 0);
      for (let stage = start; stage < stop; stage++) {
        this.left[stage] = x + this.gaps[stage];
        this.shift[stage] = top - low;
        x = this.right(stage);
      }
      const turning = this.cuts.get(stop)?.size ?? 0;
      this.width = Math.max(this.width, x + BLANK + (turning && LANE * (turning + 1)));
      top += high - low;
    });
    this.height = top + BLANK;
  }

  right(stage) {
    return this.left[stage] + this.widths[stage];
  }

  rectOf({ stage, y, w, h }) {
    return { x: this.left[stage] + (this.widths[stage] - w) / 2, y: y + this.shift[stage] - h / 2, w, h };
  }

  // Give each box and group its `rect`, and each link its `route`.
  finish() {
    for (const [box, slot] of this.slots.of) {
      const [outer, inner] = [this.rectOf(slot), slot.members.get(box)];
      box.rect = { ...inner, x: outer.x + inner.x, y: outer.y + inner.y };
      if (box.group) box.group.rect = { ...outer, h: outer.h - HEADING + PADDING };
    }
    // Links arrive side by side, in the order of where they come from, so that none cross at the end.
    for (const [target, links] of Map.groupBy(this.links, (link) => link.target)) {
      const { y, h } = target.rect;
      const straight = links.filter(isStraight);
      const spread = Math.min(16, (h - 24) / links.length);
      const pitch = straight.length ? WEIGHT_PITCH * straight.some((link) => link.labelWidth) : spread;
      links.sort((a, b) => this.heights(a).at(-1) - this.heights(b).at(-1));
      links.forEach((link, at) => {
        const height = y + h / 2 + pitch * (at - (links.length - 1) / 2);
        link.route = isStraight(link) ? this.straight(link, height) : this.curved(link, height);
      });
    }
    return this;
  }

  straight({ source: { rect: from }, target: { rect: to, column }, labelWidth }, y) {
    const pen = new Pen(from.x + from.w, from.y + from.h / 2);
    const w = this.weights[2 * column];
    if (!w || (!labelWidth && y === to.y + to.h / 2)) return pen.line(to.x, y);
    const x = this.left[2 * column] - 8 - w;
    if (labelWidth) pen.label = { x, y: y - WEIGHT_PITCH / 2 + 1, w, h: WEIGHT_PITCH - 2 };
    return pen
      .line(x, y)
      .line(x + w, y)
      .swerve(to.x, clamp(y, to.y + 10, to.y + to.h - 10));
  }

  curved(link, y) {
    const ends = [link.source, link.target];
    const [from, to] = ends.map((box) =>
      link.isWhole && box.group ? this.rectOf(this.slots.of.get(box)) : box.rect,
    );
    const between = this.slots.between.get(link);
    const pen = new Pen(from.x + from.w, from.y + from.h / 2);
    pen.line(this.right(2 * link.source.column) + 4, pen.y);
    for (const { stage, y: height } of between) {
      if (this.cuts.has(stage)) this.turn(pen, link.source, stage);
      const level = height + this.shift[stage];
      pen.swerve(this.left[stage], level).line(this.right(stage), level);
    }
    if (link.labelWidth) pen.label = this.rectOf(between.at(-1));
    const last = 2 * link.target.column;
    const arrival = to === link.target.rect ? y : to.y + to.h / 2;
    return pen.swerve(this.left[last] - this.weights[last] - 9, arrival).line(to.x, arrival);
  }

  // Round the end of one row and back to the start of the next. The cables nest, and do not cross.
  turn(pen, source, cut) {
    const cables = this.cuts.get(cut);
    const outward = cables.size - [...cables.keys()].indexOf(source);
    const [right, left] = [this.right(cut - 1) + LANE * (outward + 1), BLANK + LANE * (outward - 1)];
    const [lane, height] = [this.lanes[cut] + LANE * (outward - 1), cables.get(source)[1] + this.shift[cut]];
    pen.corners(
      [right, pen.y],
      [right, lane],
      [left, lane],
      [left, height],
      [this.left[cut] - this.gaps[cut], height],
    );
  }
}

// Writes an SVG path.
class Pen {
  constructor(x, y) {
    this.start = { x, y };
    this.path = "";
    this.draw("M", [x, y]);
  }

  draw(command, ...points) {
    this.path +=
      command +
      points
        .flat()
        .map((number) => number.toFixed(1))
        .join(" ");
    [this.x, this.y] = points.at(-1);
    return this;
  }

  line(x, y) {
    return this.draw("L", [x, y]);
  }

  // An S-curve that leaves and arrives level.
  swerve(x, y) {
    const middle = (this.x + x) / 2;
    return this.draw("C", [middle, this.y], [middle, y], [x, y]);
  }

  corners(...points) {
    const towards = ([x, y], [toX, toY]) => {
      const share = Math.min(0.5, 11 / Math.hypot(toX - x, toY - y));
      return [x + share * (toX - x), y + share * (toY - y)];
    };
    points.slice(0, -1).forEach((corner, at) => {
      this.draw("L", towards(corner, [this.x, this.y])).draw("Q", corner, towards(corner, points[at + 1]));
    });
    return this.line(...points.at(-1));
  }
}
