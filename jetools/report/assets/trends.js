// For each field, a small chart for each topic: a curve over numbers or dates, or a dot for each category.

const comparisons = (data.comparisons ?? []).map(({ groups, series, ...rest }) => ({
  ...rest,
  ordered: rest.kind !== "categories",
  groups: groups.map(([name, documents, start, end]) => ({ name, documents, start, end, middle: (start + end) / 2 })),
  series: series.map(([topic, shares, lows, highs]) => ({ topic, shares, lows, highs, peak: shares.indexOf(Math.max(...shares)) })),
}));

function estimate({ name, documents }, { shares, lows, highs }, i) {
  return `${name}: ${percent(shares[i])} (${percent(lows[i])} to ${percent(highs[i])}), ${counted(documents, "document")}`;
}

// The wide interval of one small group must not flatten all else, so it may run off the scale.
const scaleOf = ({ shares, highs }) => Math.max(Math.min(Math.max(...highs), 1.6 * Math.max(...shares)), 1e-4);

// Months and days are labelled by their own names, and years and numbers at round values.
function timeTicks(groups, count) {
  const [first, last] = [groups[0], groups.at(-1)];
  if (/^\d{4}-\d\d/.test(first.name) && last.end - first.start < 4) {
    return [[first.middle, first.name, "start"], [last.middle, last.name, "end"]];
  }
  const whole = groups.every(({ start }) => Number.isInteger(start)) || /^\d{4}-/.test(first.name);
  const ticks = roundTicks(first.start, last.middle, whole ? 1 : 0, count);
  // A single year is drawn at its middle, and so is its label.
  const shift = whole && first.end - first.start === 1 ? 0.5 : 0;
  return ticks.map((tick) => [tick + shift, String(Number(tick.toPrecision(12))), "middle"]);
}

// The interval of a group with fewer documents than this is very wide. It is drawn as a line of its
// own, since in a band it would look like a surge.
const FEW_DOCUMENTS = 5;

// The groups as runs [first, end), in which each small group stands alone.
function bandRuns(groups) {
  const small = (i) => groups[i].documents < FEW_DOCUMENTS;
  const firsts = groups.map((_, i) => i).filter((i) => i === 0 || small(i) || small(i - 1));
  return firsts.map((first, i) => [first, firsts[i + 1] ?? groups.length]);
}

function curveChart({ groups }, series, scale, caption) {
  const plot = svg("svg", { role: "img", "aria-label": `${topicName(series.topic)}. ${caption.textContent}` });
  const usual = caption.textContent;
  const draw = () => {
    const { width, height } = plot.getBoundingClientRect();
    const [left, right, top, bottom] = [38, width - 14, 8, height - 20];
    const [from, to] = [groups[0].start, groups.at(-1).end];
    const x = (value) => left + (to > from ? (value - from) / (to - from) : 0.5) * (right - left);
    const y = (share) => bottom - Math.min(share / scale, 1) * (bottom - top);
    const xs = groups.map(({ middle }) => x(middle));
    const points = (values) => values.map((value, i) => `${xs[i]},${y(value)}`);
    const marker = svg("circle", { r: 3.5 });
    const point = (i) => fill(marker, { cx: xs[i], cy: y(series.shares[i]) }, []);
    point(series.peak);
    plot.onpointermove = (event) => {
      const gaps = xs.map((place) => Math.abs(place - event.clientX + plot.getBoundingClientRect().x));
      const nearest = gaps.indexOf(Math.min(...gaps));
      point(nearest);
      caption.textContent = estimate(groups[nearest], series, nearest);
    };
    plot.onpointerleave = () => {
      point(series.peak);
      caption.textContent = usual;
    };
    plot.replaceChildren();
    fill(plot, {}, [
      roundTicks(0, scale, 0, 3.5).flatMap((tick) => [
        svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
        svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, `${Number((100 * tick).toPrecision(3))}%`),
      ]),
      timeTicks(groups, (right - left) / 42).map(([place, label, anchor]) =>
        svg("text", { x: x(place), y: bottom + 15, "text-anchor": anchor }, label)),
      bandRuns(groups).map(([first, end]) => (end - first > 1
        ? svg("polygon", { class: "band", points: [...points(series.highs).slice(first, end), ...points(series.lows).slice(first, end).reverse()].join(" ") })
        : svg("line", { class: "whisker", x1: xs[first], x2: xs[first], y1: y(series.lows[first]), y2: y(series.highs[first]) }))),
      svg("polyline", { points: points(series.shares).join(" ") }),
      marker,
    ]);
  };
  const frame = html("div", { class: "curve" }, plot);
  new ResizeObserver(() => frame.isConnected && draw()).observe(frame);
  return frame;
}

