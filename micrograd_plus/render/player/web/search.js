// The search field: it finds any node, list or array by its name, and one number of an array by its index.

const MOST_MATCHES = 8;

// So that w12 finds w₁₂, and a name is found with either kind of quote.
const simplified = (name) => name.normalize("NFKD").replaceAll("'", '"').replace(/\s/g, "");

class Search {
  constructor(player) {
    this.player = player;
    this.field = byId("search");
    this.field.oninput = this.field.onfocus = () => this.list(this.matches(this.field.value));
    this.field.onblur = () => this.list(undefined);
    this.field.onkeydown = (event) => this.press(event);
    byId("matches").onpointerdown = (event) => event.preventDefault(); // or the field would lose the focus first
  }

  // Each has a name, and either a node or the cells of a list.
  everything() {
    const { graph, program } = this.player;
    const all = [...program.bundles, ...graph.names.map((name, node) => ({ name, node }))];
    return all.map((each) => ({
      ...each,
      key: simplified(each.name),
      lower: simplified(each.name).toLowerCase(),
    }));
  }

  matches(typed) {
    const wanted = simplified(typed);
    if (!wanted) return undefined;
    const all = (this.all ??= this.everything());
    const lower = wanted.toLowerCase();
    const rank = (each) =>
      each.name === typed ? 0 : each.key === wanted ? 1 : each.lower.startsWith(lower) ? 2 : 3;
    const found = all.filter((each) => each.lower.includes(lower)).sort((a, b) => rank(a) - rank(b));
    return [...(rank(found[0] ?? { lower: "" }) > 1 ? this.cellsNamed(wanted) : []), ...found];
  }

  // W[3, 4] or W[3][4], where W is an array.
  cellsNamed(wanted) {
    const { graph, tape } = this.player;
    const indices = wanted.match(/(\[\d+(,\d+)*\])+$/)?.[0];
    const place = indices?.match(/\d+/g).map(Number);
    return (place ? this.all : []).flatMap(({ key, node }) => {
      const shape = wanted.startsWith(key) ? tape.shape(graph.values[node]) : [];
      const own = place.slice(-shape.length);
      const isIt = shape.length && wanted.slice(key.length).replaceAll("][", ",") === `[${own}]`;
      if (!isIt || own.length < shape.length || own.some((index, axis) => index >= shape[axis])) return [];
      const at = own.reduce((sofar, index, axis) => sofar * shape[axis] + index, 0);
      return { name: graph.nameOf({ node, at }), node, at };
    });
  }

  // The target that a link or the user names exactly, if there is one.
  named(name) {
    const [first] = this.matches(name) ?? [];
    return first && (simplified(first.name) === simplified(name) || first.at !== undefined)
      ? this.targetOf(first)
      : undefined;
  }

  targetOf({ name, node, at, shows, shape }) {
    if (!shows) return { node, at };
    const figures = new Figures(this.player.graph, { shows, shape });
    return { ...figures.steepest(), among: { name, figures } };
  }

  list(found, active = 0) {
    Object.assign(this, { found: found?.slice(0, MOST_MATCHES), total: found?.length, active });
    this.draw();
  }

  draw() {
    const { found, total, active } = this;
    const options = found?.map((match, at) => {
      const shape = match.shape ? make("small", {}, ` ${shapeText(match.shape)}`) : [];
      const properties = {
        id: `match-${at}`,
        role: "option",
        ariaSelected: at === active,
        onclick: () => this.pick(match),
      };
      return make("li", properties, match.name, shape);
    });
    const rest = total
      ? total > MOST_MATCHES && `${(total - MOST_MATCHES).toLocaleString("en")} more`
      : "No name here has that in it.";
    refill(byId("matches"), options ?? [], rest && make("li.note", {}, rest));
    byId("matches").hidden = !found;
    this.field.ariaExpanded = Boolean(found);
    this.field.setAttribute("aria-activedescendant", total ? `match-${active}` : "");
  }

  press(event) {
    if (event.key === "Escape") return this.field.blur();
    if (!this.total) return;
    if (event.key === "Enter") return this.pick(this.found[this.active]);
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    this.active = (this.active + by + this.found.length) % this.found.length;
    this.draw();
  }

  pick(match) {
    this.field.value = match.name;
    this.field.blur();
    this.player.find(this.targetOf(match));
  }
}
