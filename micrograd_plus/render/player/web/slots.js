// Decides what stands above what. The picture is a row of stages: boxes in the even ones, and the labels of
// links in the odd ones. A link stops at each stage on its way, and long links from one box share a cable.

const [PADDING, HEADING] = [12, 38]; // of a group's panel
const [ROW_GAP, GROUP_GAP, CABLE_GAP] = [20, 9, 10];
const WEIGHT_PITCH = 19; // between the labels of the weights into one neuron
const [ORDERING_SWEEPS, PLACING_SWEEPS] = [6, 40];

// A link from one layer straight to the next needs no slot between them.
function isStraight({ source, target, weight, isWhole }) {
  return Boolean(source.group && (target.group || weight)) && target.column === source.column + 1 && !isWhole;
}

class Slots {
  // Each box has a `size`, and each link with a label has its `labelWidth`.
  constructor({ boxes, links }) {
    this.stages = range(0, 2 * Math.max(...boxes.map((box) => box.column)) + 1).map(() => []);
    this.of = new Map();
    const labelled = Map.groupBy(
      links.filter((link) => link.labelWidth && isStraight(link)),
      (link) => link.target,
    );
    const into = Map.groupBy(links, (link) => link.target);
    const pitch = (box) => (labelled.has(box) ? WEIGHT_PITCH * into.get(box).length : 0);
    for (const [unit, members] of Map.groupBy(boxes, (box) => box.group ?? box))
      this.addBoxes(unit, members, pitch);
    this.cables = new Map(boxes.map((box) => [box, []]));
    this.between = new Map(links.map((link) => [link, this.route(link)]));
    this.order();
    this.place();
  }

  add(stage, w, h) {
    const slot = { stage, w, h, y: 0, before: [], after: [] };
    this.stages[stage].push(slot);
    return slot;
  }

  // A group has as much room below its boxes as its heading takes above, so that they stand in its middle.
  addBoxes(unit, members, pitch) {
    const [side, top] = unit.boxes ? [PADDING, HEADING] : [0, 0];
    const w = Math.max(unit.width ?? 0, ...members.map((box) => box.size.w));
    const slot = this.add(2 * members[0].column, w + 2 * side, top);
    slot.members = new Map();
    for (const box of members) {
      const room = Math.max(box.size.h, pitch(box));
      slot.members.set(box, { x: side, y: slot.h + (room - box.size.h) / 2, w, h: box.size.h });
      slot.h += room + GROUP_GAP;
      this.of.set(box, slot);
    }
    slot.h += top - GROUP_GAP;
  }

  // Where a link meets one of its boxes, from the middle of the box's slot.
  offset(box, link) {
    const slot = this.of.get(box);
    const { y, h } = slot.members.get(box);
    return link.isWhole ? 0 : y + h / 2 - slot.h / 2;
  }

  heightOf(box, link) {
    return this.of.get(box).y + this.offset(box, link);
  }

  route(link) {
    const [start, end] = [this.of.get(link.source), this.of.get(link.target)];
    const cable = this.cables.get(link.source);
    const stops = isStraight(link) ? [] : range(start.stage + 1, end.stage);
    const between = stops.map((stage) =>
      link.labelWidth && stage === end.stage - 1
        ? this.add(stage, link.labelWidth, LABEL_HEIGHT)
        : (cable[stage] ??= this.add(stage, 0, 0)),
    );
    [...between, end].forEach((to, at) => {
      const from = between[at - 1] ?? start;
      if (at && to !== end && to.before.length) return; // the cable is there already
      const [leaves, arrives] = [
        from === start ? this.offset(link.source, link) : 0,
        to === end ? this.offset(link.target, link) : 0,
      ];
      // Keep cables straight, and a label level with where its link comes from.
      const hop = { from, to, leaves, arrives, weight: to === end ? 2 : from === start ? 3 : 8 };
      if (isStraight(link)) Object.assign(hop, { leaves: 0, arrives: 0 });
      from.after.push(hop);
      to.before.push(hop);
    });
    return between;
  }

