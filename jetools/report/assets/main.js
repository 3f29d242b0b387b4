// Fills in the sections that this kind of model has, in the order of the page.

const KINDS = { ste: "STE model: word vectors and topics", wemap: "WeMAP model: word vectors" };
const kind = KINDS[data.kind] ?? `Word vectors in the ${data.kind} format`;
byId("kind").textContent = data.title === data.model ? kind : "Topics and words, found by a statistical model";
byId("footer").textContent = `Made by jetools ${data.version} from ${data.model}. This file is complete in itself, and uses no network.`;

function quotedText() {
  const passages = data.topics.flatMap(({ documents }) => documents).filter(([, parts]) => parts.length).length;
  const sentences = Object.values(data.examples).flat(2).length;
  const parts = [
    passages && counted(passages, "typical passage"),
    sentences && counted(sentences, "example sentence"),
    documentPoints.length && `the first lines of ${counted(documentPoints.length, "document")}`,
  ].filter(Boolean);
  const quotes = parts.length ? `quotes ${new Intl.ListFormat("en-GB").format(parts)}, and ` : "";
  return [`This page ${quotes}names documents. Anyone who gets it can read those. To leave them out, make it with `, html("code", {}, "--no-quotes"), "."];
}

const facts = {
  documents: data.documents,
  "words counted": data.tokens,
  "distinct words": data.vocabulary,
  topics: data.topics?.length,
  dimensions: !data.hasCorpus && data.dim,
};
for (const [name, value] of Object.entries(facts)) {
  if (value) byId("facts").append(term([name, number(value)]));
}

byId("scope").append(...[
  data.where?.length && ["Shares, charts and the map of documents cover only the documents with ", ...joined(data.where.map(isolated), " and "), ". "],
  data.quoted ? quotedText() : data.topics && "This page lists words and numbers. It quotes no passage and names no document.",
].filter(Boolean).flat());

if (hasTopics) setUpOverview();
comparisons.forEach(setUpComparison);
if (data.topics) setUpTopics();
if (data.documentMap) setUpDocuments();
if (data.changes) setUpChanges();
setUpWords();
if (data.ambiguous.length) setUpAmbiguous();
setUpMap();
if (data.variances) setUpVariances();
if (data.training) setUpTraining();
if (data.topics) setUpDownloads();

// The word shown before any search: the most ambiguous one, else one that is frequent but ranks
// below the function words.
const firstWord = data.ambiguous[0] ?? Math.min(250, lexiconSize >> 1);
byId("query").value = data.words[firstWord];
showWord(firstWord);
