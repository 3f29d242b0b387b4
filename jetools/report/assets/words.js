// The search box, a word's senses, and the list of ambiguous words.

const wordIds = new Map(data.words.map((word, id) => [word, id]));
const fold = (text) => text.normalize("NFC").replaceAll("’", "'").toLowerCase();
const foldedWords = data.words.map(fold);
// A row of cards on a wide screen.
const SENSES_SHOWN = 4;

function sensesOf(id) {
  return (data.senses[id] ?? []).map(([topics, share, neighbors, cosines, count, judged], place) =>
    ({ topics, share, neighbors, cosines, count, judged, example: data.examples[id]?.[place][0] }));
}

// -1 for a word that the page lacks. A phrase may be typed with spaces.
function findWord(query) {
  return wordIds.get(query) ?? foldedWords.indexOf(fold(query).replace(/\s+/g, "_"));
}

// Pairs of a topic and its part of the word's uses.
function topicsOfWord(id) {
  const flat = data.wordTopics?.[id] ?? [];
  return flat.filter((_, i) => i % 2 === 0).map((topic, i) => [topic, flat[2 * i + 1] / 100]);
}

function topicBars(pairs) {
  return html("ol", { class: "topic-bars" }, pairs.map(([topic, share]) =>
    html("li", { style: topicColour(topic) }, topicLink(topic), html("span", { class: "muted" }, percent(share, 0)), bar(share))));
}

function wordLink(word) {
  const id = wordIds.get(word);
  return id === undefined ? isolated(word) : link("words", () => goToWord(id), isolated(word));
}

function goToWord(id) {
  byId("query").value = data.words[id];
  showWord(id);
  byId("word-status").focus({ preventScroll: true });
  byId("words").scrollIntoView();
}

function showWord(id) {
  const senses = sensesOf(id);
  const facts = [`rank ${number(id + 1)}`];
  if (data.counts) facts.push(`seen ${counted(data.counts[id], "time")}`);
  if (hasTopics && senses.length) facts.push(senses[0].judged ? counted(senses.length, "sense") : "too few uses to tell senses apart");
  byId("word-status").replaceChildren(html("strong", {}, isolated(data.words[id])), `: ${facts.join(", ")}`);
  const topics = hasTopics && html("article", { class: "card", id: "word-topics" },
    html("h3", {}, "Its topics", html("span", { class: "muted" }, "part of its uses")), topicBars(topicsOfWord(id)));
  byId("word-cards").replaceChildren(...[topics, periodCard(id)].filter(Boolean));
  byId("senses").replaceChildren(...senses.slice(0, SENSES_SHOWN).map(senseCard));
  byId("senses-more").hidden = senses.length <= SENSES_SHOWN;
  byId("senses-more").onclick = () => {
    byId("senses").replaceChildren(...senses.map(senseCard));
    byId("senses-more").hidden = true;
  };
  markOnMap(id);
}

function senseCard({ topics, share, neighbors, cosines, count, example }, place) {
  const rows = neighbors.map((id, i) =>
    html("li", {}, wordLink(data.words[id]), html("span", { class: "muted" }, (cosines[i] / 100).toFixed(2))));
  const list = html("ol", { class: "neighbors" }, rows);
  if (!hasTopics) return html("article", { class: "card" }, html("h3", {}, "Nearest words"), list);
  const shown = 3;
  return html("article", { class: "card", style: topicColour(topics[0]) },
    html("h3", {}, `Sense ${place + 1}`, html("span", { class: "muted" }, `${share}% of uses (${number(count)})`)),
    bar(share / 100),
    list,
    example && quotation(example),
    html("ul", { class: "sense-topics muted" },
      topics.slice(0, shown).map((topic) => html("li", {}, topicLink(topic))),
      topics.length > shown && html("li", {}, `and ${counted(topics.length - shown, "more topic")}`)));
}

function wordsStartingWith(start, count) {
  return data.words.filter((_, id) => foldedWords[id].startsWith(start)).slice(0, count);
}

function search(reportMissing) {
  const query = byId("query").value.trim();
  const id = findWord(query);
  if (id >= 0) return showWord(id);
  if (!reportMissing || !query) return;
  let offered = [];
  for (let length = query.length; length && !offered.length; length--) {
    offered = wordsStartingWith(fold(query).slice(0, length), 6);
  }
  const rarer = data.words.length < data.vocabulary ? " For a rarer one, run “jetools neighbors”." : "";
  byId("senses").replaceChildren();
  byId("word-cards").replaceChildren();
  byId("senses-more").hidden = true;
  byId("word-status").replaceChildren(
    html("strong", {}, isolated(query)), ` is not among the words of this page.${rarer}`,
    ...(offered.length ? [" Similar spellings: ", ...joined(offered.map(wordLink), ", ")] : []));
}

function setUpWords() {
  const scope = data.senses.length < data.vocabulary
    ? `the ${number(data.senses.length)} most frequent words`
    : `all ${counted(data.senses.length, "word")}`;
  const senses = hasTopics ? "Look up a word for its topics and senses. A sense is a group of uses in which the word means the same. " : "";
  reveal("words", `${senses}Neighbours are by cosine, among ${scope}.`);
  byId("query").addEventListener("input", () => {
    const start = fold(byId("query").value.trim());
    const offered = start ? wordsStartingWith(start, 8) : [];
    byId("completions").replaceChildren(...offered.map((value) => html("option", { value })));
    search(false);
  });
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    search(true);
  });
}

function setUpAmbiguous() {
  reveal("ambiguous", data.ambiguous.length
    ? "Frequent words with two senses that are both common and have very different neighbours."
    : "No frequent word has more than one sense in this model. Senses need a lot of text to separate.");
  const line = ({ topics, share, neighbors }) =>
    html("p", {}, topicDot(topics[0]), html("span", { class: "muted" }, `${share}% `),
      joined(neighbors.slice(0, 4).map((id) => isolated(data.words[id])), ", "));
  byId("ambiguous-list").append(...data.ambiguous.map((id) =>
    html("li", { class: "card" },
      html("h3", {}, wordLink(data.words[id]), html("span", { class: "muted" }, counted(data.senses[id].length, "sense"))),
      sensesOf(id).slice(0, 3).map(line))));
}
