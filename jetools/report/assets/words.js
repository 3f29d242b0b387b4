// The search box, a word's senses, and the list of ambiguous words.

const wordIds = new Map(data.words.map((word, id) => [word, id]));
const fold = (text) => text.normalize("NFC").replaceAll("’", "'").toLowerCase();
const foldedWords = data.words.map(fold);
// A phrase is one word with underscores, and is shown with spaces.
const spaced = (word) => (data.holdsIds ? word : word.replace(/(?<=[^_])_(?=[^_])/g, " "));
const spelt = (word) => isolated(spaced(word));
// A row of cards on a wide screen.
const SENSES_SHOWN = 4;

const senseStarts = startsOf(data.senses.sizes);
const senseTopicStarts = startsOf(data.senses.topicSizes ?? []);
const wordTopicStarts = startsOf(data.wordTopics?.sizes ?? []);
// So many of the most frequent words have senses and neighbours.
const lexiconSize = data.senses.sizes.length;
const hasSenses = data.topics?.length > 1 || senseStarts.at(-1) > lexiconSize;

function sensesOf(id) {
  const { neighbors, cosines, topics, shares, counts, judged } = data.senses;
  const width = neighbors.length / senseStarts.at(-1);
  return range(senseStarts[id], senseStarts[id + 1]).map((row, place) => {
    const cells = range(row * width, (row + 1) * width).filter((cell) => neighbors[cell] >= 0);
    return {
      neighbors: cells.map((cell) => neighbors[cell]),
      cosines: cells.map((cell) => cosines[cell]),
      topics: [...new Set(topics?.slice(senseTopicStarts[row], senseTopicStarts[row + 1]))],
      share: shares?.[row],
      count: counts?.[row],
      judged: judged?.[row],
      example: data.examples[id]?.[place][0],
    };
  });
}

// -1 for a word that the page lacks. A phrase may be typed with spaces.
function findWord(query) {
  return wordIds.get(query) ?? foldedWords.indexOf(fold(query).replace(/\s+/g, "_"));
}

// Pairs of a topic and its part of the word's uses.
function topicsOfWord(id) {
  const entries = id < 0 ? [] : range(wordTopicStarts[id], wordTopicStarts[id + 1]);
  return entries.map((entry) => [data.wordTopics.topics[entry], data.wordTopics.shares[entry] / 100]);
}

function topicBars(pairs) {
  return html("ol", { class: "topic-bars" }, pairs.map(([topic, share]) =>
    html("li", { style: topicColour(topic) }, topicLink(topic), html("span", { class: "muted" }, percent(share, 0)), bar(share))));
}

function wordLink(word) {
  const id = wordIds.get(word);
  return id === undefined ? spelt(word) : link("words", () => goToWord(id), spelt(word));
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
  if (hasSenses && senses.length) facts.push(senses[0].judged ? counted(senses.length, "sense") : "too few uses to tell senses apart");
  byId("word-status").replaceChildren(html("strong", {}, spelt(data.words[id])), `: ${facts.join(", ")}`);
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
  if (!hasSenses) return html("article", { class: "card" }, html("h3", {}, "Nearest words"), list);
  const shown = 3;
  return html("article", { class: "card", style: hasTopics ? topicColour(topics[0]) : "" },
    html("h3", {}, `Sense ${place + 1}`, html("span", { class: "muted" }, `${share}% of uses (${number(count)})`)),
    bar(share / 100),
    list,
    example && quotation(example),
    hasTopics && html("ul", { class: "sense-topics muted" },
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
  const scope = lexiconSize < data.vocabulary
    ? `the ${number(lexiconSize)} most frequent words`
    : `all ${counted(lexiconSize, "word")}`;
  const senses = hasSenses ? `Look up a word for its ${hasTopics ? "topics and " : ""}senses. A sense is a group of uses in which the word means the same. ` : "";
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
  reveal("ambiguous", "Frequent words with two senses that are both common and have very different neighbours.", data.hasCorpus);
  const line = ({ topics, share, neighbors }) =>
    html("p", {}, hasTopics && topicDot(topics[0]), html("span", { class: "muted" }, `${share}% `),
      joined(neighbors.slice(0, 4).map((id) => spelt(data.words[id])), ", "));
  byId("ambiguous-list").append(...data.ambiguous.map((id) =>
    html("li", { class: "card" },
      html("h3", {}, wordLink(data.words[id]), html("span", { class: "muted" }, counted(data.senses.sizes[id], "sense"))),
      sensesOf(id).slice(0, 3).map(line))));
}
