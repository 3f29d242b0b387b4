// The map of documents, coloured by main topic or by a field.

const documentPoints = (data.documentMap?.points ?? []).map(([name, text, x, y, values, groups], row) => {
  const shares = data.topics.map((_, i) => data.documentMap.shares[row * data.topics.length + i] / 1e4);
  const ranked = data.topics.map(({ topic }, i) => [topic, shares[i]]).sort((a, b) => b[1] - a[1]);
  return { name, text, x, y, shares, values, groups, main: ranked.filter(([, share]) => share >= 0.005).slice(0, 5) };
});

// A way to colour: each point's class, and the name and colour of each class.
function colourings() {
  const present = new Set(documentPoints.map(({ main }) => main[0]?.[0] ?? -1));
  const byTopic = {
    name: "main topic",
    classOf: ({ main }) => main[0]?.[0] ?? -1,
    classes: [
      ...topicsByShare.map(({ topic }) => [topic, topicName(topic), topicColour(topic)]),
      [-1, data.hiddenTopics ? "unassigned or hidden" : "unassigned", rankColour(-1)],
    ].filter(([topic]) => present.has(topic)),
  };
  const ramp = (part) => `--colour: oklch(calc(var(--ramp) + ${part} * 32%) 0.15 ${290 - 200 * part})`;
  return [byTopic, ...comparisons.map(({ field, ordered, groups }, place) => ({
    name: field,
    classOf: (point) => point.groups[place],
    classes: groups.map(({ name }, i) => [i, name, ordered ? ramp(i / (groups.length - 1 || 1)) : rankColour(i)]),
  }))];
}

function showDocument(point) {
  documentPoints.forEach((other) => other.circle.classList.toggle("chosen", other === point));
  byId("document").replaceChildren(html("div", {},
    point.text && quotation([point.text]),
    html("p", { class: "muted" }, joined([...point.values, point.name].filter(Boolean).map(isolated), " · ")),
    point.main.length ? topicBars(point.main) : html("p", { class: "muted" }, "No topic on this page explains this text.")));
}

function colourDocuments({ classOf, classes }) {
  const colours = new Map(classes.map(([key, , colour]) => [key, colour]));
  let lit = null;
  const paint = () => {
    for (const point of documentPoints) {
      point.circle.setAttribute("style", colours.get(classOf(point)) ?? rankColour(-1));
      point.circle.classList.toggle("faded", lit !== null && classOf(point) !== lit);
    }
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", listed[i][0] === lit));
  };
  // A long run of periods is a gradient, which a sample of its classes explains.
  const listed = classes.filter((_, i) => i % Math.ceil(classes.length / 60) === 0);
  const buttons = listed.map(([key, name, colour]) => html("button", {
    type: "button",
    click: () => {
      lit = lit === key ? null : key;
      paint();
    },
  }, dot(colour), isolated(name)));
  byId("document-legend").replaceChildren(...buttons);
  paint();
}

function setUpDocuments() {
  const { total } = data.documentMap;
  const which = total > documentPoints.length ? `A random ${number(documentPoints.length)} of the ${number(total)} documents` : `All ${counted(total, "document")}`;
  reveal("documents", `${which}, laid out by t-SNE so that those with similar topics lie close together. Point at one to see its ${data.quoted ? "text and " : ""}topics.`);
  const place = (value) => `${4 + (92 * value) / MAP_GRID}%`;
  for (const point of documentPoints) {
    const show = () => showDocument(point);
    point.circle = svg("circle", { cx: place(point.x), cy: place(point.y), r: documentPoints.length > 500 ? 3.5 : 5.5, pointerenter: show, click: show });
  }
  byId("document-plot").append(...documentPoints.map(({ circle }) => circle));
  const ways = colourings();
  const choice = fill(byId("document-colour"), { change: () => colourDocuments(ways[choice.selectedIndex]) },
    ways.map(({ name }) => html("option", {}, name)));
  colourDocuments(ways[0]);
  showDocument(documentPoints[0]);
}
