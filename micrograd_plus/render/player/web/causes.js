// Why a gradient is zero or tiny, at the numbers that the sliders have now. This is narration/causes.py for
// single numbers, and a test holds the two together.

const CANCELLED = 0.01;
const NAMED = 3;

function causesOf(player, node, edges) {
  const { graph, tape, data } = player;
  if (data.routes) return (data.routes.causes[node] ?? []).map((text) => ({ text }));
  const size = Math.abs(tape.numbers[graph.gradient(node)]);
  if (node === graph.root || !(size < data.causes.tiny)) return [];
  if (!edges.length) {
    const reason = `it only steers ${graph.target}, as a condition or a detached number does, which passes no gradient`;
    return [{ kind: "no path", node, text: `No path leads to it: ${reason}.` }];
  }
  const found = [...edges.flatMap((edge) => bottleneck(player, edge) ?? []), ...cancellations(player, edges)];
  // A path that is cut cannot be why the gradient along the others is small.
  const isExplained = size
    ? found.some(({ kind }) => kind === "saturated" || kind === "cancel")
    : found.length;
  const all = isExplained ? found : [...shrinking(player, node), ...found];
  return [...Map.groupBy(all, ({ kind }) => kind).values()].flatMap((alike) => {
    const rest = alike.slice(NAMED);
    const more = rest.length
      ? [{ ...rest[0], text: `The same happens in ${counted(rest.length, "more place")}.` }]
      : [];
    return [...alike.slice(0, NAMED), ...more];
  });
}

// An edge that had a gradient to pass on, and passed on nothing or next to nothing.
function bottleneck({ graph, tape, script, data }, edge) {
  const node = graph.edgeNodes[edge];
  const [arrived, passed, local] = [graph.gradient(node), graph.contributions[edge], graph.locals[edge]].map(
    (row) => Math.abs(tape.numbers[row]),
  );
  if (!arrived || !(passed < data.causes.saturated * arrived)) return undefined;
  const operation = script.operation(node);
  const source = graph.names[graph.sources[edge]];
  const state = `${source} = ${tape.text(graph.values[graph.sources[edge]])}`;
  const cause = (kind, words) => ({ kind, node, text: `${script.equation(node)} ${words}.` });
  if (operation === "sigmoid" || operation === "tanh") {
    const tiny = passed ? `is only ${formatNumber(passed / arrived)}` : "rounds to 0";
    return cause("saturated", `is saturated: ${state} is so far from 0 that the local derivative ${tiny}`);
  }
  if (passed || local) return undefined; // small, or so small that it underflowed
  if (operation === "relu") {
    return cause("inactive relu", `is an inactive ReLU: ${state} is not above 0, so it passes nothing back`);
  }
  const factor = zeroFactor(graph, operation, edge);
  if (factor)
    return cause(
      "zero factor",
      `has a zero factor: ${factor} is 0, so a change in ${source} changes nothing`,
    );
  return cause("flat", `is flat at ${state}: the local derivative is 0`);
}

// What the edge's source is multiplied by, if that is 0.
function zeroFactor(graph, operation, edge) {
  const [node, position] = [graph.edgeNodes[edge], graph.positions[edge]];
  const half = graph.ports(node).length >> 1;
  const partner = (position + half) % (2 * half);
  if (!["weighted_sum", "multiply", "divide"].includes(operation)) return undefined;
  if (graph.tape.numbers[graph.operand(node, partner)] !== 0) return undefined;
  return graph.names[graph.inputs(node)[partner]] ?? "the constant beside it";
}

function cancellations({ graph, tape }, edges) {
  return [...new Set(edges.map((edge) => graph.sources[edge]))].flatMap((node) => {
    const shares = graph.into[node].map((edge) => tape.numbers[graph.contributions[edge]]);
    if (!(Math.abs(tape.numbers[graph.gradient(node)]) < CANCELLED * extent(shares).size)) return [];
    const [up, down] = [Math.max, Math.min].map((side) =>
      formatNumber(sum(shares.map((share) => side(share, 0)))),
    );
    const sums = `the positive contributions add up to ${up}, and the negative ones to ${down}`;
    return { kind: "cancel", node, text: `Paths cancel at ${graph.names[node]}: ${sums}.` };
  });
}

// Follow the largest share back from the node to the result, and see what shrank it.
function shrinking({ graph, tape, script }, node) {
  const [gain, share] = [graph.locals, graph.contributions].map(
    (rows) => (edge) => Math.abs(tape.numbers[rows[edge]]),
  );
  const path = [];
  for (let at = node; graph.into[at].length; at = graph.edgeNodes[path.at(-1)]) {
    path.push(
      graph.into[at].reduce((best, edge) =>
        (share(edge) - share(best) || gain(edge) - gain(best)) > 0 ? edge : best,
      ),
    );
  }
  const small = path.filter((edge) => gain(edge) < 1);
  if (!small.length) return [];
  const edge = small.reduce((least, each) => (gain(each) < gain(least) ? each : least));
  const smallest = `${tape.text(graph.locals[edge])}, at ${script.equation(graph.edgeNodes[edge])}`;
  const [some, all] = [small, path].map((edges) => edges.length.toLocaleString("en"));
  const text =
    small.length === 1
      ? `One small local derivative shrinks it: ${smallest}.`
      : `It vanishes on the way: ${some} of the ${all} local derivatives along its main path are smaller than 1 ` +
        `in size, and they multiply. The smallest is ${smallest}.`;
  return [{ kind: "vanishing", node: graph.edgeNodes[edge], text }];
}
