// Why a gradient is zero or tiny, at the numbers that the sliders have now. This is narration/causes/ for
// single numbers, and a test holds the two together.

const CANCELLED = 0.01;
const ALONE = 0.25; // one local derivative is the cause if the other small ones multiply to more than this
const NAMED = 3;

function causesOf(player, node, edges) {
  const { graph, tape, data } = player;
  const size = Math.abs(tape.numbers[graph.gradient(node)]);
  if (node === graph.root || !(size < data.causes.tiny)) return [];
  if (!edges.length) {
    const reason = graph.constants.has(node)
      ? "it is a constant: requires_grad is False for it, or for all that it was computed from"
      : `it only steers ${graph.target}, as a condition or a detached number does, which passes no gradient`;
    return [{ kind: "no path", text: `No path leads to it: ${reason}.` }];
  }
  const path = largestShares(player, node);
  const averaged = size ? averages(player, node, path, edges) : [];
  let found = [];
  if (size * product(averaged.map(({ divisor }) => divisor)) < data.causes.tiny) {
    found = [...edges.flatMap((edge) => bottleneck(player, edge) ?? []), ...cancellations(player, edges)];
    if (found.some(({ kind }) => kind === "cancel")) {
      // So a gradient did arrive, whatever other paths are cut.
      found = found.filter(({ kind }) => kind === "saturated" || kind === "cancel");
    }
    // A path that is cut cannot be why the gradient along the others is small.
    const isExplained = size
      ? found.some(({ kind }) => kind === "saturated" || kind === "cancel")
      : found.length;
    if (!isExplained) found.unshift(...shrinking(player, path));
  }
  return [...Map.groupBy([...found, ...averaged], ({ kind }) => kind).values()].flatMap((alike) => {
    const rest = alike.length - NAMED;
    return [
      ...alike.slice(0, NAMED),
      ...(rest > 0 ? [{ text: `The same happens in ${counted(rest, "more place")}.` }] : []),
    ];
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
  const cause = (kind, words) => ({ kind, text: `${script.equation(node)} ${words}.` });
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
    return { kind: "cancel", text: `Paths cancel at ${graph.names[node]}: ${sums}.` };
  });
}

// Follow the largest share back from the node to the result.
function largestShares({ graph, tape }, node) {
  const [gain, share] = [graph.locals, graph.contributions].map(
    (rows) => (edge) => Math.abs(tape.numbers[rows[edge]]),
  );
  const larger = (best, edge) => ((share(edge) - share(best) || gain(edge) - gain(best)) > 0 ? edge : best);
  const path = [];
  for (let at = node; graph.into[at].length; at = graph.edgeNodes[path.at(-1)])
    path.push(graph.into[at].reduce(larger));
  return path;
}

// If the edge leads into a sum over its count: the terms of that sum.
function termsOfMean({ graph, tape, script }, edge) {
  const [node, position] = [graph.edgeNodes[edge], graph.positions[edge]];
  const operation = script.operation(node);
  if (operation !== "multiply" && !(operation === "divide" && position === 0)) return undefined;
  const by = tape.numbers[graph.operand(node, 1 - position)];
  const count = operation === "divide" ? by : 1 / by;
  if (!(count > 1.5) || !isNear(count, Math.round(count), 1e-6)) return undefined;
  const all = [];
  let total = graph.sources[edge];
  for (
    ;
    total >= 0 && !graph.isLeaf(total) && script.operation(total) === "add";
    [total] = graph.inputs(total)
  ) {
    all.push(graph.inputs(total)[1]);
  }
  const terms = [total, ...all].filter((term) => term >= 0); // sum() starts from a plain 0
  return terms.length === Math.round(count) ? terms : undefined;
}

// The means on the path that the node has little part in, each with how much it divides by.
function averages(player, node, path, edges) {
  const { graph, tape, script } = player;
  const moving = new Set([node]);
  for (const edge of edges.toReversed()) {
    if (moving.has(graph.sources[edge]) && tape.numbers[graph.locals[edge]])
      moving.add(graph.edgeNodes[edge]);
  }
  return path.flatMap((edge) => {
    const terms = termsOfMean(player, edge) ?? [];
    const reached = Math.max(1, terms.filter((term) => moving.has(term)).length);
    if (2 * reached > terms.length) return [];
    const [all, some] = [terms.length, reached].map((count) => count.toLocaleString("en"));
    const shares = `gives each of its ${all} terms 1/${all} of the gradient`;
    const text = `${script.equation(graph.edgeNodes[edge])} ${shares}, and this number has a part in only ${some}.`;
    return { kind: "averaged", text, divisor: terms.length / reached };
  });
}

// A mean's share is no loss, so it is left out of account.
function shrinking(player, path) {
  const { graph, tape, script } = player;
  const gainOf = (edge) =>
    Math.abs(tape.numbers[graph.locals[edge]]) * (termsOfMean(player, edge)?.length ?? 1);
  const small = path.map((edge) => ({ edge, gain: gainOf(edge) })).filter(({ gain }) => gain < 1 - 1e-6);
  if (!small.length) return [];
  const { edge, gain } = small.reduce((least, each) => (each.gain < least.gain ? each : least));
  const smallest = `${tape.text(graph.locals[edge])}, at ${script.equation(graph.edgeNodes[edge])}`;
  const [some, all] = [small, path].map((edges) => edges.length.toLocaleString("en"));
  const text =
    product(small.map((each) => each.gain)) < ALONE * gain
      ? `It vanishes on the way: ${some} of the ${all} local derivatives along its main path are smaller than 1 ` +
        `in size, and they multiply. The smallest is ${smallest}.`
      : `One small local derivative shrinks it: ${smallest}.`;
  return [{ kind: "vanishing", text }];
}
