// Tables of words, and the window that shows one word with its sentences.

const SENTENCES_AT_A_TIME = 10;
const REACH = 12; // words each way

// Each word's codes, the commonest first.
const entriesOf = new Map();
for (const [row, [word, code, count, confidence]] of run.words.entries()) {
  if (!entriesOf.has(word)) entriesOf.set(word, []);
  entriesOf.get(word).push({ row, code, count, confidence });
}

function wordButton(word) {
  return element("button", { class: "word" }, element("bdi", {}, word));
}

// A word has one row and one name, however many codes it has.
function wordRow(word) {
  const codes = (entriesOf.get(word) ?? []).map(({ code, count, confidence }) => {
    const figures = ` · ${counted(count, "time")}, ${Math.round(100 * confidence)}% sure`;
    return element("div", {}, codeLink(code), element("small", {}, figures));
  });
  const cells = [[wordButton(word)], codes, ...(isTaught ? [] : [[nameBox(word)]])];
  return element("tr", {}, ...cells.map((content) => element("td", {}, ...content)));
}

function occurrences(word) {
  const rows = new Set(entriesOf.get(word)?.map((entry) => entry.row));
  const found = [];
  for (const sentence of run.sentences) {
    sentence.forEach((row, at) => rows.has(row) && found.push([sentence, at]));
  }
  return found;
}

function sentenceLine([sentence, at]) {
  const text = (start, end) => sentence.slice(start, end).map((row) => run.words[row]?.[0] ?? "…");
  const [word, code] = run.words[sentence[at]];
  const before = [...(at > REACH ? ["…"] : []), ...text(Math.max(0, at - REACH), at)];
  const after = [...text(at + 1, at + 1 + REACH), ...(sentence.length > at + 1 + REACH ? ["…"] : [])];
  const parts = [`${before.join(" ")} `, element("mark", {}, word), ` ${after.join(" ")}`];
  const words = element("span", { dir: run.direction }, ...parts);
  return element("p", { class: "example coded" }, codeLink(code), words);
}

function showWord(word) {
  const found = occurrences(word);
  const footer = byId("more-sentences");
  byId("word").querySelector("tbody").replaceChildren(wordRow(word));
  showInPages(found, SENTENCES_AT_A_TIME, byId("sentences"), footer, sentenceLine, "sentence");
  if (!found.length) footer.append("The run kept no sentence with this word.");
  byId("word").showModal();
}

// While the reader works in this table its rows stay, even one whose name is being retyped.
function showOwnNames() {
  const body = byId("own").querySelector("tbody");
  const listed = all("input", body).map((box) => box.dataset.word);
  const isInUse = document.hasFocus() && body.contains(document.activeElement);
  const isCurrent = listed.length === names.word.size && listed.every((word) => names.word.has(word));
  if (!isInUse && !isCurrent) body.replaceChildren(...[...names.word.keys()].sort().map(wordRow));
  byId("own").querySelector("table").hidden = !body.rows.length;
  byId("own-count").textContent = number(names.word.size);
}

document.addEventListener("click", ({ target }) => {
  const chosen = target.closest(".word");
  if (chosen && !chosen.closest("#word")) showWord(chosen.dataset.whole ?? chosen.textContent);
  else if (target.matches("#word, #close-word") || target.closest("#word a")) byId("word").close();
});
