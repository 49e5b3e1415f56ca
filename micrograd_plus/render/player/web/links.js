// How a link looks: an arrow with its local derivative, or a weight whose line shows its size and sign.

const [LABEL_HEIGHT, LABEL_PADDING, WIDEST_RULE] = [22, 16, 440];
const MOST_WEIGHT_LABELS = 20; // into one layer. Past that, the lines alone are easier to read.

class Wire {
  constructor(player, link, hasRoom) {
    Object.assign(this, { player, link });
    const { graph, tape } = player;
    if (link.hasSlope && !link.weight && link.step >= 0)
      this.slope = link.slope ?? graph.step(link.step).local;
    const isRule = this.slope !== undefined && !tape.isNumber(this.slope);
    link.labelWidth = undefined;
    if (link.weight || isRule ? !hasRoom : this.slope === undefined) return;
    const mayChange =
      !player.data.sliders.reason &&
      (link.weight || !/^(add|subtract|negative)$/.test(player.script.operation(graph.step(link.step).node)));
    const least = !mayChange ? "× ?" : link.weight ? TYPICAL : `× ${TYPICAL}`;
    link.labelWidth = LABEL_PADDING + Math.max(textWidth(this.label(), SMALL), textWidth(least, SMALL));
  }

  weight() {
    const { node, at } = this.link.weight;
    return this.player.tape.element(this.player.graph.values[node], at);
  }

  label() {
    const { tape } = this.player;
    if (this.link.weight) return formatNumber(this.weight());
    return tape.isNumber(this.slope)
      ? `× ${tape.text(this.slope)}`
      : shortened(tape.text(this.slope), WIDEST_RULE, SMALL);
  }

  draw() {
    const { link } = this;
    const { path, label, x, y } = link.route;
    this.line = makeSvg("path", { class: "line", d: path });
    this.tip = makeSvg("title", {});
    const shapes = [this.tip, this.line, makeSvg("path", { class: "reach", d: path })]; // a thin line is hard to point at
    if (!isStraight(link)) shapes.push(makeSvg("path", { class: "arrow", d: `M${x + 1} ${y}l-10 -4.5v9z` }));
    if (label) {
      this.text = svgText(
        link.weight ? "weight" : "slope",
        label.x + label.w / 2,
        label.y + label.h / 2,
        SMALL,
      );
      shapes.push(svgRect("pill", label, label.h / 2), this.text);
    }
    const kind = link.weight ? "weight" : link.source.isCrowd || link.target.isCrowd ? "bundle" : "";
    return (this.element = makeSvg("g", { id: link.id, class: `edge ${kind}` }, ...shapes));
  }

  // `largest` is the size of the largest weight in the picture.
  update(step, largest) {
    const { link, player } = this;
    const isKnown = Boolean(link.weight) || step >= link.step;
    if (this.version === player.version && this.isKnown === isKnown) return;
    Object.assign(this, { isKnown, version: player.version });
    if (this.text) {
      fitText(
        this.text,
        isKnown ? this.label() : player.tape.isNumber(this.slope) ? "× ?" : "?",
        link.route.label.w - 6,
      );
      this.text.classList.toggle("unknown", !isKnown);
    }
    if (!link.weight) return this.tip.remove();
    const [thinnest, widest] = player.data.weightWidths;
    this.line.style.setProperty(
      "--width",
      thinnest + ((widest - thinnest) * Math.abs(this.weight())) / largest || thinnest,
    );
    this.element.classList.toggle("negative", this.weight() < 0);
    setText(this.tip, `${player.graph.nameOf(link.weight)} = ${this.label()}`);
  }
}
