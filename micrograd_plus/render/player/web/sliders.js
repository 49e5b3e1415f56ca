// The Sliders panel: change a leaf or an activation, or take a step of gradient descent.

const MOST_SLIDERS = 40;

class Sliders {
  constructor(player) {
    this.player = player;
    this.element = make("div.sliders");
    const { graph, data } = player;
    const { reason, locks, branches, learners } = data.sliders;
    if (reason) {
      this.element.append(make("h2", {}, "No sliders here"), make("p.note", {}, reason));
      return;
    }
    const leafOf = (node) => ({
      node,
      name: graph.names[node],
      row: graph.values[node],
      gradient: graph.gradient(node),
      isConstant: graph.constants.has(node),
      lock: locks[node],
      branch: branches[node],
    });
    this.leaves = new Map(graph.leaves.map((node) => [node, leafOf(node)]));
    this.free = [...this.leaves.values()].filter((leaf) => !leaf.lock && !leaf.isConstant);
    this.learners = new Set(learners.map((node) => this.leaves.get(node)).filter((leaf) => !leaf.lock));
    this.ranges = new Map();
    this.nudge = new Nudge(player);
    this.descent = new Descent(player, this.learners, () => this.ranges.clear());
    this.switches = new Switches(player, (edits) => this.change(edits));
    this.list = make("section.list");
    this.readout = make("p.readout");
    this.allLearn = make("input", {
      type: "checkbox",
      id: "all-learn",
      onchange: () => this.learn(this.free, this.allLearn.checked),
    });
    const limits =
      "The page reruns the operations that Python recorded. Plain numbers, and any read with .data, stay constant.";
    const heading = make(
      "div.row",
      {},
      make("h2", {}, "Drag a number"),
      make("label.note.all", {}, "learns", this.allLearn),
    );
    const parts = [
      this.readout,
      heading,
      this.list,
      this.nudge.element,
      this.descent.element,
      this.switches.element,
    ];
    this.element.append(...parts, make("p.note", {}, limits));
  }

  render() {
    if (!this.leaves) return;
    const { view, target, version } = this.player;
    if (view === this.view && target === this.target && version === this.version) return this.markChosen();
    const picked = target !== this.target && this.leaves.get(target?.node);
    const isNewView = view !== this.view;
    Object.assign(this, { view, target, version });
    if (picked) this.chosen = picked;
    if (isNewView) this.switches.build();
    if (isNewView || picked) this.buildList();
    this.update();
  }

  subject() {
    return this.chosen ? [this.view.partFor(this.chosen), this.view.boxes.at(-1)] : [];
  }

  markChosen() {
    this.player.stage.showPaths([], [this.view.partFor(this.chosen)]);
  }

  change(edits) {
    this.descent.forget();
    this.player.change(edits);
  }

  learn(leaves, shouldLearn) {
    for (const leaf of leaves) this.learners[shouldLearn ? "add" : "delete"](leaf);
    this.update();
  }

  update() {
    const { graph, tape, result } = this.player;
    const { chosen, learners, free } = this;
    this.markChosen();
    for (const control of [...this.rows, this.switches]) control.update();
    Object.assign(this.allLearn, {
      checked: learners.size === free.length,
      indeterminate: learners.size > 0 && learners.size < free.length,
    });
    const facts = [
      [result.name, result.row, "value"],
      [graph.gradientName(chosen.name), chosen.gradient, "grad"],
    ].slice(0, chosen.isConstant ? 1 : 2);
    refill(
      this.readout,
      facts.map(([name, row, colour]) => make("span", {}, sentence([`${name} = `, { row, colour }], tape))),
    );
    this.descent.render();
    this.nudge.element.hidden = Boolean(chosen.lock) || chosen.isConstant;
    if (!this.nudge.element.hidden) this.nudge.render(chosen, this.rangeOf(chosen));
  }

  // A round range about zero that holds the leaf's number. Until a reset it only grows, so the thumb never jumps.
  rangeOf(leaf) {
    const size = Math.abs(this.player.tape.numbers[leaf.row]);
    if (!(size <= this.ranges.get(leaf))) {
      const wanted = size > 1.5 || (size > 0 && size < 1e-3) ? 2 * size : 3;
      const unit = 10 ** Math.floor(Math.log10(wanted));
      this.ranges.set(leaf, Math.min(Math.ceil(wanted / unit) * unit, 1e300));
    }
    return [-this.ranges.get(leaf), this.ranges.get(leaf)];
  }

