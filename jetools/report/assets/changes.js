// The words whose use differs most between periods or groups, and any word's neighbours in each.

const changes = new Map((data.changes?.words ?? []).map(([word, score, p, counts, neighbors, low, high]) =>
  [word, { word, score, p, counts, neighbors, low, high }]));
const CHANGES_AT_A_TIME = 6;
// The neighbours of fewer uses than this are mostly chance, and are set in grey.
const FEW_USES = 5;

function periodTable({ counts, neighbors }, listed) {
  const row = (name, i) => counts[i] > 0 && html("tr", { class: counts[i] < FEW_USES ? "thin" : "" },
    html("th", { scope: "row" }, isolated(name)),
    html("td", { class: "muted" }, number(counts[i])),
    html("td", {}, joined(neighbors[i].slice(0, listed).map((id) => spelt(data.words[id])), ", ")));
  return html("table", { class: "periods" },
    html("tr", {}, [data.changes.field, "uses", "words near its contexts"].map((name) => html("th", { scope: "col" }, isolated(name)))),
    data.changes.groups.map(row));
}

const verdict = ({ score, low, high, p }) => html("p", { class: "muted about" },
  `${p <= 0.05 ? `Change ${score.toFixed(2)} (${low.toFixed(2)} to ${high.toFixed(2)})` : "No clear change"}, p = ${p}`);

function changeRows() {
  return [
    ["word", "score", "p", "group", "count", "neighbors", "low", "high"],
    ...[...changes.values()].flatMap(({ word, score, p, counts, neighbors, low, high }) => data.changes.groups.map((group, i) =>
      [data.words[word], score, p, group, counts[i], neighbors[i].map((id) => data.words[id]).join(" "), low, high])),
  ];
}

function periodCard(id) {
  const change = changes.get(id);
  return change && html("article", { class: "card", id: "word-periods" },
    html("h3", {}, html("span", {}, "Its use by ", isolated(data.changes.field))), verdict(change), periodTable(change));
}

function setUpChanges() {
  const { field, tried, significant } = data.changes;
  reveal("changes", significant
    ? `The words whose contexts differ most by ${field}, from 0 (the same) to 1 (unrelated). Of ${counted(tried, "word")} tried, ${number(significant)} `
      + "differ more than chance and the usual word do (p ≤ 0.05, corrected for the number tried). Look up any of them under Words."
    : `None of the ${counted(tried, "word")} tried differs by ${field} more than chance explains.`);
  const waiting = [...changes.values()].filter(({ p }) => p <= 0.05);
  const showMore = () => {
    byId("change-cards").append(...waiting.splice(0, CHANGES_AT_A_TIME).map((change) =>
      html("article", { class: "card" }, html("h3", {}, wordLink(data.words[change.word])), verdict(change), periodTable(change, 5))));
    byId("change-more").hidden = !waiting.length;
  };
  byId("change-more").addEventListener("click", showMore);
  showMore();
}
