// The picture of a view. It is laid out once; then its numbers and highlights change, and nothing moves.

const MOST_PULSES = 24;
const PARTS_IN_A_LAYER = 40;
const MANY_ARRAYS = 8;
const LEAST_TEXT = 12.04; // pixels, with a little to spare for rounding
const [PHONE_WIDTH, LEAST_ROOM] = [480, { width: 800, height: 380 }]; // a phone pans, rather than wrap at every box

class Stage {
  constructor(player) {
    this.player = player;
    this.sheet = byId("sheet");
    this.camera = new Camera(byId("frame"), this.sheet);
    this.lit = new Highlight("lit");
    this.onPath = new Highlight("on-path");
    this.hovered = new Highlight("hovered");
    this.selected = new Highlight("selected");
    byId("frame").addEventListener("click", (event) => this.click(event));
    this.sheet.addEventListener("dblclick", (event) => player.open(this.partAt(event)));
    this.sheet.addEventListener("pointerover", (event) => player.hover(this.partAt(event)));
    this.sheet.addEventListener("pointermove", (event) => this.point(event));
    this.sheet.addEventListener("pointerleave", (event) => {
      player.hover();
      showTip(event);
    });
    byId("zoom-in").onclick = () => this.camera.zoom(1.3);
    byId("zoom-out").onclick = () => this.camera.zoom(1 / 1.3);
    byId("zoom-fit").onclick = () => this.camera.fit();
  }

  show(view) {
    this.view = view;
    const layout = this.arrange(view).finish();
    this.headings = view.groups.map(({ rect }) =>
      svgText("heading", rect.x + rect.w / 2, rect.y + HEADING / 2, NORMAL),
    );
    this.pulses = makeSvg("g", { class: "pulses" });
    const shapes = [
      ...view.groups.map(({ rect }, at) =>
        makeSvg("g", { class: "cluster" }, svgRect("panel", rect, 16), this.headings[at]),
      ),
      ...this.wires
        .toSorted((a, b) => Boolean(a.link.weight) - Boolean(b.link.weight))
        .map((wire) => wire.draw()),
      ...[...this.faces.values()].map((face) => face.draw()),
      this.pulses,
    ];
    // A browser paints a whole <svg> again when any of it changes. In a stack of small ones, a step touches few.
    this.sheet.replaceChildren();
    const size = { width: layout.width, height: layout.height };
    while (shapes.length) this.sheet.append(makeSvg("svg", size, ...shapes.splice(0, PARTS_IN_A_LAYER)));
    view.boxes.forEach((box, index) => {
      const element = byId(box.id);
      element.setAttribute("tabindex", index ? -1 : 0); // Tab reaches the graph once; arrows move within it
      element.onfocus = () => element.matches(":focus-visible") && this.camera.follow([box.rect]);
    });
    this.shownStep = this.shownNumbers = this.aimedAt = null;
    showTip();
    this.camera.open({ ...size, readable: layout.readable });
  }

  // A program's boxes give up their code and digits if that lets them all be read at once.
  arrange(view) {
    const { width, height } = this.camera.freeRoom();
    const room = {
      width: width < PHONE_WIDTH ? LEAST_ROOM.width : width,
      height: Math.max(height, LEAST_ROOM.height),
    };
    const attempt = (isTerse) => {
      this.measure(view, isTerse);
      return layOut(view, room, LEAST_TEXT / (isTerse ? NORMAL : SMALL));
    };
    const full = attempt(false);
    if (full.fits || !view.boxes.some((box) => box.span?.statement)) return full;
    const terse = attempt(true);
    return terse.fits ? terse : attempt(false);
  }

  measure({ boxes, links, groups, name }, isTerse) {
    const { player } = this;
    const isCode =
      boxes.some((box) => box.isWhole || box.span || box.members) || (!links.length && boxes.length > 1);
    const isBrief =
      isCode ||
      (name !== "Operations" && boxes.filter((box) => box.figures?.shape.length).length > MANY_ARRAYS);
    const scale = (this.scale = isCode && gradientScale(boxes.map((box) => box.figures?.largestGradient())));
    this.faces = new Map(boxes.map((box) => [box, new Face(player, box, { isBrief, isTerse, scale })]));
    const layerOf = ({ target }) => target.group ?? target;
    const weights = Map.groupBy(
      links.filter((link) => link.weight),
      layerOf,
    );
    const hasRoom = (link) =>
      link.weight ? weights.get(layerOf(link)).length <= MOST_WEIGHT_LABELS : !isCode;
    this.wires = links.map((link) => new Wire(player, link, hasRoom(link)));
    for (const group of groups) group.width = Math.min(220, textWidth(group.title, NORMAL));
  }

