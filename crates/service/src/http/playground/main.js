import { createElement, escapeInvisibleCharacters, highlightInput } from "./reveal.js";
import { SAMPLES } from "./samples.js";

/**
 * @typedef {object} Record
 * @property {string} verdict
 * @property {string[]} labels
 * @property {string} [text]
 * @property {object} [fields]
 * @property {string} [safe_message]
 *
 * @typedef {object} Explanation
 * @property {Record[]} records
 * @property {string[]} prompts
 * @property {import("./reveal.js").Note[]} notes
 * @property {number} noteCount
 * @property {{stage: string, bytes_in: number, bytes_out: number, duration: {secs: number, nanos: number}}[]} costs
 * @property {number} bytesIn
 * @property {number} bytesOut
 */

/** @type {{[extension: string]: string}} */
const KIND_BY_EXTENSION = { html: "html", htm: "html", md: "markdown", xml: "feed", rss: "feed", atom: "feed", eml: "mail", json: "json" };
const MAX_DISPLAYED_NOTE_LENGTH = 400;
// The curl command reads longer input from a file.
const MAX_INLINE_INPUT_LENGTH = 2000;

/** @param {string} id */
const getElement = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {File | undefined} Sent as raw bytes instead of the text area's value, until the user edits the text. */
let selectedFile;
/** @type {Explanation | undefined} */
let currentExplanation;
let latestRequestId = 0;

/**
 * Requests `path` from the playground API, with POST if there is a `body`, and returns the parsed JSON response.
 * @param {string} path
 * @param {Blob} [body]
 */
async function callApi(path, body) {
  const token = getElement("token").value.trim();
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  const response = await fetch(`playground-api/${path}`, { method: body ? "POST" : "GET", headers, body });
  if (response.status === 401) {
    getElement("token-label").hidden = false;
    getElement("token").focus();
    throw new Error("This service requires a bearer token. Enter it in the Token field.");
  }
  const responseBody = await response.json();
  if (!response.ok) throw new Error(responseBody.safe_message);
  return responseBody;
}

async function loadPipelineOptions() {
  const select = getElement("pipeline");
  if (select.children.length > 1) return;
  const pipelines = /** @type {{name: string, description: string}[]} */ (await callApi("pipelines"));
  const options = pipelines.map(({ name, description }) => Object.assign(new Option(name), { title: description }));
  select.replaceChildren(select.children[0], ...options);
}

async function sanitizeInput() {
  const requestId = ++latestRequestId;
  const [input, query] = [getElement("content").value, new URLSearchParams({ kind: getElement("kind").value })];
  if (getElement("pipeline").value) query.set("pipeline", getElement("pipeline").value);
  getElement("status").replaceChildren("Sanitizing…");
  try {
    await loadPipelineOptions();
    const explanation = await callApi(`explain?${query}`, selectedFile?.slice() ?? new Blob([input], { type: "text/plain;charset=utf-8" }));
    if (requestId === latestRequestId) renderExplanation(input, query, explanation);
  } catch (error) {
    getElement("result").hidden = true;
    getElement("status").replaceChildren(createElement("span", "error", error instanceof Error ? error.message : "The request failed."));
  }
}

/**
 * @param {string} input
 * @param {URLSearchParams} query
 * @param {Explanation} explanation
 */
function renderExplanation(input, query, explanation) {
  currentExplanation = explanation;
  const { bytesIn, bytesOut } = explanation;
  const sizeReduction = bytesOut < bytesIn ? `: ${Math.floor(100 - (100 * bytesOut) / bytesIn)}% smaller` : "";
  getElement("status").replaceChildren(`${bytesIn.toLocaleString()} bytes in, ${bytesOut.toLocaleString()} out${sizeReduction}.`);
  getElement("revealed").replaceChildren(...highlightInput(input, explanation.notes));
  renderRecords();
  renderNotes(explanation);
  renderStageCosts(explanation);
  getElement("curl").replaceChildren(buildCurlCommand(input, query));
  getElement("result").hidden = false;
}