function dotChart({ groups }, series, scale) {
  const place = (share) => 100 * Math.min(share / scale, 1);
  return html("ol", { class: "dots" }, groups.map((group, i) =>
    html("li", { title: estimate(group, series, i) },
      isolated(group.name),
      html("span", { class: "track" },
        html("span", { class: "whisker", style: `left: ${place(series.lows[i])}%; right: ${100 - place(series.highs[i])}%` }),
        html("span", { class: "dot", style: `left: ${place(series.shares[i])}%` })),
      html("span", { class: "muted" }, percent(series.shares[i])))));
}

function trendCard(comparison, series, scale) {
  const { shares, peak, topic } = series;
  const caption = html("p", { class: "muted about" }, `Highest in ${comparison.groups[peak].name}: ${percent(shares[peak])}`);
  return html("article", { class: "card trend", style: topicColour(topic) },
    html("h3", { title: topicName(topic) }, topicLink(topic)),
    comparison.ordered ? [caption, curveChart(comparison, series, scale, caption)] : dotChart(comparison, series, scale));
}

function setUpComparison(comparison, place) {
  const { field, ordered, groups, allGroups, leftOut, series } = comparison;
  // The widest gap between two groups' intervals, so that a noisy small group decides nothing.
  const gap = ({ lows, highs }) => Math.max(...lows) - Math.min(...highs);
  const orders = {
    ...(ordered && { "when they peak": (a, b) => a.peak - b.peak }),
    "how much they vary": (a, b) => gap(b) - gap(a),
    size: (a, b) => topicRanks.get(a.topic) - topicRanks.get(b.topic),
  };
  const order = html("select", { change: () => show() }, Object.keys(orders).map((name) => html("option", {}, name)));
  const sameScale = html("input", { type: "checkbox", change: () => show() });
  const cards = html("div", { class: `cards small-multiples ${ordered ? "" : "of-dots"}` });
  let limit = ordered || groups.length < 4 ? TOPICS_AT_A_TIME : TOPICS_AT_A_TIME / 2;
  const showAll = () => {
    limit = series.length;
    show();
  };
  const more = html("button", { type: "button", class: "more", click: showAll }, `Show all ${series.length} topics`);
  function show() {
    const common = Math.max(...series.map(scaleOf));
    const shown = [...series].sort(orders[order.value]).slice(0, limit);
    cards.replaceChildren(...shown.map((one) => trendCard(comparison, one, sameScale.checked ? common : scaleOf(one))));
    more.hidden = limit >= series.length;
  }
  const id = `by-${place}`;
  const sizes = groups.map((group) => `${group.name} ${number(group.documents)}`);
  byId("topics").before(html("section", { id },
    html("h2", {}, "By ", isolated(field)),
    html("p", { class: "lead", id: `${id}-lead` }),
    html("div", { class: "controls" },
      html("label", {}, "Order topics by", order),
      html("label", {}, sameScale, "Same scale for all"),
      downloadButton(...trendTable(comparison))),
    cards,
    more,
    html("details", {}, html("summary", {}, "Documents in each group"), html("p", { class: "muted" }, joined(sizes.map(isolated), " · ")))));
  reveal(id, [
    `Each topic's mean share of a document. The ${ordered ? "band" : "line"} is a 95% interval from resampling whole documents.`,
    ordered && groups.some(({ documents }) => documents < FEW_DOCUMENTS) && `A group of under ${FEW_DOCUMENTS} documents has a thin line instead.`,
    groups.length < allGroups && `The ${groups.length} largest of ${number(allGroups)} groups are shown.`,
    series.length < data.topics.length && `The ${series.length} largest topics are shown.`,
    leftOut && `Documents left out, as they are in no such group or have no known word: ${number(leftOut)}.`,
  ].filter(Boolean).join(" "));
  show();
}
