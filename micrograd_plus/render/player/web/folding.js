// Splits a run of operations into a few boxes: by statement and call where they are known, and else by stretch.
// Each box holds operations that ran one after another, so no arrow can lead back.

const MOST_BOXES = 28;
const MOST_STATEMENTS = 60;
const STRETCHES = 8;
const MOST_CELLS_BY_TURN = 20_000;

class Folding {
  // `turns` says which turn to show of each loop, by the number of its statement. Otherwise it is the last.
  constructor({ graph, program }, turns) {
    Object.assign(this, { graph, program, turns });
    this.loops = [];
  }

  boxes(operations, span = this.program.spansRound(operations[0], operations.at(-1)).at(-1)) {
    let parts = this.parts(span, operations);
    // A statement that is one call, of a function that is one statement, opens straight to what that does.
    while (parts.length === 1 && parts[0].span && !parts[0].isLoose && parts[0].nodes.length > 1) {
      [{ span }] = parts;
      parts = this.parts(span, operations);
    }
    if (parts.length === 1 && operations.length > MOST_BOXES) return this.stretches(operations, span);
    const loose = parts.flatMap((part) => (part.isLoose ? part.nodes : []));
    if (loose.length + parts.filter((part) => !part.isLoose).length <= MOST_BOXES) {
      parts = parts.flatMap((part) => (part.isLoose ? part.nodes.map((node) => this.operation(node)) : part));
    }
    const most = parts.some((part) => part.span?.kind === "statement" && !part.isLoose)
      ? MOST_STATEMENTS
      : MOST_BOXES;
    return (parts.length > most ? this.bundled(parts, span) : parts).map((part) => this.finished(part));
  }

  operation(node) {
    return { role: "operation", nodes: [node], shows: [node] };
  }

  // A part for each child of the span, and for each run of its own operations between them.
  parts(span, operations) {
    const parts = [];
    let done = 0;
    const takeLoose = (stop) => {
      if (stop > done) parts.push({ role: "sum", nodes: operations.slice(done, stop), span, isLoose: true });
    };
    for (const child of span.children) {
      const [first, stop] = [child.first, child.stop].map((node) => countBelow(operations, node));
      if (first === stop) continue;
      takeLoose(first);
      const nodes = operations.slice(first, stop);
      parts.push(
        ...(child.kind === "loop" ? this.oneTurn(child, nodes) : [{ role: child.kind, nodes, span: child }]),
      );
      done = stop;
    }
    takeLoose(operations.length);
    return parts;
  }

  oneTurn(loop, operations) {
    const turns = this.parts(loop, operations).filter((part) => !part.isLoose);
    if (!turns.length) return [{ role: "sum", nodes: operations, span: loop, isLoose: true }];
    const shown = Math.min(this.turns.get(loop.statement.index) ?? Infinity, turns.length - 1);
    const { span, nodes } = turns[shown];
    if (turns.length > 1) this.loops.push({ span: loop, shown, turns: turns.map((turn) => turn.span) });
    const others = (nodes, when, some) => {
      const title = counted(some.length, `${when} turn`);
      const own = some.length ? { title, byTurn: this.byTurn(some) } : { isLoose: true };
      return nodes.length ? [{ role: "more", nodes, span: loop, ...own }] : [];
    };
    const [first, stop] = [nodes[0], nodes.at(-1) + 1].map((node) => countBelow(operations, node));
    return [
      ...others(operations.slice(0, first), "earlier", turns.slice(0, shown)),
      ...this.parts(span, nodes),
      ...others(operations.slice(stop), "later", turns.slice(shown + 1)),
    ];
  }

  // What the loop's last statement gave in each of these turns, as one array. It shows a gradient fade or grow.
  byTurn(turns) {
    const lasts = turns.map(({ span }) => span.children.findLast((child) => child.result));
    const [{ statement, result, title, shown } = {}] = lasts;
    const isAlike = (span) =>
      span?.statement === statement && span.result.shows.length === result.shows.length;
    if (!result || !lasts.every(isAlike)) return undefined;
    const shows = lasts.flatMap((span) => span.result.shows);
    const shape = [lasts.length, ...result.shape];
    const isSmall = new Figures(this.graph, { shows, shape }).count <= MOST_CELLS_BY_TURN;
    return isSmall ? { shows, shape, subtitle: `${shown ?? title}, turn by turn` } : undefined;
  }