  buildList() {
    const { boxes, links } = this.view;
    const singles = [
      ...boxes.filter((box) => box.shows.length === 1).map((box) => box.shows[0]),
      ...boxes.map((box) => box.bias?.node),
    ];
    const inView = new Set([...singles, ...links.map((link) => link.weight?.node)]);
    const rank = ({ node }) => 2 * !inView.has(node) + this.player.graph.parameters.has(node);
    const listed = [...this.leaves.values()].sort((a, b) => rank(a) - rank(b)).slice(0, MOST_SLIDERS);
    this.chosen ??= listed.find((leaf) => this.learners.has(leaf)) ?? listed[0];
    if (!listed.includes(this.chosen)) listed.unshift(this.chosen);
    this.rows = listed.map((leaf) => this.slider(leaf));
    const rest = this.leaves.size - listed.length;
    const more =
      rest > 0 &&
      make("p.note", {}, `${rest.toLocaleString("en")} more: find one by name, or click it in the graph.`);
    refill(
      this.list,
      this.rows.map((row) => row.element),
      more,
    );
    for (const row of this.rows) row.update();
    scrollWithin(this.list, this.list.querySelector(".chosen"));
  }

  slider(leaf) {
    const { player } = this;
    const disabled = Boolean(leaf.lock);
    const choose = () => {
      this.chosen = leaf;
      this.update();
      player.stage.aim();
    };
    const set = (number) => {
      this.chosen = leaf;
      this.change([[leaf.row, number]]);
    };
    const range = make("input", {
      type: "range",
      disabled,
      ariaLabel: leaf.name,
      oninput: () => set(range.valueAsNumber),
    });
    const field = numberField(() => player.tape.numbers[leaf.row], set, {
      disabled,
      ariaLabel: `Value of ${leaf.name}`,
    });
    const learns = make("input", {
      type: "checkbox",
      disabled: disabled || leaf.isConstant,
      ariaLabel: `Descent changes ${leaf.name}`,
    });
    learns.onchange = () => this.learn([leaf], learns.checked);
    const name = make("button.name", { title: `Nudge ${leaf.name}`, onclick: choose }, leaf.name);
    const element = make("div.slider", { "data-name": leaf.name }, name, range, field.element, learns);
    element.classList.toggle("long", leaf.name.length > 8);
    if (leaf.lock) element.append(make("p.caveat", {}, `Fixed: it feeds ${leaf.lock}.`));
    else if (leaf.branch)
      element.append(make("p.caveat", {}, `Python compared ${leaf.branch}, and may have branched.`));
    const update = () => {
      const [min, max] = this.rangeOf(leaf);
      const step = 10 ** (Math.floor(Math.log10(max)) - 2);
      Object.assign(range, { min, max, step, value: player.tape.numbers[leaf.row] });
      field.update();
      learns.checked = this.learners.has(leaf);
      element.classList.toggle("chosen", leaf === this.chosen);
    };
    return { element, update };
  }
}

// It takes each number as it is typed. Were it to wait until the focus leaves, the page would change under the
// click that takes the focus, and lose it.
function numberField(get, set, properties) {
  let [before, isTyping] = [undefined, false];
  const take = (number) => {
    isTyping = true;
    if (!Number.isNaN(number) && number !== get()) set(number);
    isTyping = false;
  };
  const update = () => {
    if (isTyping || element.validity.customError) return;
    element.value = formatNumber(get());
  };
  const oninput = () => {
    before ??= get();
    element.setCustomValidity("");
    take(parseNumber(element.value));
  };
  const onchange = () => {
    const number = parseNumber(element.value);
    element.setCustomValidity(Number.isNaN(number) ? NOT_A_NUMBER : "");
    take(element.reportValidity() ? number : (before ?? NaN)); // "2,5" must not leave its 2 behind
    before = undefined;
    update();
  };
  const element = make("input.number", { ...properties, oninput, onchange });
  return {
    element,
    update: () => {
      if (!isTyping) element.setCustomValidity("");
      update();
    },
  };
}
