"use strict";
const VERDICTS = ["multi", "mixed", "single", "unknown", "none"];
const NECESSITY = { needed: "it reads this table", cautious: "batching would be safe", unknown: "it may read this table" };
// Drawing thousands of rows at once would stall every keystroke.
const PAGE = 200;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const view = { columns: [], rows: [], drawn: 0 };

// Strings become text nodes, so nothing in the data is ever parsed as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const number = (count) => count.toLocaleString("en");
const place = (at) => `${at.path}:${at.line}`;
const count = (items, test) => items.reduce((sum, item) => sum + Boolean(test(item)), 0);
const cellsOf = (rows, column) => rows.map((row) => row.cells[column]);
// Marks that reorder text would make SQL read differently from how it runs.
const visible = (text) =>
  text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

function fillTable(id, header, rows) {
  const isNumeric = (i) => typeof rows[0]?.[i] === "number";
  const line = (tag, cells) =>
    element("tr", "", ...cells.map((cell, i) => element(tag, isNumeric(i) ? "number" : "", cell.toLocaleString("en"))));
  byId(id).replaceChildren(line("th", header), ...rows.map((cells) => line("td", cells)));
}

function drawChart() {
  const parts = view.columns.flatMap((column) => {
    const cells = cellsOf(view.rows, column);
    const bar = element("div", "bar");
    for (const verdict of VERDICTS) {
      const total = count(cells, (cell) => cell.verdict === verdict);
      if (!total) continue;
      const part = element("span", verdict, total / cells.length > 0.08 ? number(total) : "");
      part.style.flexGrow = total;
      part.title = `${number(total)} ${verdict}`;
      bar.append(part);
    }
    bar.setAttribute("role", "img");
    bar.setAttribute("aria-label", [...bar.children].map((part) => part.title).join(", "));
    const batched = number(count(cells, (cell) => cell.verdict === "multi" && !cell.one_row));
    return [element("span", "", data.profiles[column]), bar, element("span", "number", `${batched} batched`)];
  });
  byId("chart").replaceChildren(...parts);
}

function drawTotals() {
  const operations = [...new Set(view.rows.map((row) => row.operation))].sort();
  const lines = operations.flatMap((operation) => {
    const rows = view.rows.filter((row) => row.operation === operation);
    return view.columns.map((column) => {
      const cells = cellsOf(rows, column);
      const verdicts = VERDICTS.map((verdict) => count(cells, (cell) => cell.verdict === verdict));
      const marks = [count(cells, (cell) => cell.assumed_gates.length), count(cells, (cell) => cell.hazards.length)];
      return [operation, data.profiles[column], ...verdicts, ...marks];
    });
  });
  fillTable("totals", ["operation", "profile", ...VERDICTS, "assumed", "hazards"], lines);
}

function drawBlockers() {
  const lines = view.columns.map((column) => {
    const costs = new Map();
    for (const cell of cellsOf(view.rows, column)) {
      for (const rule of cell.blockers) costs.set(rule, (costs.get(rule) ?? 0) + 1);
    }
    const top = [...costs].sort((a, b) => b[1] - a[1]).slice(0, 3);
    return [data.profiles[column], top.map(([rule, total]) => `${rule} (${number(total)})`).join(", ")];
  });
  fillTable("blockers", ["profile", "blocker (statements)"], lines);
}

function findings(cell) {
  const item = (title, text, ...asides) =>
    element("li", "", element("b", "", title), `: ${visible(text)}`,
      ...asides.filter(Boolean).map((aside) => element("span", "aside", visible(aside))));
  const items = cell.hazards.map((hazard) => item(`hazard ${hazard.rule}`, hazard.message, `basis: ${hazard.basis}`));
  for (const reason of cell.reasons) {
    const facts = [`basis: ${reason.basis}`, NECESSITY[reason.necessity], reason.origin && place(reason.origin)];
    items.push(item(reason.rule, reason.message, facts.filter(Boolean).join("; "), `help: ${reason.advice}`));
  }
  if (cell.verdict === "multi") items.push(item("no gate blocks it", `basis: ${cell.basis}`));
  if (cell.assumed_gates.length) items.push(item("assumes what the patch does not say about", cell.assumed_gates.join(", ")));
  if (cell.verdict === "none") items.push(item("no write", "it writes no rows to this table under this profile"));
  if (cell.verdict === "mixed" && cell.partitions.length) {
    items.push(item("partitions", cell.partitions.map((leaf) => `${leaf.target} ${leaf.verdict}`).join(", ")));
  }
  return element("ul", "", ...items, ...cell.errors.map((error) => item(error.rule, error.message)));
}

