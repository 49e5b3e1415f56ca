// The menus that switch activations, and the titles that name them.

const MOST_MENUS = 40;

class Switches {
  constructor(player, onSwitch) {
    Object.assign(this, { player, onSwitch });
    this.element = make("section.switches");
  }

  build() {
    const { graph, view, data } = this.player;
    const { switches } = data.sliders;
    const inView = new Set(view.boxes.flatMap((box) => box.shows));
    const layers = [...Map.groupBy(switches, (one) => one.layer ?? "all")].filter(
      ([, some]) => some.length > 1,
    );
    const neurons = switches.filter(
      ({ nodes }) => switches.length === 1 || nodes.some((node) => inView.has(node)),
    );
    const nameOf = ({ nodes }) => graph.names[nodes.find((node) => inView.has(node)) ?? nodes[0]];
    this.menus = [
      ...layers.map(([name, some]) => this.menu(name === "all" && layers.length > 1 ? "others" : name, some)),
      ...neurons.slice(0, MOST_MENUS).map((one) => this.menu(nameOf(one), [one])),
    ];
    this.element.hidden = !this.menus.length;
    const title = make("h2", {}, switches.length > 1 ? "Activations" : "Activation");
    refill(
      this.element,
      title,
      make(
        "div",
        {},
        this.menus.map((menu) => menu.element),
      ),
    );
  }

  update() {
    for (const menu of this.menus) menu.update();
  }

  menu(name, switches) {
    const { player } = this;
    const nodes = switches.map((one) => one.nodes[0]);
    const onchange = () => this.onSwitch(switches.map(({ row }) => [row, menu.selectedIndex]));
    const options = player.data.sliders.activations.map((activation) => make("option", {}, activation));
    const menu = make(
      "select",
      { onchange },
      options,
      make("option", { hidden: true, disabled: true }, "mixed"),
    );
    const uses =
      switches.length === 1 &&
      switches[0].nodes.length > 1 &&
      make("small", {}, ` ×${switches[0].nodes.length}`);
    const title = uses ? `Switches all ${switches[0].nodes.length} calls of this neuron` : "";
    return {
      element: make("label", { "data-name": name, title }, make("span", {}, name, uses || []), menu),
      update: () => (menu.value = chosenActivation(player.script, nodes)),
    };
  }
}

function chosenActivation(script, nodes) {
  const chosen = new Set(nodes.map((node) => script.operation(node)));
  return chosen.size === 1 ? [...chosen][0] : "mixed";
}

// Keeps a title such as "layer 1 · tanh" in step with the switches of its boxes.
function withActivation({ script }, title, boxes) {
  const nodes = boxes.flatMap((box) => box.shows).filter((node) => script.switchOf.has(node));
  if (!nodes.length) return title;
  return title.replace(
    new RegExp(`· (${script.activations.join("|")})\\b`),
    `· ${chosenActivation(script, nodes)}`,
  );
}
