// The topics at a glance: a tree of related topics, with a row for each leaf.

const hasUnassigned = data.unassigned >= 0.0005;
const leavesOf = (node) => (Array.isArray(node) ? node.slice(1).flatMap(leavesOf) : [node]);

// The tree is drawn in rows and in parts of its width, and stretched over the list beside it.
function treeDrawing(tree, rows) {
  const distances = (node) => (Array.isArray(node) ? [node[0], ...node.slice(1).flatMap(distances)] : []);
  const [nearest, farthest] = [Math.min(...distances(tree)), tree[0]];
  const lines = [];
  const draw = (node) => {
    if (!Array.isArray(node)) return [100, rows.indexOf(node) + 0.5];
    const x = 2 + (86 * (farthest - node[0])) / (farthest - nearest || 1);
    const [[x1, y1], [x2, y2]] = node.slice(1).map(draw);
    lines.push(`M${x1},${y1}H${x}V${y2}H${x2}`);
    return [x, (y1 + y2) / 2];
  };
  draw(tree);
  return svg("svg", { viewBox: `0 0 100 ${rows.length + hasUnassigned}`, preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { d: lines.join("") }));
}

function overviewRow(leaf) {
  const topic = topicsByNumber.get(leaf);
  const named = new Set(fold(topic.label).split(/,? /));
  const words = termsOf(topic).filter(([word]) => !fold(word).split("_").every((part) => named.has(part))).map(([word]) => spelt(word));
  return html("li", { style: topicColour(leaf) },
    topicLink(leaf),
    html("span", { class: "muted words" }, joined(words, ", ")),
    bar(topic.share / (topicsByShare[0].share || 1)),
    html("span", { class: "muted" }, percent(topic.share)));
}

function unassignedRow() {
  return html("li", { style: rankColour(-1) },
    html("span", {}, dot(rankColour(-1)), "Unassigned"),
    html("span", { class: "muted words" }, "text that no topic explains"),
    html("div"),
    html("span", { class: "muted" }, percent(data.unassigned)));
}

function setUpOverview() {
  const rows = leavesOf(data.tree);
  reveal("overview", [
    data.unassigned === undefined ? "Each topic's share of the training text." : "Each topic's share of the average document, as everywhere on this page.",
    "The tree joins topics that use similar words: the further right, the more alike.",
    rows.length < data.topics.length && `The ${rows.length} largest topics are shown.`,
    data.hiddenTopics && `${counted(data.hiddenTopics, "hidden topic")} ${data.hiddenTopics > 1 ? "have" : "has"} the rest of the text.`,
  ].filter(Boolean).join(" "));
  byId("tree").append(html("div", {}, treeDrawing(data.tree, rows)), html("ol", {}, rows.map(overviewRow), hasUnassigned && unassignedRow()));
}
