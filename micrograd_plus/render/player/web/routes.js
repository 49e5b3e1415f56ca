// Finds the paths from the result to a node. There can be 2^200 of them, so each node on the way keeps only
// its largest few. The edges come in the order of the backward pass: all that reach a node, before any leave it.

const MOST_PATHS = 8;

function edgesTowards({ edgeNodes, sources, names }, target) {
  const leadsThere = new Uint8Array(names.length);
  leadsThere[target] = 1;
  const edges = [];
  for (let edge = sources.length - 1; edge >= 0; edge--) {
    if (!leadsThere[sources[edge]]) continue;
    leadsThere[edgeNodes[edge]] = 1;
    edges.push(edge);
  }
  return edges.reverse();
}

// Each path has its edges and its product. Through arrays only Python can rank them: see routes.py.
function findPaths({ graph, tape, data }, target) {
  const edges = edgesTowards(graph, target);
  const counts = new Float64Array(graph.names.length);
  counts[graph.root] = 1;
  for (const edge of edges) counts[graph.sources[edge]] += counts[graph.edgeNodes[edge]];
  const hop = (at) => {
    const [edge, before, row] = data.routes.hops[at];
    return {
      edge,
      product: tape.numbers[row],
      get before() {
        return before < 0 ? undefined : hop(before);
      },
    };
  };
  const ends = data.routes ? (data.routes.ends[target] ?? []).map(hop) : largestPaths(graph, edges, target);
  return {
    count: counts[target],
    edges,
    paths: ends.map((end) => ({ product: end.product, edges: edgesUpTo(end) })),
  };
}

function largestPaths({ edgeNodes, sources, locals, root, seed, tape }, edges, target) {
  const reached = new Map([[root, [{ size: 0, product: tape.numbers[seed] }]]]);
  for (const edge of edges) {
    const best = reached.get(sources[edge]) ?? [];
    const slope = tape.numbers[locals[edge]];
    const gain = Math.log(Math.abs(slope)); // sizes are logarithms, which cannot overflow
    for (const before of reached.get(edgeNodes[edge])) {
      const size = before.size + gain;
      const at = countWhile(best, (path) => !(path.size < size));
      if (at === MOST_PATHS) break;
      best.splice(at, 0, { size, product: before.product * slope, edge, before });
      best.length = Math.min(best.length, MOST_PATHS);
    }
    reached.set(sources[edge], best);
  }
  return reached.get(target) ?? [];
}

function edgesUpTo(end) {
  const edges = [];
  for (let link = end; link.before; link = link.before) edges.push(link.edge);
  return edges.reverse();
}
