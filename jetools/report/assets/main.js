// Fills in the sections that this kind of model has, in the order of the page.

const KINDS = { ste: "STE model: word vectors and topics", wemap: "WeMAP model: word vectors" };
const kind = KINDS[data.kind] ?? `Word vectors in the ${data.kind} format`;
byId("kind").textContent = data.title === data.model ? kind : "Topics and words, found by a statistical model";
byId("footer").textContent = `Made by jetools ${data.version} from ${data.model}. This file is complete in itself, and uses no network.`;

const facts = {
  documents: data.documents,
  "words counted": data.tokens,
  "distinct words": data.vocabulary,
  topics: data.topics?.length,
  dimensions: !data.quoted && data.dim,
};
for (const [name, value] of Object.entries(facts)) {
  if (value) byId("facts").append(term([name, number(value)]));
}

if (hasTopics) setUpOverview();
comparisons.forEach(setUpComparison);
if (data.topics) setUpTopics();
if (data.documentMap) setUpDocuments();
if (data.changes) setUpChanges();
setUpWords();
if (hasTopics) setUpAmbiguous();
setUpMap();
if (data.variances) setUpVariances();
if (data.training) setUpTraining();
if (data.topics) setUpDownloads();

// The word shown before any search: the most ambiguous one, else one that is frequent but ranks
// below the function words.
const firstWord = data.ambiguous?.[0] ?? Math.min(250, data.senses.length >> 1);
byId("query").value = data.words[firstWord];
showWord(firstWord);
