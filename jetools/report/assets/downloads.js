// The page's tables as CSV files. A table is a file name, and a function that gives its rows.

// A spreadsheet would run text that starts like a formula, so it gets an apostrophe first. This is
// the rule of formats/tsv.py, which spares plain numbers, bare signs and handles.
const FORMULA = /^'*\s*(?![-+]?[\d.,]+(?:e[-+]?\d+)?%?$|[-+=@]+$|@(?![a-z]{1,3}\d+$)[\p{L}\p{N}_]+$)[-+=@－＋＝＠]./isu;

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = FORMULA.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function downloadButton(name, rows, caption = "Download CSV") {
  const click = () => {
    // The byte-order mark makes Excel read the file as UTF-8.
    const lines = rows().map((row) => `${row.map(csvCell).join(",")}\r\n`);
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    html("a", { href, download: name }).click();
  };
  return html("button", { type: "button", class: "download", click }, caption);
}

function topicRows() {
  return [
    ["topic", "label", "share", "coherence", "exclusivity", "words"],
    ...data.topics.map((t) => [t.members.length > 1 ? t.members.join("+") : t.topic, t.label, t.share, t.coherence, t.exclusivity,
      termsOf(t).map(([word]) => word).join(" ")]),
  ];
}

function termRows() {
  return [
    ["topic", "label", "word", "weight"],
    ...data.topics.flatMap((t) => termsOf(t, sliderStop).map(([word, weight]) => [t.topic, t.label, word, weight])),
  ];
}

function documentRows() {
  return [
    ["document", ...comparisons.map(({ field }) => field), ...data.topics.map((t) => (t.named ? t.label : `${t.topic}: ${t.label}`))],
    ...documentPoints.map(({ name, values, groups, shares }) =>
      [name, ...comparisons.map((field, i) => values[i] ?? field.groups[groups[i]]?.name), ...shares]),
  ];
}

function setUpDownloads() {
  reveal("downloads", "This page's numbers, for a spreadsheet, pandas or R.");
  const sampled = data.documentMap?.total > documentPoints.length;
  const tables = [
    ["topics.csv", topicRows, "Each topic's label, share and quality."],
    ["labels.csv", () => [["topic", "label", "words"], ...data.labelRows], "Edit the labels, and give the file to --labels. They follow their words into a retrained model."],
    ["topic-words.csv", termRows, "The weights of each topic's words, as the slider now ranks them."],
    ...comparisons.map((one) => [...trendTable(one), `Shares and intervals by ${one.field}.`]),
    data.documentMap && ["documents.csv", documentRows, `The topics of ${sampled ? "the documents on the map; “jetools infer” gives all" : "every document"}.`],
    data.changes && ["changed-words.csv", changeRows, "Every word tried, with its score and its neighbours in each group."],
  ];
  byId("download-list").append(...tables.filter(Boolean).map(([name, rows, about]) =>
    html("li", {}, downloadButton(name, rows, name), html("span", { class: "muted" }, about))));
}