function renderRecords() {
  const outputFormat = getElement("view").value;
  const nodes = currentExplanation?.records.flatMap((record, index) => {
    const fieldLines = Object.entries(record.fields ?? {}).map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
    const text = [fieldLines.join("\n"), record.text].filter(Boolean).join("\n\n") || record.safe_message || "Withheld.";
    const prompt = currentExplanation?.prompts[index] ?? "";
    const output = outputFormat === "record" ? JSON.stringify(record, null, 2) : outputFormat === "prompt" ? prompt : text;
    const verdictBadge = createElement("span", `badge ${record.verdict}`, record.verdict);
    const labelBadges = record.labels.map((label) => createElement("span", "badge", label));
    return [createElement("div", "", verdictBadge, ...labelBadges), createElement("pre", "", output)];
  });
  getElement("records").replaceChildren(...(nodes ?? []));
}

/** @param {Explanation} explanation */
function renderNotes({ notes, noteCount }) {
  const listItems = notes.map(({ stage, code, text, place: sourceLocation, reason }) => {
    const excerpt = createElement("code", "", escapeInvisibleCharacters(text.slice(0, MAX_DISPLAYED_NOTE_LENGTH)));
    const details = [sourceLocation && `at ${sourceLocation}`, reason]
      .filter(Boolean)
      .map((detail) => createElement("span", "muted", escapeInvisibleCharacters(detail)));
    return createElement("li", "", createElement("b", "", code), ` (${stage})`, excerpt, ...details);
  });
  if (noteCount > notes.length) listItems.push(createElement("li", "muted", `… and ${noteCount - notes.length} more`));
  getElement("notes").replaceChildren(...(listItems.length ? listItems : [createElement("li", "muted", "No findings.")]));
}

/** @param {Explanation} explanation */
function renderStageCosts({ costs }) {
  const rows = costs.map(({ stage, bytes_in, bytes_out, duration }) => {
    const milliseconds = duration.secs * 1e3 + duration.nanos / 1e6;
    const cells = [stage, bytes_in.toLocaleString(), bytes_out.toLocaleString(), `${milliseconds.toFixed(2)} ms`];
    return createElement("tr", "", ...cells.map((cell) => createElement("td", "", cell)));
  });
  getElement("costs").replaceChildren(...rows);
}

/**
 * @param {string} input
 * @param {URLSearchParams} query
 */
function buildCurlCommand(input, query) {
  const quoteForShell = (/** @type {string} */ argument) => `'${argument.replaceAll("'", "'\\''")}'`;
  const headerOption = getElement("token").value ? ' -H "Authorization: Bearer $CLEARWELL_TOKEN"' : "";
  const url = new URL(`v1/sanitize?${query}`, location.href).href;
  const canInlineInput = input.length < MAX_INLINE_INPUT_LENGTH && !input.startsWith("@") && !/[^\P{Cc}\n\t]/u.test(input);
  const dataArgument = selectedFile || !canInlineInput ? `@${selectedFile?.name ?? "FILE"}` : input;
  return `curl${headerOption} ${quoteForShell(url)} --data-binary ${quoteForShell(dataArgument)}`;
}

/** @param {File | undefined} file */
async function loadFile(file) {
  if (!file) return;
  selectedFile = file;
  getElement("kind").value = KIND_BY_EXTENSION[file.name.split(".").pop()?.toLowerCase() ?? ""] ?? getElement("kind").value;
  getElement("content").value = await file.text();
  await sanitizeInput();
}

function clearSelectedFile() {
  selectedFile = undefined;
  getElement("file").value = "";
}

function loadSelectedSample() {
  const sample = SAMPLES[Number(getElement("sample").value)];
  clearSelectedFile();
  [getElement("kind").value, getElement("content").value, getElement("pipeline").value] = [sample.kind, sample.content, ""];
  return sanitizeInput();
}

getElement("sample").append(...SAMPLES.map(({ name }, index) => new Option(name, String(index))));
getElement("kind").append(...[...new Set(SAMPLES.map(({ kind }) => kind))].map((kind) => new Option(kind)));
getElement("sample").addEventListener("change", loadSelectedSample);
getElement("kind").addEventListener("change", sanitizeInput);
getElement("pipeline").addEventListener("change", sanitizeInput);
getElement("view").addEventListener("change", renderRecords);
getElement("file").addEventListener("change", () => loadFile(getElement("file").files?.[0]));
getElement("content").addEventListener("input", clearSelectedFile);
getElement("form").addEventListener("submit", (event) => {
  event.preventDefault();
  sanitizeInput();
});
document.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && sanitizeInput());
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  loadFile(event.dataTransfer.files[0]);
});
loadSelectedSample();
