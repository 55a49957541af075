"use strict";
// Users' text reaches the page through textContent, title and value only, so it stays text.

const PAGE_ROWS = 20;
const MISSING = 255;
const byId = (id) => document.getElementById(id);
const { columns, reasons, colours, curves } = JSON.parse(byId("item-data").textContent);
const names = columns.filter((column) => column.kind === "name");
const labels = columns.find((column) => column.kind === "cluster").values;
const thousandths = columns.find((column) => column.kind === "probability").values;
const allRows = [...labels.keys()];
const grouped = (count) => count.toLocaleString("en");

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Small curves

const heights = {};

function drawCurve(cell, kind, row, colour) {
  heights[kind] ??= atob(curves[kind]);
  const height = (point) => heights[kind].charCodeAt(row * curves.x.length + point);
  const corner = (point) => `${96 * curves.x[point]} ${24 - (22 * height(point)) / MISSING}`;
  const strokes = curves.groups
    .map((points) => points.filter((point) => height(point) !== MISSING).map(corner))
    .filter((corners) => corners.length)
    .map((corners) => `M${corners.join("L")}h0`);
  cell.innerHTML = `<svg aria-hidden="true"><path d="${strokes.join("")}" stroke="${colour}"/></svg>`;
}

// Copying and saving

async function copy(text, button) {
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    // Some viewers refuse the clipboard: leave the text selected for the keyboard.
    if (text === byId("list").value) byId("list").select();
    else getSelection().selectAllChildren(byId("methods-text"));
    button.textContent = "Ctrl+C";
  }
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}

for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector(".save").onclick = () => {
    const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download: `${figure.dataset.name}.svg` }).click();
  };
}
byId("copy-methods").onclick = ({ target }) => copy(byId("methods-text").innerText, target);

// Lists

const clusterRows = [...byId("cluster-table").tBodies[0].rows];
let listed = 0; // a cluster, or null for the background

function showList(cluster) {
  listed = cluster;
  const { values } = names[byId("list-names").selectedIndex];
  const least = Number(byId("list-least").value);
  const belongs = (row) =>
    cluster === null ? labels[row] >= 0 : labels[row] === cluster && thousandths[row] >= least;
  const list = [...new Set(allRows.filter(belongs).map((row) => values[row]))].filter(Boolean);
  const whose = cluster === null ? "Background" : `Cluster ${cluster}`;
  byId("list").value = list.join("\n");
  byId("list-title").textContent = `${whose}: ${grouped(list.length)} name${list.length === 1 ? "" : "s"}`;
  clusterRows.forEach((row, number) => row.classList.toggle("chosen", number === cluster));
  return byId("list").value;
}

for (const { title } of names) add(byId("list-names"), "option", { textContent: title });
clusterRows.forEach((row, cluster) => {
  if (curves) drawCurve(row.querySelector(".curve"), "clusters", cluster, colours[cluster]);
  row.onclick = ({ target }) => {
    const list = showList(cluster);
    if (target.matches(".copy")) copy(list, target);
  };
});
byId("list-names").onchange = byId("list-least").onchange = () => showList(listed);
byId("copy-background").onclick = ({ target }) => copy(showList(null), target);

// The table of items

const table = byId("item-table");
const collator = new Intl.Collator("en", { numeric: true });
const isText = (column) => column.kind === "name";
const folded = (text) => text.normalize().toLowerCase();
let sorted = allRows;
let found = allRows;
let first = 0;

function fill(cell, column, value) {
  cell.className = column.kind + (column.title === "sequence" ? " sequence" : "");
  if (isText(column)) {
    cell.textContent = cell.title = value;
  } else if (value < 0) {
    cell.textContent = "–";
  } else if (column.kind === "probability") {
    cell.textContent = (value / 1000).toFixed(3);
  } else {
    if (column.kind === "cluster") add(cell, "span", { className: "swatch" }).style.background = colours[value];
    cell.append(value);
  }
}

function showPage(start) {
  first = start;
  const rows = found.slice(first, first + PAGE_ROWS);
  table.tBodies[0].replaceChildren();
  for (const row of rows) {
    const isLeftOut = labels[row] < 0;
    const line = add(table.tBodies[0], "tr", { className: isLeftOut ? "left-out" : "" });
    for (const column of isLeftOut ? names : columns) fill(add(line, "td"), column, column.values[row]);
    if (isLeftOut) {
      const colSpan = table.tHead.rows[0].cells.length - names.length;
      add(line, "td", { colSpan, textContent: `Left out: ${reasons[row]}` });
    } else if (curves?.items) {
      const cell = Object.assign(line.insertCell(names.length), { className: "curve" });
      drawCurve(cell, "items", row, colours[labels[row]]);
    }
  }
  byId("shown").textContent = rows.length
    ? `${grouped(first + 1)} to ${grouped(first + rows.length)} of ${grouped(found.length)}`
    : "No item matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_ROWS >= found.length;
}

// A row matches if a cell holds the whole query, or equals one of its words: a pasted list.
function search() {
  const query = folded(byId("search").value.trim());
  const words = new Set(query.split(/[\s,;]+/).filter(Boolean));
  const cluster = byId("filter").value;
  const texts = query && names.map((column) => (column.folded ??= column.values.map(folded)));
  const matches = (row) => texts.some((cells) => cells[row].includes(query) || words.has(cells[row]));
  found = sorted.filter((row) => (!cluster || labels[row] === Number(cluster)) && (!query || matches(row)));
  showPage(0);
}

// The sort is stable, so the last order breaks ties. Empty cells go last either way.
function sortBy(column, header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const { values } = column;
  const compare = isText(column) ? collator.compare : (a, b) => a - b;
  const isEmpty = (row) => values[row] === "" || values[row] === -1;
  sorted = [...sorted].sort((a, b) => isEmpty(a) - isEmpty(b) || sign * compare(values[a], values[b]));
  search();
}

columns.forEach((column, place) => {
  if (curves?.items && place === names.length) add(table.tHead.rows[0], "th", { textContent: "Curve" });
  const header = add(table.tHead.rows[0], "th", { className: column.kind });
  add(header, "button", { textContent: column.title, title: "Sort", onclick: () => sortBy(column, header) });
});
colours.forEach((_, cluster) => add(byId("filter"), "option", { value: cluster, textContent: cluster }));
if (labels.includes(-1)) add(byId("filter"), "option", { value: -1, textContent: "left out" });
byId("search").oninput = byId("filter").onchange = search;
byId("previous").onclick = () => showPage(first - PAGE_ROWS);
byId("next").onclick = () => showPage(first + PAGE_ROWS);

document.body.classList.add("live");
showList(0);
search();