function toggle(line, button, row, column) {
  const open = line.querySelector('[aria-expanded="true"]');
  if (open) {
    open.setAttribute("aria-expanded", "false");
    line.nextSibling.remove();
  }
  if (open === button) return;
  const cell = row.cells[column];
  const title = element("b", "", `${data.profiles[column]}: ${cell.verdict}`);
  const detail = element("td", "", title, findings(cell), element("pre", "", visible(row.sql)));
  detail.colSpan = view.columns.length + 1;
  line.after(element("tr", "detail", detail));
  button.setAttribute("aria-expanded", "true");
}

function statementLine(row) {
  const title = element("th", "", visible(`${row.operation} ${row.target}`), element("span", "aside", place(row)));
  const line = element("tr", "statement", title);
  for (const column of view.columns) {
    const cell = row.cells[column];
    const marks = (cell.assumed_gates.length ? " (a)" : "") + (cell.hazards.length ? " (!)" : "");
    const button = element("button", cell.verdict + (cell.hazards.length ? " hazard" : ""), cell.verdict + marks);
    button.setAttribute("aria-expanded", "false");
    button.addEventListener("click", () => toggle(line, button, row, column));
    line.append(element("td", "", button));
  }
  return line;
}

function drawMore() {
  const next = view.rows.slice(view.drawn, view.drawn + PAGE);
  byId("statements").tBodies[0].append(...next.map(statementLine));
  view.drawn += next.length;
  const left = view.rows.length - view.drawn;
  byId("more").hidden = !left;
  byId("more").textContent = `Show ${Math.min(PAGE, left)} more (${number(left)} left)`;
}

function filtered() {
  const [search, operation, verdict, rule] = ["search", "operation", "verdict", "rule"].map((id) => byId(id).value);
  const [differences, hazards] = ["differences", "hazards"].map((id) => byId(id).checked);
  const words = search.toLowerCase();
  const fits = (cell) =>
    (!verdict || cell.verdict === verdict) && (!rule || cell.rules.has(rule)) && (!hazards || cell.hazards.length);
  return data.rows.filter((row) => {
    if ((operation && row.operation !== operation) || !row.text.includes(words)) return false;
    const cells = view.columns.map((column) => row.cells[column]);
    return cells.some(fits) && (!differences || cells.some((cell) => cell.outcome !== cells[0].outcome));
  });
}

function draw() {
  view.columns = [...byId("profiles").querySelectorAll("input")].flatMap((box, column) => (box.checked ? [column] : []));
  view.rows = filtered();
  view.drawn = 0;
  byId("count").textContent = `${number(view.rows.length)} of ${number(data.rows.length)} statements`;
  drawChart();
  drawBlockers();
  drawTotals();
  const header = ["statement", ...view.columns.map((column) => data.profiles[column])];
  byId("statements").tHead.replaceChildren(element("tr", "", ...header.map((name) => element("th", "", name))));
  byId("statements").tBodies[0].replaceChildren();
  drawMore();
}

function index() {
  for (const cell of data.cells) {
    cell.rules = new Set([...cell.reasons, ...cell.hazards, ...cell.errors].map((found) => found.rule));
    cell.outcome = [cell.verdict, ...new Set(cell.hazards.map((hazard) => hazard.rule).sort())].join();
  }
  for (const row of data.rows) {
    row.cells = row.cells.map((position) => data.cells[position]);
    row.text = `${place(row)}\n${row.target}\n${row.sql}`.toLowerCase();
  }
}

function setUp() {
  const offer = (id, values) => byId(id).append(...[...new Set(values)].map((value) => new Option(value, value)));
  offer("operation", data.rows.map((row) => row.operation).sort());
  offer("verdict", VERDICTS);
  offer("rule", data.cells.flatMap((cell) => [...cell.rules]).sort());
  for (const profile of data.profiles) {
    const box = Object.assign(element("input", ""), { type: "checkbox", checked: true });
    byId("profiles").append(element("label", "", box, ` ${profile}`));
  }
  byId("key").append(...VERDICTS.map((verdict) => element("span", verdict, verdict)));
  byId("differences").checked = data.onlyDifferences;
  byId("errors").hidden = !data.errors.length;
  byId("errors").firstChild.textContent = `Errors and notes on the input (${number(data.errors.length)})`;
  for (const error of data.errors) {
    const text = `${place(error)}: ${error.rule} under ${error.profiles.join(", ")}: ${error.message}`;
    byId("errors").lastChild.append(element("li", "", visible(text)));
  }
  byId("filters").addEventListener("input", draw);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", drawMore);
}

index();
setUp();
draw();