  // Start in the order of each box's inputs. Then sort by the neighbours, and keep what crosses least.
  order() {
    const { stages } = this;
    const waiting = stages
      .flat()
      .filter((slot) => !slot.after.length)
      .reverse();
    for (let count = 0; waiting.length;) {
      const slot = waiting.pop();
      if (slot.rank !== undefined) continue;
      slot.rank = count++;
      waiting.push(...slot.before.map((hop) => hop.from).reverse());
    }
    const sort = (stage, key) => {
      const keys = new Map(stage.map((slot) => [slot, key(slot)]));
      stage.sort((a, b) => keys.get(a) - keys.get(b)).forEach((slot, at) => (slot.rank = at));
    };
    for (const stage of stages) sort(stage, (slot) => slot.rank);
    let best = { crossings: this.crossings(), stages: stages.map((stage) => [...stage]) };
    for (let sweep = 0; sweep < ORDERING_SWEEPS && best.crossings; sweep++) {
      const isForward = sweep % 2 === 0;
      for (const stage of isForward ? stages : stages.toReversed()) {
        const ends = (slot) => (isForward ? slot.before.map(hopStart) : slot.after.map(hopEnd));
        // A slot with no neighbour on that side stays after the one that is now above it.
        let key = -1;
        sort(stage, (slot) => (key = ends(slot).length ? mean(ends(slot)) : key));
      }
      const crossings = this.crossings();
      if (crossings < best.crossings) best = { crossings, stages: stages.map((stage) => [...stage]) };
    }
    this.stages = best.stages;
  }

  crossings() {
    let count = 0;
    for (const stage of this.stages) {
      const hops = stage.flatMap((slot) => slot.after.filter((hop) => hop.to.stage === slot.stage + 1));
      const ends = hops.map((hop) => [hopStart(hop), hopEnd(hop)]);
      for (const [a, b] of ends) for (const [c, d] of ends) count += Number(a < c && b > d);
    }
    return count;
  }

  // Pull each slot towards its neighbours. A hop that is nearly level pulls hardest, which makes it straight.
  place() {
    for (let sweep = 0; sweep < PLACING_SWEEPS; sweep++) {
      const slack = 200 * 0.8 ** sweep;
      for (const stage of sweep % 2 ? this.stages : this.stages.toReversed()) {
        const wishes = stage.map((slot) => {
          const pulls = [
            ...slot.before.map((hop) => [hop.from.y + hop.leaves - hop.arrives, hop.weight]),
            ...slot.after.map((hop) => [hop.to.y + hop.arrives - hop.leaves, hop.weight]),
          ].map(([y, weight]) => [y, weight / (Math.abs(y - slot.y) + slack)]);
          const weight = sum(pulls.map(([, each]) => each));
          return weight
            ? { y: sum(pulls.map(([y, each]) => y * each)) / weight, weight }
            : { y: slot.y, weight: 1e-6 };
        });
        stack(stage, wishes);
      }
    }
  }
}

const hopStart = ({ from, leaves }) => from.rank + leaves / (from.h + 1);
const hopEnd = ({ to, arrives }) => to.rank + arrives / (to.h + 1);

// Put the slots of a stage as near their wishes as they can be, in order and without overlap.
function stack(stage, wishes) {
  const blocks = []; // runs of slots that touch
  let least = 0;
  const offsets = stage.map((slot, at) => {
    const above = stage[at - 1];
    if (above) least += (above.h + slot.h) / 2 + (above.members || slot.members ? ROW_GAP : CABLE_GAP);
    let block = { y: wishes[at].y - least, weight: wishes[at].weight, count: 1 };
    while (blocks.length && blocks.at(-1).y > block.y) {
      const last = blocks.pop();
      const weight = last.weight + block.weight;
      block = {
        y: (last.y * last.weight + block.y * block.weight) / weight,
        weight,
        count: last.count + block.count,
      };
    }
    blocks.push(block);
    return least;
  });
  blocks.flatMap(({ y, count }) => Array(count).fill(y)).forEach((y, at) => (stage[at].y = y + offsets[at]));
}
