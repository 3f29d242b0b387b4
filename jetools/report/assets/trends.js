// For each field, a small chart for each topic: a curve over numbers or dates, or a dot for each category.

const comparisons = (data.comparisons ?? []).map(({ groups, series, ...rest }) => ({
  ...rest,
  ordered: rest.kind !== "categories",
  groups: groups.map(([name, documents, start, end]) =>
    ({ name, documents, start, end, middle: (start + end) / 2, small: documents < rest.fewDocuments })),
  series: series.map(([topic, shares, lows, highs, peak]) => ({ topic, shares, lows, highs, peak })),
}));

// The series without a topic is the text that no topic explains.
const seriesName = ({ topic }) => (topic === null ? "Unassigned" : topicName(topic));

function estimate({ name, documents, small }, { shares, lows, highs }, i) {
  const interval = small ? "" : ` (${percent(lows[i])} to ${percent(highs[i])})`;
  return `${name}: ${percent(shares[i])}${interval}, ${counted(documents, "document")}`;
}

// A small group's chance share must not flatten all else, so it may run off the scale.
function scaleOf(groups, { shares, highs }) {
  const judged = (values) => (groups.every(({ small }) => small) ? values : values.filter((_, i) => !groups[i].small));
  return Math.max(Math.min(Math.max(...judged(highs)), 1.6 * Math.max(...judged(shares))), 1e-3);
}

// Periods within a year are labelled by their own names, and years and numbers at round values.
function timeTicks(groups, count) {
  const [first, last] = [groups[0], groups.at(-1)];
  if (/^\d{4}-[\dQW]/.test(first.name) && last.end - first.start < 4) {
    return [[first.middle, first.name, "start"], [last.middle, last.name, "end"]];
  }
  const whole = groups.every(({ start }) => Number.isInteger(start)) || /^\d{4}-/.test(first.name);
  const ticks = roundTicks(first.start, last.middle, whole ? 1 : 0, count);
  // A single year is drawn at its middle, and so is its label.
  const shift = whole && first.end - first.start === 1 ? 0.5 : 0;
  return ticks.map((tick) => [tick + shift, String(Number(tick.toPrecision(12))), "middle"]);
}

// The runs [first, end) of the groups that are large enough to have an interval.
function bandRuns(groups) {
  const firsts = groups.map((_, i) => i).filter((i) => i === 0 || groups[i].small || groups[i - 1].small);
  return firsts.map((first, i) => [first, firsts[i + 1] ?? groups.length]).filter(([first]) => !groups[first].small);
}

function curveChart({ groups }, series, scale, caption) {
  const plot = svg("svg", { role: "img", "aria-label": `${seriesName(series)}. ${caption.textContent}` });
  const usual = caption.textContent;
  // Where most groups are large, a small one is a dot beside the line, in which it would be a surge.
  const mostAreLarge = 2 * groups.filter(({ small }) => small).length < groups.length;
  const apart = (i) => mostAreLarge && groups[i].small;
  const draw = () => {
    const { width, height } = plot.getBoundingClientRect();
    const [left, right, top, bottom] = [38, width - 14, 8, height - 20];
    const [from, to] = [groups[0].start, groups.at(-1).end];
    const x = (value) => left + (to > from ? (value - from) / (to - from) : 0.5) * (right - left);
    const y = (share) => bottom - Math.min(share / scale, 1) * (bottom - top);
    const xs = groups.map(({ middle }) => x(middle));
    const points = (values) => values.map((value, i) => `${xs[i]},${y(value)}`);
    const marker = svg("circle");
    const point = (i) => fill(marker, i < 0 ? { r: 0 } : { r: 3.5, cx: xs[i], cy: y(series.shares[i]) }, []);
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
      svg("polyline", { points: points(series.shares).filter((_, i) => !apart(i)).join(" ") }),
      groups.map((_, i) => apart(i) && svg("circle", { r: 1.5, opacity: 0.5, cx: xs[i], cy: y(series.shares[i]) })),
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
        !group.small && html("span", { class: "whisker", style: `left: ${place(series.lows[i])}%; right: ${100 - place(series.highs[i])}%` }),
        html("span", { class: "dot", style: `left: ${place(series.shares[i])}%` })),
      html("span", { class: "muted" }, percent(series.shares[i])))));
}

function trendCard(comparison, series, scale) {
  const { shares, peak, topic } = series;
  const verb = shares[peak] === Math.max(...shares) ? "Highest" : "Stands out";
  const caption = html("p", { class: "muted about" },
    peak < 0 ? "No clear peak" : `${verb} in ${comparison.groups[peak].name}: ${percent(shares[peak])}`);
  return html("article", { class: "card trend", style: topic === null ? rankColour(-1) : topicColour(topic) },
    html("h3", { title: seriesName(series) }, topic === null ? seriesName(series) : topicLink(topic)),
    comparison.ordered ? [caption, curveChart(comparison, series, scale, caption)] : dotChart(comparison, series, scale));
}

function trendTable({ field, groups, series }) {
  return [`topics-by-${field.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`, () => [
    ["group", "topic", "label", "share", "low", "high", "documents"],
    ...series.flatMap((one) => groups.map(({ name, documents, small }, i) =>
      [name, one.topic, seriesName(one), one.shares[i], ...(small ? [null, null] : [one.lows[i], one.highs[i]]), documents])),
  ]];
}

function setUpComparison(comparison, place) {
  const { field, ordered, groups, allGroups, leftOut, fewDocuments } = comparison;
  const [series, unassigned] = [comparison.series.slice(0, -1), comparison.series.at(-1)];
  // The widest gap between two groups' intervals, so that a noisy small group decides nothing.
  const large = (values) => values.filter((_, i) => !groups[i].small);
  const gap = ({ lows, highs }) => Math.max(-1, ...large(lows)) - Math.min(1, ...large(highs));
  const peakOrLast = ({ peak }) => (peak < 0 ? groups.length : peak);
  const orders = {
    ...(ordered && { "when they peak": (a, b) => peakOrLast(a) - peakOrLast(b) || gap(b) - gap(a) }),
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
    const shown = [...series].sort(orders[order.value]).slice(0, limit);
    if (Math.max(...unassigned.shares) >= 0.0005) shown.push(unassigned);
    const common = Math.max(...[...series, ...shown].map((one) => scaleOf(groups, one)));
    cards.replaceChildren(...shown.map((one) => trendCard(comparison, one, sameScale.checked ? common : scaleOf(groups, one))));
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
    ordered && "A peak is named only if it stands out from the other groups.",
    groups.some(({ small }) => small) && `A group of under ${fewDocuments} documents has no interval.`,
    groups.length < allGroups && `The ${groups.length} largest of ${number(allGroups)} groups are shown.`,
    series.length < data.topics.length && `The ${series.length} largest topics are shown.`,
    leftOut && `Documents left out, as they are in no such group, repeat another or have no known word: ${number(leftOut)}.`,
  ].filter(Boolean).join(" "));
  show();
}
