// The loss curves. Like each view, it draws what stays, and returns a function that shows one moment.

const LOG_SPAN = 100; // past this ratio of highest loss to lowest, a linear axis hides the end of the run
const FEW_EPOCHS = 12;

function lossView(run) {
  const { steps, losses, training, validation, epochLosses, stepsAnEpoch, keptStep } = run.data;
  const section = byId("losses");
  const hasBatches = stepsAnEpoch > 1;
  const hasFewEpochs = hasBatches && training[0].length < FEW_EPOCHS;
  const all = [losses, ...[training, validation].flatMap((bins) => [bins[1], bins[3]])].flatMap((each) => [
    ...each,
  ]);
  const means = extent([...training[1], ...validation[1], ...(hasBatches && !hasFewEpochs ? [] : losses)]);
  const isLog = means.low > 0 && extent(all).high > LOG_SPAN * means.low;
  const up = isLog
    ? [means.low / 1.3, 1.3 * Math.min(extent(all).high, LARGEST_SHOWN / 2)]
    : [0, ...all.map((loss) => 1.04 * loss)];
  const { svg, plot, x, y, box } = framedChart(section.querySelector(".chart"), 210, {
    across: [0, steps.at(-1), extent(training[0]).high],
    up,
    isLog,
    isCounted: true,
    xLabel: isLog ? "step (the loss is on a log scale)" : "step",
  });

  for (const [[across, middle, lows, highs], colour, kind] of [
    [training, "value", ""],
    [validation, "grad", "held-out"],
  ]) {
    const pixels = across.map(x);
    const band = bandBetween(pixels, lows.map(y), highs.map(y));
    plot.append(
      makeSvg("g", { class: kind, style: colourStyle(colour) }, band, curveThrough(pixels, middle.map(y))),
    );
  }
  if (hasFewEpochs) {
    plot.append(makeSvg("g", { style: colourStyle("faint") }, curveThrough(steps.map(x), losses.map(y))));
  }
  for (const [at, loss] of hasBatches || !training[0].length ? losses.entries() : []) {
    if (Number.isFinite(loss))
      plot.append(makeSvg("circle", { cx: x(steps[at]), cy: y(loss), r: 2, fill: "var(--line)" }));
  }
  if (keptStep !== null) {
    const isLate = x(keptStep) > box.x + box.width / 2;
    svg.append(
      makeSvg("path", {
        d: `M${x(keptStep)} ${box.y}v${box.height}`,
        stroke: "var(--line)",
        "stroke-dasharray": "2 3",
      }),
    );
    svg.append(
      svgText(x(keptStep) + (isLate ? -5 : 5), 22, "fit kept these weights", {
        "text-anchor": isLate ? "end" : "start",
      }),
    );
  }
  const placeCursor = addCursor(svg, x, box.y, box.y + box.height, run);

  const fact = (name, colour, number) =>
    make("span", { "data-name": name }, `${name} `, coloured(colour, number));
  return (at) => {
    placeCursor(at);
    const { training: mean, validation: heldOut } = epochLosses[at];
    refill(
      section.querySelector(".facts"),
      mean === undefined && !hasBatches && fact("training", "value", losses[at]),
      mean !== undefined && fact("training", "value", mean ?? NaN),
      heldOut !== undefined && fact("validation", "grad", heldOut ?? NaN),
      hasBatches && !Number.isNaN(losses[at]) && fact("this batch", "unknown", losses[at]),
    );
  };
}
