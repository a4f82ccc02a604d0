// Highlights removed content in the input. Content is inserted only as text nodes, never parsed as markup.

/**
 * @typedef {{stage: string, code: string, text: string, place: string, reason: string}} Note
 */

// Limits that keep the page responsive on large inputs.
const MAX_DISPLAYED_LENGTH = 200_000;
const MAX_SEARCHED_SENTENCES = 50;
const MAX_SEARCHED_WORDS = 60;
// Joiners and variation selectors occur in legitimate text, so these are escaped only in text that a note quotes.
const INVISIBLE_CHARACTER_PATTERN = /[\p{Default_Ignorable_Code_Point}\p{Cc}]/gu;
// The CSS class of each highlight type. Type 0 is no highlight.
const HIGHLIGHT_CLASSES = ["", "boilerplate", "concealed"];

/**
 * @param {string} tagName
 * @param {string} className
 * @param {...(string | Node)} children
 */
export function createElement(tagName, className, ...children) {
  const element = document.createElement(tagName);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * Decodes the Unicode tag characters in `text`, and replaces other invisible characters with their code points.
 * @param {string} text
 */
export function escapeInvisibleCharacters(text) {
  return text
    .replace(/[\u{e0020}-\u{e007e}]+/gu, (tags) => `‹tags: ${[...tags].map((tag) => String.fromCharCode(tag.charCodeAt(1) - 0xdc00)).join("")}›`)
    .replace(INVISIBLE_CHARACTER_PATTERN, (character) =>
      "\n\t\r".includes(character) ? character : `‹U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`,
    );
}

/**
 * Returns the ranges of `input` that contain `removedText`. If there is no exact match outside the existing highlights,
 * searches for each sentence separately, allowing markup between words.
 * @param {string} input
 * @param {string} removedText
 * @param {Uint8Array} highlightTypes the highlight type of each code unit of `input`
 * @returns {[number, number][]}
 */
function findSourceRanges(input, removedText, highlightTypes) {
  let start = input.indexOf(removedText);
  while (start >= 0 && highlightTypes[start]) start = input.indexOf(removedText, start + removedText.length);
  if (start >= 0) return [[start, start + removedText.length]];
  const sentences = removedText.split(/(?<=[.!?])\s+/);
  if (sentences.length > 1) {
    return sentences.slice(0, MAX_SEARCHED_SENTENCES).flatMap((sentence) => (sentence ? findSourceRanges(input, sentence, highlightTypes) : []));
  }
  const wordPatterns = removedText.split(/\s+/).slice(0, MAX_SEARCHED_WORDS).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const match = new RegExp(wordPatterns.join("(?:\\s|<[^<>]{0,300}>){1,20}")).exec(input);
  return match ? [[match.index, match.index + match[0].length]] : [];
}

/**
 * Returns `fullInput` as a list of nodes, with a `<mark>` element around each range that one of `notes` quotes.
 * @param {string} fullInput
 * @param {Note[]} notes
 * @returns {(string | Node)[]}
 */
export function highlightInput(fullInput, notes) {
  const input = fullInput.slice(0, MAX_DISPLAYED_LENGTH);
  const highlightTypes = new Uint8Array(input.length);
  for (const note of notes.filter(({ text }) => text.length > 0)) {
    const highlightType = HIGHLIGHT_CLASSES.indexOf(note.code === "boilerplate" ? "boilerplate" : "concealed");
    for (const [start, end] of findSourceRanges(input, note.text, highlightTypes)) highlightTypes.fill(highlightType, start, end);
  }
  const nodes = [];
  for (let start = 0, end = 1; end <= input.length; end++) {
    const highlightType = highlightTypes[start];
    if (end < input.length && highlightTypes[end] === highlightType) continue;
    const text = input.slice(start, end);
    nodes.push(highlightType ? createElement("mark", HIGHLIGHT_CLASSES[highlightType], escapeInvisibleCharacters(text)) : text);
    start = end;
  }
  return fullInput.length > input.length ? [...nodes, createElement("span", "muted", "\n… truncated")] : nodes;
}
