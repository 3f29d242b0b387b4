// The topics' names, colours and cards.

const hasTopics = data.topics?.length > 1;
const topicsByNumber = new Map((data.topics ?? []).map((topic) => [topic.topic, topic]));
const topicsByShare = [...(data.topics ?? [])].sort((a, b) => b.share - a.share);
const topicRanks = new Map(topicsByShare.map(({ topic }, rank) => [topic, rank]));
// OKLCH hues, by rank. The first ten alternate deep and pale shades, and the second ten take the
// same hues in the opposite shades.
const HUES = [255, 60, 145, 200, 25, 345, 300, 110, 75, 270];
// More colours than this could not be told apart, so the smaller topics share a grey.
const COLOURED_TOPICS = 2 * HUES.length;
const TOPICS_AT_A_TIME = 24;
let topicsShown = TOPICS_AT_A_TIME;
let sliderStop = data.slider?.start;

function rankColour(rank) {
  if (!(rank >= 0 && rank < COLOURED_TOPICS)) return "--colour: var(--other)";
  const pale = (rank % 2 === 1) !== rank >= HUES.length;
  return `--colour: oklch(var(${pale ? "--pale" : "--deep"}) 0.14 ${HUES[rank % HUES.length]})`;
}

const topicColour = (topic) => rankColour(topicRanks.get(topic));
const topicDot = (topic) => dot(topicColour(topic));
const topicName = (topic) => topicsByNumber.get(topic).label;
const topicLabel = (topic) => [topicDot(topic), isolated(topicName(topic))];
const topicLink = (topic) => link("topics", () => goToTopic(topic), topicLabel(topic));
const termsOf = ({ terms, rankings }, stop = data.slider.start) => rankings[stop].map((index) => terms[index]);

function typicalDocument([name, parts, values]) {
  return html("figure", {},
    parts.length > 0 && quotation(parts),
    html("figcaption", {}, joined([...values.filter(Boolean), name].map(isolated), " · ")));
}

function wordBars(topic) {
  const terms = termsOf(topic, sliderStop);
  const heaviest = Math.max(...terms.map(([, weight]) => weight));
  return html("ol", { class: "topic-words" }, terms.map(([word, weight, part]) =>
    html("li", { title: `${percent(weight, 2)} of the topic's words; ${percent(part, 0)} of the word's uses are here` },
      wordLink(word), bar(weight / heaviest), html("span", { class: "muted" }, percent(weight, 2)))));
}

function topicCard(card) {
  const { topic, members, share, coherence, exclusivity, bigrams, documents } = card;
  const facts = [
    `${members.length > 1 ? "Topics" : "Topic"} ${members.join(" + ")}`,
    coherence !== null && `coherence ${coherence.toFixed(2)}`,
    exclusivity !== null && `exclusivity ${exclusivity.toFixed(2)}`,
  ];
  const first = documents.find(([, parts]) => parts.length);
  const rest = documents.filter((entry) => entry !== first);
  return html("article", { class: "card topic", id: `topic-${topic}`, tabindex: -1, style: topicColour(topic) },
    html("h3", {}, isolated(topicName(topic)), html("span", { class: "muted" }, percent(share))),
    html("p", { class: "muted about" }, facts.filter(Boolean).join(" · ")),
    wordBars(card),
    bigrams.length > 0 && html("p", { class: "muted" }, joined(bigrams.map(spelt), " · ")),
    first && typicalDocument(first),
    rest.length > 0 && html("details", {},
      html("summary", {}, first ? "More quotations" : "Typical documents"), rest.map(typicalDocument)));
}

// A word of the vocabulary finds the topics that use it most, even if no card lists it.
function matchingTopics(query) {
  const using = topicsOfWord(findWord(query)).map(([topic]) => topicsByNumber.get(topic));
  const listing = topicsByShare.filter((topic) =>
    topic.members.map(String).includes(query)
    || [topic.label, ...termsOf(topic).map(([word]) => word), ...topic.bigrams].some((text) => fold(spaced(text)).includes(fold(spaced(query)))));
  return [...new Set([...using, ...listing])];
}

function showTopics() {
  const matching = matchingTopics(byId("topic-filter").value.trim());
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
  const hint = data.hasCorpus ? "" : " Make the report with --corpus to read passages of the documents.";
  reveal("topics", "A bar is a word's part of its topic. Coherence, from −1 to 1, says how often the top words occur together; "
    + `exclusivity, up to 1, how little other topics use them.${hint}`);
  byId("topic-controls").hidden = !hasTopics;
  byId("topic-filter").addEventListener("input", showTopics);
  byId("topic-more").addEventListener("click", () => {
    const next = topicsShown;
    topicsShown *= 2;
    showTopics();
    byId("topic-cards").children[next].focus();
  });
  const { stops } = data.slider;
  const slider = fill(byId("relevance"), { max: stops.length - 1, value: sliderStop }, []);
  byId("relevance-label").hidden = stops.length === 1;
  const slide = () => {
    sliderStop = slider.valueAsNumber;
    byId("relevance-value").textContent = `λ = ${stops[sliderStop].toFixed(1)}`;
    showTopics();
  };
  slider.addEventListener("input", slide);
  slide();
}
