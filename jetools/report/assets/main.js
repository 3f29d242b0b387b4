// Fills in the sections that this kind of model has, in the order of the page.

const KINDS = { ste: "STE model: word vectors and topics", wemap: "WeMAP model: word vectors" };
byId("kind").textContent = KINDS[data.kind] ?? `Word vectors in the ${data.kind} format`;
byId("footer").textContent = `Made by jetools ${data.version}. This file is complete in itself, and uses no network.`;

const facts = {
  topics: data.topics?.length,
  documents: data.documents,
  tokens: data.tokens,
  "distinct words": data.vocabulary,
  dimensions: data.dim,
};
for (const [name, value] of Object.entries(facts)) {
  if (value) byId("facts").append(term([name, number(value)]));
}

if (data.topics) setUpTopics();
setUpWords();
if (hasTopics) setUpAmbiguous();
setUpMap();
if (data.variances) setUpVariances();
if (data.training) setUpTraining();

// The word shown before any search: the most ambiguous one, else one that is frequent but ranks
// below the function words.
const firstWord = data.ambiguous?.[0] ?? Math.min(250, data.words.length >> 1);
byId("query").value = data.words[firstWord];
showWord(firstWord);
