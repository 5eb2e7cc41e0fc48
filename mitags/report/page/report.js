"use strict";

const { fingerprint, words } = JSON.parse(document.getElementById("data").textContent);
const MOST_FOUND = 30;
const STORAGE_KEY = `mitags:${fingerprint}`;
// The same rule as in mitags/escaping.py.
const FORMULA = /^'*\s*(?!-+$|[+-][\d.,]+$)[=+@-]./s;

const codeInputs = [...document.querySelectorAll("[data-name-of]")];
const names = { code: new Map(), word: new Map() };

// Names outlive a reload, where the browser allows storage at all.
function recall() {
  try {
    for (const [kind, key, name] of JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? []) {
      names[kind].set(key, name);
    }
  } catch {}
}

function remember() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(nameRows()));
  } catch {}
}

function nameRows() {
  return Object.entries(names).flatMap(([kind, map]) => [...map].map((entry) => [kind, ...entry]));
}

function bindName(input, kind, key) {
  input.value = names[kind].get(key) ?? "";
  input.addEventListener("input", () => {
    const name = input.value.trim().replace(/\s+/g, "_");
    if (name) names[kind].set(key, name);
    else names[kind].delete(key);
    remember();
    showNames();
  });
}

function linkText(code) {
  return [code, names.code.get(String(code))].filter((part) => part !== undefined).join(" ");
}

function showNames() {
  document.getElementById("named").textContent = `${names.code.size} of ${codeInputs.length} named`;
  for (const link of document.querySelectorAll("a[data-code]")) {
    link.textContent = linkText(link.dataset.code);
  }
}

function cell(text) {
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return /["\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function download() {
  const rows = [["kind", "key", "name"], ["model", `sha256:${fingerprint}`, ""], ...nameRows()];
  const text = rows.map((row) => row.map(cell).join("\t") + "\n").join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/tab-separated-values" }));
  element("a", { href, download: "labels.tsv" }).click();
}

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function foundRow([word, code, count, confidence]) {
  const link = element("a", { href: `#code-${code}`, textContent: linkText(code) });
  link.dataset.code = code;
  const input = element("input", { dir: "auto", ariaLabel: `Name of the word ${word}` });
  input.setAttribute("list", "names");
  bindName(input, "word", word);
  const row = element("tr");
  const percent = `${Math.round(100 * confidence)}%`;
  for (const content of [element("bdi", { textContent: word }), link, count, percent, input]) {
    row.insertCell().append(content);
  }
  return row;
}

// The word itself comes first, then words that start with it, then words that contain it.
function search(event) {
  const query = event.target.value.trim().normalize().toLowerCase();
  const section = document.getElementById("found");
  section.hidden = !query;
  if (!query) return;
  const ranks = [[], [], []];
  for (const entry of words) {
    const word = entry[0].toLowerCase();
    if (word.includes(query)) ranks[word === query ? 0 : word.startsWith(query) ? 1 : 2].push(entry);
  }
  const found = ranks.flat();
  document.getElementById("found-note").textContent =
    `${found.length.toLocaleString("en")} of the ${words.length.toLocaleString("en")} commonest entries match.`;
  section.querySelector("tbody").replaceChildren(...found.slice(0, MOST_FOUND).map(foundRow));
  section.scrollIntoView({ block: "nearest" });
}

recall();
for (const input of codeInputs) bindName(input, "code", input.dataset.nameOf);
showNames();
document.getElementById("search").addEventListener("input", search);
document.getElementById("download").addEventListener("click", download);