  partAt(event) {
    return this.view.parts.get(event.target.closest(".node, .edge")?.id);
  }

  // The one number of an array that the pointer is on, if any.
  cellAt(event) {
    const box = this.partAt(event);
    const index = this.faces.get(box)?.content?.under?.(event);
    return index === undefined ? undefined : box.figures.cell(index);
  }

  point(event) {
    const cell = this.cellAt(event);
    showTip(event, ...(cell ? describeCell(this.player.graph, cell, this.player.known) : []));
  }

  click(event) {
    if (this.camera.dragged) return;
    const part = this.partAt(event);
    if (event.target.closest(".opener")) this.player.open(part);
    else if (event.detail < 2 || !part?.opens) this.player.choose(part, this.cellAt(event));
  }

  // Move the keyboard's focus to a box nearby in the order of the pass.
  focusBox(offset) {
    const { boxes } = this.view;
    const index = boxes.indexOf(this.focusedBox());
    byId(boxes[index < 0 ? 0 : (index + offset + boxes.length) % boxes.length].id).focus({
      preventScroll: true,
    });
  }

  focusedBox() {
    return this.view.parts.get(document.activeElement.id);
  }

  // Bring these boxes and links into sight, or at least the first.
  reveal(parts) {
    const rectOf = ({ id }) => {
      const { x, y, width: w, height: h } = byId(id).getBBox();
      return { x, y, w, h };
    };
    if (parts.length) this.camera.follow(parts.map((part) => part.rect ?? rectOf(part)));
  }

  // After a step, look at its boxes. After any other change, look at what the open panel is about.
  aim() {
    const { step, panel } = this.player;
    const atWork = this.view.lit(step).filter((part) => part.rect);
    // If both ends of an edge do not fit, show the one whose gradient changes.
    if (this.player.phase === "backward" && !this.view.summaries.has(step)) atWork.reverse();
    const subject = panel?.subject?.().filter(Boolean) ?? [];
    const about = subject.map((part) => part.id).join();
    const isNewStep = step !== this.aimedAt?.step;
    if (!isNewStep && (about === this.aimedAt.about || !about)) return;
    const isStepping = isNewStep && this.aimedAt;
    const { boxes, summaries } = this.view;
    const start = [boxes.find((box) => !box.isSource) ?? boxes[0], boxes[0]];
    const resting = step < 0 || summaries.size || this.view.parent ? start : [boxes.at(-1)];
    this.reveal([isStepping ? atWork : [], subject, atWork, resting].find((some) => some.length));
    this.aimedAt = { step, about };
  }

  render() {
    const { step, known, slopesKnown, phase, version } = this.player;
    for (const face of this.faces.values()) face.update(known);
    if (version !== this.shownNumbers) {
      this.largestWeight = extent(
        this.wires.filter((wire) => wire.link.weight).map((wire) => wire.weight()),
      ).size;
      this.view.groups.forEach(({ title, boxes, rect }, at) =>
        fitText(
          this.headings[at],
          shortened(withActivation(this.player, title, boxes), 220, NORMAL),
          rect.w - 8,
        ),
      );
    }
    for (const wire of this.wires) wire.update(slopesKnown, this.largestWeight);
    if (step !== this.shownStep) {
      const parts = this.view.lit(step);
      if (this.sheet.dataset.phase !== phase) this.sheet.dataset.phase = phase;
      const links = parts.filter((part) => part.route);
      this.lit.show(elementsOf(parts));
      this.raise(links);
      this.pulse(links, phase === "backward");
    }
    this.shownStep = step;
    this.shownNumbers = version;
  }

  // Links from one box share a cable, where a lit one must lie on top. Weights share none.
  raise(parts) {
    byId(this.view.boxes[0].id).before(...elementsOf(parts.filter((part) => part.route && !part.weight)));
  }

  // A dot runs along each lit link, the way that the number travels. Going back, the arrow turns round.
  pulse(links, isBackward) {
    const shapes = links.slice(0, MOST_PULSES).flatMap(({ route: { path, start } }) => {
      const dot = makeSvg("circle", { r: 6 });
      dot.style.offsetPath = `path("${path}")`;
      return isBackward ? [dot, makeSvg("path", { d: `M${start.x - 1} ${start.y}l13 -6v12z` })] : [dot];
    });
    this.pulses.replaceChildren(...shapes);
  }

  // Dim all but the parts on a path, and outline the chosen ones. With no path, dim nothing.
  showPaths(parts, chosen = []) {
    this.onPath.show(elementsOf(parts));
    this.raise(parts);
    this.selected.show(elementsOf(chosen));
    this.sheet.classList.toggle("tracing", parts.length > 0);
  }
}

const elementsOf = (parts) => parts.filter(Boolean).map((part) => byId(part.id));
