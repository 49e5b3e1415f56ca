// Scales, axes and curves, drawn at the size that they have on the screen so that text stays legible.

const LARGEST_SHOWN = 1e100; // a diverging run goes on to numbers that no axis could hold

const short = (number) => withDigits(number, 3);
const percent = (share) => `${Math.round(100 * share)}%`;
const colourStyle = (name) => `color: var(--${name})`;

// A function from numbers to pixels. It covers `numbers`, and keeps any others near its ends.
function scaleOf(numbers, start, stop, isLog = false) {
  const warp = isLog ? Math.log10 : Number;
  let { low, high } = extent([...numbers].filter((number) => Math.abs(number) < LARGEST_SHOWN).map(warp));
  if (!(low < high)) [low, high] = low === high ? [low - 0.5, high + 0.5] : [0, 1];
  const scale = (number) => start + (stop - start) * clamp((warp(number) - low) / (high - low), -5, 5);
  scale.invert = (pixel) => low + ((high - low) * (pixel - start)) / (stop - start);
  scale.ticks = (most, least = 0) => {
    const ticks = roundNumbers(low, high, most, isLog ? 1 : least);
    return isLog ? ticks.map((power) => 10 ** power) : ticks;
  };
  return scale;
}

function roundNumbers(low, high, most, least) {
  const rough = Math.max((high - low) / most, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / gap);
  return range(0, Math.min(most + 1, Math.floor(high / gap) - first + 1)).map((at) => (first + at) * gap);
}

// The numbers, and a little beyond them.
function padded(numbers, share) {
  const { low, high } = extent(numbers);
  const margin = share * (high - low) || 1;
  return [low - margin, high + margin];
}

// A path with a gap wherever a number is not known.
function pathThrough(across, up) {
  let isDown = false;
  const strokes = [...across].map((x, at) => {
    const wasDown = isDown;
    isDown = Number.isFinite(x + up[at]);
    return isDown ? `${wasDown ? "L" : "M"}${x.toFixed(1)} ${up[at].toFixed(1)}${wasDown ? "" : "h0"}` : "";
  });
  return strokes.join("");
}

const curveThrough = (across, up) => makeSvg("path", { class: "curve", d: pathThrough(across, up) });

function bandBetween(across, lows, highs) {
  const known = range(0, across.length).filter((at) => Number.isFinite(lows[at] + highs[at]));
  const side = (up) => known.map((at) => `${across[at].toFixed(1)},${up[at].toFixed(1)}`);
  return makeSvg("polygon", { class: "band", points: [...side(lows), ...side(highs).reverse()].join(" ") });
}

const svgText = (x, y, text, more = {}) => makeSvg("text", { x, y, "text-anchor": "middle", ...more }, text);

// A chart with axes, in place of what `holder` had. Whatever goes into its `plot` is cut off at the frame.
function framedChart(holder, height, { across, up, isLog, xLabel, yLabel, isCounted, widest = Infinity }) {
  const width = Math.min(holder.clientWidth, widest);
  const box = { x: yLabel ? 58 : 48, y: 8, right: width - 24, bottom: height - 36 };
  const [w, h] = [Math.max(box.right - box.x, 1), box.bottom - box.y];
  const [x, y] = [scaleOf(across, box.x, box.right), scaleOf(up, box.bottom, box.y, isLog)];
  const plot = makeSvg("svg", {
    x: box.x,
    y: box.y,
    width: w,
    height: h,
    viewBox: `${box.x} ${box.y} ${w} ${h}`,
  });
  const svg = makeSvg("svg", {
    width,
    height,
    role: "img",
    "aria-label": holder.parentNode.firstElementChild.textContent,
  });
  for (const tick of y.ticks(5)) {
    svg.append(makeSvg("path", { class: "grid", d: `M${box.x} ${y(tick)}h${w}` }));
    svg.append(svgText(box.x - 5, y(tick) + 4, short(tick), { "text-anchor": "end" }));
  }
  for (const tick of x.ticks(Math.ceil(w / 80), isCounted ? 1 : 0)) {
    svg.append(svgText(x(tick), box.bottom + 16, isCounted ? tick.toLocaleString("en") : short(tick)));
  }
  svg.append(svgText(box.x + w / 2, height - 3, xLabel), plot);
  if (yLabel) svg.append(svgText(-box.y - h / 2, 11, yLabel, { transform: "rotate(-90)" }));
  holder.replaceChildren(svg);
  return { svg, plot, x, y, box: { x: box.x, y: box.y, width: w, height: h } };
}

// Adds a line that marks the moment, and lets a press or a drag move it. Returns the function that places it.
function addCursor(svg, x, top, bottom, run) {
  const cursor = makeSvg("path", { class: "cursor" });
  svg.append(cursor);
  svg.classList.add("seeks");
  const seek = (event) => run.moveToStep(x.invert(event.clientX - svg.getBoundingClientRect().x));
  svg.onclick = seek;
  svg.onpointermove = (event) => event.buttons && seek(event);
  return (at) => cursor.setAttribute("d", `M${x(run.data.steps[at])} ${top}V${bottom}`);
}