  // Many calls or turns go ten or a hundred to a box.
  bundled(parts, span) {
    const named = parts.filter((part) => part.span && !part.isLoose);
    const each = roundChunk(named.length, MOST_BOXES / 2);
    if (each === 1)
      return this.stretches(
        parts.flatMap((part) => part.nodes),
        span,
      );
    this.loops = [];
    let count = 0;
    const chunks = Map.groupBy(parts, (part) =>
      Math.floor(Math.max(0, (count += Number(!part.isLoose)) - 1) / each),
    );
    return [...chunks].map(([index, some]) => {
      const own = named.slice(index * each, (index + 1) * each).map((part) => part.span);
      const [first, last] = [own[0], own.at(-1)].map((one) => span.children.indexOf(one) + 1);
      const title = first === last || !first ? own[0].title : `${own[0].kind}s ${first} to ${last}`;
      return { role: "call", nodes: some.flatMap((part) => part.nodes), span, title };
    });
  }

  // With nothing else to go by, cut where a result is finished: after the node that is kept the longest.
  stretches(operations, span) {
    const outlets = this.outlets(operations).length;
    const count =
      outlets > 1 && outlets <= MOST_BOXES ? outlets : Math.min(STRETCHES, Math.ceil(operations.length / 12));
    const length = operations.length / count;
    const life = (at) =>
      Math.min(this.graph.lastUser[operations[at]], operations.at(-1) + 1) - operations[at];
    const isOutlet = (at) => this.graph.lastUser[operations[at]] > operations.at(-1);
    const cuts = range(1, count).map((cut) => {
      const near = range(Math.ceil((cut - 0.5) * length), Math.ceil((cut + 0.5) * length)).map(
        (at) => at - 1,
      );
      const merit = (at) => (isOutlet(at) ? 1e9 : life(at)) - Math.abs(at + 1 - cut * length) / length;
      return near.reduce((best, at) => (merit(at) > merit(best) ? at : best)) + 1;
    });
    return [0, ...cuts]
      .map((first, at) => operations.slice(first, cuts[at]))
      .filter((nodes) => nodes.length)
      .map((nodes) => this.finished({ role: "sum", nodes, span, isLoose: true }));
  }

  outlets(operations) {
    return operations.filter((node) => this.graph.lastUser[node] > operations.at(-1));
  }

  // Say what a box is called, and which numbers it shows.
  finished(part) {
    if (part.shows) return part;
    const { nodes, span, isLoose, title } = part;
    if (isLoose && nodes.length === 1) return this.operation(nodes[0]);
    const isOwn = !isLoose && !title;
    const result =
      isOwn && span.result?.shows.some((node) => node >= nodes[0] && node <= nodes.at(-1)) && span.result;
    const { shows, shape } = result || { shows: part.role === "more" ? [] : this.outlets(nodes) };
    const own = result && span.shown ? `${span.title} · shows ${span.shown}` : span.title;
    const names = () => shows.map((node) => this.graph.names[node]);
    const code = span.statement?.value.replace(/\s+/g, " ") || span.place;
    // One operation is folded too, if its statement made it a constant or put its result in a list.
    const isItsLeaf = (port) => this.graph.feeds[port] >= span.first;
    return {
      ...part,
      shows,
      shape,
      isWhole: nodes.length > 1 || shows.length > 1 || (isOwn && this.graph.ports(nodes[0]).some(isItsLeaf)),
      isOwn,
      title:
        title ??
        (isOwn ? own : shows.length > 2 ? `${names()[0]} … ${names().at(-1)}` : names().join(", ")),
      subtitle: (isOwn && code) || counted(nodes.length, "operation"),
      ...part.byTurn,
    };
  }
}

// The first of 1, 5, 10, 50, 100 and so on that splits `count` things into at most `most` chunks.
function roundChunk(count, most) {
  let size = 1;
  while (count > size * most) size *= String(size)[0] === "1" ? 5 : 2;
  return size;
}
