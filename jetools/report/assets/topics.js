// The topics' colours and cards.

const hasTopics = data.topics?.length > 1;
const topicsByShare = [...(data.topics ?? [])].sort((a, b) => b.share - a.share);
const topicRanks = new Map(topicsByShare.map(({ topic }, rank) => [topic, rank]));
// OKLCH hues, by a topic's rank. The first ten topics alternate deep and pale shades, and the second
// ten take the same hues in the opposite shades.
const HUES = [255, 60, 145, 200, 25, 345, 300, 110, 75, 270];
// More colours than this could not be told apart, so the smaller topics share a grey.
const COLOURED_TOPICS = 2 * HUES.length;
const TOPICS_AT_A_TIME = 24;
let topicsShown = TOPICS_AT_A_TIME;

function topicColour(topic) {
  const rank = topicRanks.get(topic);
  if (rank >= COLOURED_TOPICS) return "--colour: var(--other)";
  const pale = (rank % 2 === 1) !== rank >= HUES.length;
  return `--colour: oklch(var(${pale ? "--pale" : "--deep"}) 0.16 ${HUES[rank % HUES.length]})`;
}

const topicDot = (topic) => html("span", { class: "dot", style: topicColour(topic) });
const topicName = (topic) => `${topic}: ${data.topics[topic].words.slice(0, 3).join(" ")}`;
const topicLabel = (topic) => [topicDot(topic), topicName(topic)];

function typicalDocument([name, parts]) {
  const text = parts.map((part, i) => (i % 2 ? html("mark", {}, part) : part));
  return html("figure", {},
    text.length > 0 && html("blockquote", { dir: "auto" }, text),
    html("figcaption", {}, isolated(name)));
}

function topicCard({ topic, share, words, bigrams, documents }) {
  return html("article", { class: "card", id: `topic-${topic}`, tabindex: -1, style: topicColour(topic) },
    html("h3", {}, html("span", {}, topicDot(topic), `Topic ${topic}`),
      html("span", { class: "muted" }, `${(100 * share).toFixed(1)}% of the text`)),
    bar(share / topicsByShare[0].share),
    html("p", { class: "topic-words" }, joined(words.map(wordLink), " ")),
    bigrams.length > 0 && html("p", { class: "muted" }, joined(bigrams.map(isolated), " · ")),
    documents.length > 0 && html("details", {}, html("summary", {}, "Typical documents"), documents.map(typicalDocument)));
}

function showTopics() {
  const query = fold(byId("topic-filter").value.trim());
  const matching = topicsByShare.filter(({ topic, words, bigrams }) =>
    String(topic) === query || [...words, ...bigrams, ""].some((text) => fold(text).includes(query)));
  const shown = matching.slice(0, topicsShown);
  byId("topic-cards").replaceChildren(...shown.map(topicCard));
  byId("topic-count").textContent = `${shown.length} of ${counted(data.topics.length, "topic")}`;
  byId("topic-more").hidden = shown.length === matching.length;
}

function goToTopic(topic) {
  if (!byId(`topic-${topic}`)) {
    byId("topic-filter").value = "";
    topicsShown = Math.max(topicsShown, topicRanks.get(topic) + 1);
    showTopics();
  }
  byId(`topic-${topic}`).focus();
}

function setUpTopics() {
  const hint = data.quoted ? "" : " Make the report with --corpus to read passages of the documents.";
  reveal("topics", `From the largest down, each with its most relevant words and bigrams.${hint}`);
  byId("topic-controls").hidden = !hasTopics;
  byId("topic-filter").addEventListener("input", showTopics);
  byId("topic-more").addEventListener("click", () => {
    const next = topicsShown;
    topicsShown *= 2;
    showTopics();
    byId("topic-cards").children[next].focus();
  });
  showTopics();
}
