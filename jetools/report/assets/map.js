// The map of frequent words: points, as many labels as fit, zooming and moving.

// The points' coordinates run from 0 to this, as GRID in layout.py.
const MAP_GRID = 10000;
const MAP_MARGIN = 28;
const MAX_ZOOM = 32;
const mapPlot = byId("map-plot");
const mapLabels = svg("g");
// The view's centre, in the units of the points.
const mapView = { x: MAP_GRID / 2, y: MAP_GRID / 2, zoom: 1, topic: null, word: null };
// Where a word's points coincide, its commonest sense is drawn last, on top.
const mapPoints = data.map.points
  .map(([word, topic, share, x, y]) => ({ word, topic, share, x, y }))
  .sort((a, b) => a.share - b.share);
// A canvas that is never shown, for measuring the widths of labels.
const textMeasurer = Object.assign(document.createElement("canvas").getContext("2d"), {
  font: `12px ${getComputedStyle(document.body).fontFamily}`,
});

function mapScale() {
  const { width, height } = mapPlot.getBoundingClientRect();
  const pixels = (length) => ((length - 2 * MAP_MARGIN) * mapView.zoom) / MAP_GRID;
  return { width, height, x: pixels(width), y: pixels(height) };
}

function drawMap() {
  const scale = mapScale();
  const labelled = [];
  for (const point of mapPoints) {
    point.left = scale.width / 2 + (point.x - mapView.x) * scale.x;
    point.top = scale.height / 2 + (point.y - mapView.y) * scale.y;
    point.chosen = point.word === mapView.word;
    const faded = mapView.topic !== null && point.topic !== mapView.topic;
    fill(point.circle, { cx: point.left, cy: point.top, class: faded ? "faded" : point.chosen ? "chosen" : "" }, []);
    if (!faded) labelled.push(point);
  }
  labelled.sort((a, b) => b.chosen - a.chosen || b.share - a.share || a.word - b.word);
  mapLabels.replaceChildren(...fittingLabels(labelled, scale));
}

// Labels for the points in their order, but for any that would overlap an earlier label or repeat
// the same word nearby. Distances are in pixels.
function fittingLabels(points, { width, height }) {
  const placed = [];
  for (const { word, left, top, chosen } of points) {
    const half = textMeasurer.measureText(spaced(data.words[word])).width / 2 + 3;
    if (left < 0 || left > width || top < 16 || top > height) continue;
    const x = Math.max(half, Math.min(left, width - half));
    const clashes = (other) => other.word === word
      ? Math.hypot(other.x - x, other.top - top) < 90
      : Math.abs(other.x - x) < other.half + half && Math.abs(other.top - top) < 15;
    if (!placed.some(clashes)) placed.push({ word, x, top, half, chosen });
  }
  return placed.map(({ word, x, top, chosen }) =>
    svg("text", { x, y: top - 7, "text-anchor": "middle", class: chosen ? "chosen" : "" }, spaced(data.words[word])));
}

// Moves the view by pixels and multiplies the zoom by `factor`; a factor of 0 zooms fully out.
function moveMap(right, down, factor = 1) {
  const scale = mapScale();
  mapView.zoom = Math.max(1, Math.min(mapView.zoom * factor, MAX_ZOOM));
  const edge = MAP_GRID / 2 / mapView.zoom;
  const within = (place) => Math.max(edge, Math.min(place, MAP_GRID - edge));
  mapView.x = within(mapView.x + right / scale.x);
  mapView.y = within(mapView.y + down / scale.y);
  mapPlot.classList.toggle("zoomed", mapView.zoom > 1);
  drawMap();
}

function zoomAtPointer(event, factor) {
  const box = mapPlot.getBoundingClientRect();
  const part = 1 - 1 / factor;
  moveMap((event.clientX - box.x - box.width / 2) * part, (event.clientY - box.y - box.height / 2) * part, factor);
}

function markOnMap(word) {
  mapView.word = word;
  drawMap();
}

