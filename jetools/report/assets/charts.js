// The training curve, and variance against frequency.

// At most about `count` ticks, at multiples of 1, 2 or 5 times a power of ten.
function roundTicks(low, high, smallestStep, count = 5) {
  const rough = Math.max((high - low) / count, smallestStep) || 1;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

// Maps values to the range 0 to 1, with a little room at both ends.
function axis(title, values, { log = false, whole = false } = {}) {
  const transform = log ? Math.log10 : Number;
  let [low, high] = [Math.min(...values), Math.max(...values)].map(transform);
  const room = 0.04 * (high - low) || 0.5;
  [low, high] = [low - room, high + room];
  const place = (value) => (transform(value) - low) / (high - low);
  let ticks = log ? roundTicks(10 ** low, 10 ** high, 0) : roundTicks(low, high, whole ? 1 : 0);
  if (log && high - low > 1) {
    const factors = high - low > 2.5 ? [1] : [1, 2, 5];
    const powers = Array.from({ length: Math.ceil(high - low) + 1 }, (_, i) => Math.floor(low) + i);
    ticks = powers.flatMap((power) => factors.map((f) => f * 10 ** power));
  }
  return { title, place, ticks: ticks.filter((tick) => place(tick) >= 0 && place(tick) <= 1) };
}

// `marks(x, y, edges)` makes the plot's elements; x and y convert values to pixels.
function chart(plot, xAxis, yAxis, marks) {
  const label = (value) => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 5 });
  drawOnResize(plot, () => {
    const { width, height } = plot.getBoundingClientRect();
    const [left, right, top, bottom] = [56, width - 16, 34, height - 46];
    const x = (value) => left + xAxis.place(value) * (right - left);
    const y = (value) => bottom - yAxis.place(value) * (bottom - top);
    plot.replaceChildren();
    fill(plot, {}, [
      yAxis.ticks.flatMap((tick) => [
        svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
        svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, label(tick)),
      ]),
      xAxis.ticks.map((tick) => svg("text", { x: x(tick), y: bottom + 18, "text-anchor": "middle" }, label(tick))),
      svg("text", { x: (left + right) / 2, y: height - 10, "text-anchor": "middle" }, xAxis.title),
      svg("text", { x: 12, y: 20 }, yAxis.title),
      marks(x, y, { top, bottom }),
    ]);
  });
}

const curve = (points, x, y) => svg("polyline", { points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") });

function setUpTraining() {
  const { losses, topicsStart, settings } = data.training;
  reveal("training", "", true);
  byId("settings").append(...settings.map(term));
  byId("loss-table").append(table(["epoch", "mean loss"], losses));
  if (!losses.length) return;
  const xAxis = axis("epoch", losses.map(([epoch]) => epoch), { whole: true });
  // Epoch n is drawn at x = n and spans n ± 0.5, so the time t epochs into training is at t + 0.5.
  const start = topicsStart + 0.5;
  const showsStart = topicsStart !== null && start > 1 && start < losses.at(-1)[0];
  chart(byId("loss-plot"), xAxis, axis("loss", losses.map(([, loss]) => loss)), (x, y, { top, bottom }) => [
    showsStart && svg("line", { class: "event", x1: x(start), x2: x(start), y1: top, y2: bottom }),
    showsStart && svg("text", { x: x(start), y: top - 6, "text-anchor": "middle" }, "topics start"),
    curve(losses, x, y),
    ...losses.map(([epoch, loss]) => svg("circle", { cx: x(epoch), cy: y(loss), r: losses.length > 50 ? 1.5 : 3.5 },
      svg("title", {}, `epoch ${epoch}: ${loss}`))),
  ]);
}

function setUpVariances() {
  const { learned, words, counts, values, medians } = data.variances;
  byId("variance-figure").hidden = byId("variance-table").hidden = !learned;
  if (!learned) return reveal("variances", "Every word has the same variance in this model.");
  reveal("variances", "The noise that the model learned for each context word: the higher, the less that word's counts are trusted. "
    + "The points are a sample of words; the line is the median of all.");
  byId("variance-table").append(table(["count", "median variance"], medians.map(([count, value]) => [number(count), value])));
  const xAxis = axis("times seen", counts, { log: true });
  const yAxis = axis("variance", [...values, ...medians.map(([, value]) => value)], { log: true });
  chart(byId("variance-plot"), xAxis, yAxis, (x, y) => [
    ...words.map((word, i) => svg("circle", { cx: x(counts[i]), cy: y(values[i]), r: 3 },
      svg("title", {}, `${word}: ${values[i]}, seen ${counted(counts[i], "time")}`))),
    curve(medians, x, y),
  ]);
}
