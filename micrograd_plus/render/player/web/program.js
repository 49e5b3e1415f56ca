// The tree of calls and statements (see program.py). A span made the nodes from `first` up to `stop`.

class Program {
  constructor({ spans, statements, bundles }, graph) {
    const unpacked = (bundle) => ({ ...bundle, shows: runningSums(bundle.shows) });
    this.statements = statements.map((statement, index) => ({ ...statement, index, runs: [] }));
    this.bundles = bundles.map(unpacked).filter(({ shows }) => shows.length > 1);
    this.bundleOf = new Array(graph.names.length);
    for (const bundle of this.bundles) for (const node of bundle.shows) this.bundleOf[node] ??= bundle;
    [this.tree] = spans;
    const unfinished = []; // the spans that still wait for children
    for (const span of spans) {
      Object.assign(span, { children: [], statement: this.statements[span.statement] });
      span.result &&= unpacked(span.result);
      span.statement?.runs.push(span);
      const parent = unfinished.at(-1);
      if (parent && parent.children.push(span) === parent.childCount) numberCalls(unfinished.pop());
      if (span.childCount) unfinished.push(span);
    }
  }

  // The statement that a box stands for, or else the innermost that made all of it.
  statementOf(box) {
    if (!box?.nodes?.length) return undefined;
    const round = () => this.spansRound(box.nodes[0], box.nodes.at(-1)).findLast((span) => span.statement);
    return box.span?.statement ?? round()?.statement;
  }

  // The spans that hold all the nodes from `first` to `last`, from the program inward.
  spansRound(first, last = first) {
    const spans = [];
    for (let span = this.tree; span && last < span.stop;) {
      spans.push(span);
      const { children } = span;
      span = children[countWhile(children, (child) => child.first <= first) - 1];
    }
    return spans;
  }
}

// Each call knows its place among those like it, whichever of them a view shows.
function numberCalls({ children }) {
  const calls = children.filter((child) => child.kind === "call");
  for (const alike of Map.groupBy(calls, (call) => call.title).values()) {
    if (alike.length > 1) alike.forEach((call, at) => (call.place = `call ${at + 1} of ${alike.length}`));
  }
}