function highlightTopic(topic) {
  mapView.topic = topic;
  byId("map-topic").value = topic ?? "";
  byId("map-legend").querySelectorAll("button").forEach((button, rank) =>
    button.setAttribute("aria-pressed", topicsByShare[rank].topic === topic));
  // A small topic's grey would not stand out from the faded points.
  mapPlot.classList.toggle("highlighting", topic !== null);
  drawMap();
}

function listenToMap() {
  let last = null;
  let dragged = 0;
  mapPlot.addEventListener("pointerdown", (event) => ([last, dragged] = [event, 0]));
  mapPlot.addEventListener("pointermove", (event) => {
    if (!event.buttons || event.pointerId !== last?.pointerId) return;
    const [right, down] = [last.clientX - event.clientX, last.clientY - event.clientY];
    [last, dragged] = [event, dragged + Math.hypot(right, down)];
    moveMap(right, down);
  });
  mapPlot.addEventListener("click", (event) => {
    const point = mapPoints.find(({ circle }) => circle === event.target);
    // The end of a drag is a click too, and must not choose a word.
    if (point && dragged < 5) goToWord(point.word);
  });
  mapPlot.addEventListener("dblclick", (event) => zoomAtPointer(event, 2));
  // A plain wheel must go on scrolling the page. A pinch on a touchpad arrives with ctrlKey.
  mapPlot.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomAtPointer(event, event.deltaY < 0 ? 1.2 : 1 / 1.2);
  }, { passive: false });
  const moves = {
    ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60],
    "+": [0, 0, 2], "=": [0, 0, 2], "-": [0, 0, 0.5],
  };
  mapPlot.addEventListener("keydown", (event) => {
    if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    moveMap(...moves[event.key]);
  });
  byId("zoom-in").addEventListener("click", () => moveMap(0, 0, 2));
  byId("zoom-out").addEventListener("click", () => moveMap(0, 0, 0.5));
  byId("zoom-reset").addEventListener("click", () => moveMap(0, 0, 0));
}

function setUpLegend() {
  const choice = byId("map-topic");
  byId("map-topic-label").hidden = false;
  choice.append(...data.topics.map(({ topic }) => html("option", { value: topic }, topicName(topic))));
  choice.addEventListener("change", () => highlightTopic(choice.value === "" ? null : Number(choice.value)));
  const button = ({ topic }) => html("button", {
    type: "button",
    "aria-pressed": false,
    click: () => highlightTopic(mapView.topic === topic ? null : topic),
  }, topicLabel(topic));
  const rest = data.topics.length - COLOURED_TOPICS;
  fill(byId("map-legend"), {}, [
    topicsByShare.slice(0, COLOURED_TOPICS).map(button),
    rest > 0 && html("span", { class: "muted" }, `Grey: ${counted(rest, "smaller topic")}`),
  ]);
}

function setUpMap() {
  const { words, senses } = data.map;
  reveal("map", [
    `The ${counted(words, "most frequent word")}, laid out by t-SNE.`,
    hasTopics && "A point is a sense of a word, coloured by its main topic; the larger it is, the more of the word's uses it has.",
    senses > mapPoints.length && `Of ${number(senses)} such points, the ${number(mapPoints.length)} largest are shown.`,
    "Close points are similar; long distances mean little.",
  ].filter(Boolean).join(" "), data.hasCorpus);
  for (const point of mapPoints) {
    const { word, topic, share } = point;
    const look = hasTopics ? { r: 2 + 0.25 * Math.sqrt(share), style: topicColour(topic) } : { r: 3.5 };
    const where = hasTopics ? ` (${share}% of uses), mainly in topic ${topic}: ${topicName(topic)}` : "";
    point.circle = svg("circle", look, svg("title", {}, data.words[word] + where));
  }
  mapPlot.append(svg("g", {}, mapPoints.map(({ circle }) => circle)), mapLabels);
  if (hasTopics) setUpLegend();
  listenToMap();
  drawOnResize(mapPlot, drawMap);
}
