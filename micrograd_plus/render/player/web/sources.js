// What feeds the boxes of a view: leaves, and nodes from outside it. A list of them is one box.

const MOST_SINGLES = 8; // inputs of one box
const MOST_LISTS = 3; // that feed the same folded boxes
const SINGLES_IN_A_COLUMN = 3;

// Adds the sources to the boxes, and links them all. `spare` are leaves to show though nothing here reads them.
function withSources({ graph, program }, boxes, spare) {
  const owner = new Map(boxes.flatMap((box) => box.nodes.map((node) => [node, box])));
  const readers = new Map(spare.map((node) => [node, new Set()]));
  const crossing = []; // the ports at which a number enters a box
  for (const box of boxes) {
    for (const node of box.nodes) {
      for (let port = graph.starts[node]; port < graph.starts[node + 1]; port++) {
        const source = graph.feeds[port];
        if (source < 0 || owner.get(source) === box) continue;
        crossing.push([port, box]);
        if (!owner.has(source)) readers.set(source, (readers.get(source) ?? new Set()).add(box));
      }
    }
  }
  // What is left out reads the same weights as what is shown. An arrow from each would bury the picture.
  const isShown = (box) => box.role !== "more";
  const isPlain = (box) => !box.isWhole && graph.ports(box.nodes[0]).length <= MOST_SINGLES;
  // A leaf that a folded box made for itself, as other engines do of each constant, is inside that box.
  const isInner = (node) => {
    const [box, other] = readers.get(node);
    return (
      box?.isWhole && !other && graph.isLeaf(node) && node >= (box.isOwn ? box.span.first : box.nodes[0])
    );
  };
  for (const node of [...readers.keys()].filter(isInner)) readers.delete(node);
  const families = Map.groupBy([...readers.keys()].sort(ascending), (node) => {
    const users = [...readers.get(node)];
    if (users.length && users.every(isPlain)) return node;
    if (!graph.tape.isNumber(graph.values[node])) return node;
    return (
      program.bundleOf[node] ?? `${boxes.indexOf(users.find(isShown) ?? users[0])} ${sourceRole(graph, node)}`
    );
  });
  const apart = [...families].flatMap(([family, nodes]) => {
    const users = nodes.flatMap((node) => [...readers.get(node)]);
    if (users.length && !users.some(isShown)) return [];
    const isFew = nodes.length <= (family.shows ? 1 : 3);
    return isFew
      ? nodes.map((node) => sourceBox(graph, [node]))
      : sourceBox(graph, nodes, family.shows && family);
  });
  // Where many feed the same folded boxes, as all the weights of a model do, they wait behind one click.
  const audience = (source) => {
    const users = [...new Set(source.nodes.flatMap((node) => [...readers.get(node)].filter(isShown)))];
    return users.some(isPlain) ? source : String(users.map((box) => boxes.indexOf(box)).sort());
  };
  const sources = [...Map.groupBy(apart, audience).values()].flatMap((some) =>
    some.length > MOST_LISTS ? crowdOf(graph, some) : some,
  );
  for (const box of sources) for (const node of box.nodes) owner.set(node, box);
  const links = new Map();
  for (const [port, target] of crossing) {
    const source = owner.get(graph.feeds[port]);
    if (!source || (source.isSource && !isShown(target))) continue;
    const isSingle = !target.isWhole && source.shows.length === 1 && source.shows[0] === graph.feeds[port];
    const ofTarget = links.get(target) ?? links.set(target, new Map()).get(target);
    const key = isSingle ? port : source; // a + a gets two links
    if (!ofTarget.has(key)) ofTarget.set(key, { source, target, ports: [], hasSlope: isSingle });
    ofTarget.get(key).ports.push(port);
  }
  return inColumns(
    [...sources, ...boxes],
    [...links.values()].flatMap((some) => [...some.values()]),
  );
}

const sourceRole = (graph, node) =>
  !graph.isLeaf(node) ? "outside" : graph.parameters.has(node) ? "parameter" : "input";

function sourceBox(graph, nodes, bundle) {
  const role = sourceRole(graph, nodes[0]);
  const box = { role, nodes, shows: nodes, isSource: true, title: graph.names[nodes[0]] };
  if (nodes.length === 1) return box;
  if (bundle?.shows.filter((node) => node >= 0).length === nodes.length)
    return { ...box, ...bundle, title: bundle.name };
  const ends = `${box.title} … ${graph.names[nodes.at(-1)]}`;
  const stem = ends.match(/^(.+)\[[^[\]]*\] … \1\[[^[\]]*\]$/)?.[1]; // a row of a matrix
  return {
    ...box,
    title: stem && stem !== bundle?.name ? stem : ends,
    subtitle: counted(nodes.length, "number"),
  };
}

function crowdOf(graph, members) {
  const isLearned = members.every(({ role }) => role === "parameter");
  const stems = [...new Set(members.map(({ title }) => title.match(/^.[^[.#]*/)[0]))];
  const count = sum(
    members.flatMap(({ nodes }) => nodes.map((node) => product(graph.tape.shape(graph.values[node])))),
  );
  return {
    role: members[0].role,
    nodes: members.flatMap(({ nodes }) => nodes).sort(ascending),
    shows: [],
    isSource: true,
    members,
    title:
      stems.length > 1 && isLearned
        ? "parameters"
        : stems.length > 3
          ? `${stems[0]} … ${stems.at(-1)}`
          : stems.join(", "),
    subtitle: `${counted(count, "number")} in ${members.length} parts`,
  };
}

// The inside of a source: its parts or its numbers, or else its rows or some other chunks.
function listed({ graph }, { nodes, members, shape = [] }) {
  const things = members ?? nodes;
  const row =
    nodes.length === product(shape) && shape[0] <= MOST_BOXES && shape[0] > 1 && nodes.length / shape[0];
  const each = things.length <= MOST_BOXES ? 1 : row || roundChunk(things.length, MOST_BOXES);
  const count = Math.ceil(things.length / each);
  const tall = Math.max(SINGLES_IN_A_COLUMN, Math.floor(Math.sqrt(count)));
  const boxes = range(0, count).map((at) => {
    const some = things.slice(at * each, (at + 1) * each);
    const box = !members ? sourceBox(graph, some) : some.length > 1 ? crowdOf(graph, some) : some[0];
    return { ...box, column: Math.floor(at / tall) };
  });
  return { boxes, links: [] };
}

// Put each box as far right as it can go, so that a weight stands beside its first use.
function inColumns(boxes, links) {
  const into = Map.groupBy(links, (link) => link.target);
  for (const box of boxes) box.column = 0;
  for (const box of boxes.toReversed()) {
    for (const { source } of into.get(box) ?? []) source.column = Math.min(source.column, box.column - 1);
  }
  const first = Math.min(...boxes.map((box) => box.column));
  for (const box of boxes) box.column -= first;
  return { boxes: boxes.sort((a, b) => a.column - b.column), links };
}
