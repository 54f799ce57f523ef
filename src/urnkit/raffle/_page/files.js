// Extracts lists and receipts from the files that the user selects.

import { FormatError, assertValid, parseDocument } from "./verifier/schema.js";
import { formatMessage } from "./messages.js";

/** @import { Message } from "./messages.js" */

/**
 * @typedef {object} SourceDocument A list or a receipt, with its origin.
 * @property {"list" | "receipt"} type
 * @property {string} fileName
 * @property {string} [pageHtml] The result page from which it was extracted, if any.
 * @property {string} text
 * @property {any} json
 */

/**
 * @typedef {object} FileContent
 * @property {string} text The empty string if the file is unused.
 * @property {() => Promise<SourceDocument[]>} loadDocuments Throws an InputError if it is damaged.
 * @property {Message} [unusedReason] Why the file is not a list, a receipt or a result page.
 */

/** @typedef {{name: string, content: Promise<FileContent>}} SelectedFile */

/** The files cannot be checked. `messages` gives the user the cause and the remedy. */
export class InputError extends Error {
  /** @param {Message[]} messages */
  constructor(...messages) {
    super();
    this.messages = messages;
  }
}

const PREFIX_SIZE = 4096;
const PAGE_SIGNATURE = `content="default-src 'none'; img-src data:; style-src`;
const CHECKING_PAGE_TITLE = "<title>Check a draw</title>";
const DAMAGED_REASON = "is cut off or damaged";
// A result page escapes "<" in its embedded JSON, so each document ends at the next "<".
const EMBEDDED_JSON_PATTERN = /<script id="(?:list|receipt)" type="application\/json">([^<]*)/g;

/**
 * Run `callback`, converting a FormatError or RangeError to an InputError that names the file.
 * @template T
 * @param {string} fileName
 * @param {() => T | Promise<T>} callback
 */
export async function wrapFileErrors(fileName, callback) {
  try {
    return await callback();
  } catch (error) {
    // A RangeError means that the input exceeds the browser's limit on nesting depth or size.
    if (!(error instanceof FormatError || error instanceof RangeError)) throw error;
    const reason =
      error instanceof FormatError ? error.message : "is more than this browser can read";
    throw new InputError(
      formatMessage`${fileName} ${[reason]}.`,
      formatMessage`Get a fresh copy from the organiser, and use it instead.`,
    );
  }
}

/**
 * @param {string} fileName
 * @param {string} text
 * @param {string} [pageHtml]
 * @returns {Promise<SourceDocument>}
 */
async function loadDocument(fileName, text, pageHtml) {
  const json = await parseDocument(text);
  const type = json.format === "urnkit-list" ? "list" : "receipt";
  return { type, fileName, pageHtml, text, json };
}

/**
 * @param {string} fileName
 * @param {string[]} jsonTexts The contents of a result page's JSON script elements.
 * @param {string} pageHtml
 */
export function loadEmbeddedDocuments(fileName, jsonTexts, pageHtml) {
  return wrapFileErrors(fileName, async () => {
    const documents = await Promise.all(
      jsonTexts.map((text) => loadDocument(fileName, text, pageHtml)),
    );
    assertValid(documents.map(({ type }) => type).join() === "list,receipt", DAMAGED_REASON);
    return documents;
  });
}

/**
 * Read `file` once, since it may change on disk while it stays selected. A result page is only
 * searched as text, so none of its scripts is executed.
 * @param {File} file
 * @returns {Promise<FileContent>}
 */
export async function readFileContent(file) {
  /** @type {(reason: string) => FileContent} */
  const makeUnusedContent = (reason) => ({
    text: "",
    loadDocuments: async () => [],
    unusedReason: formatMessage`${file.name} ${[reason]}, so it was not used.`,
  });
  let prefix, text;
  try {
    // Detect the format from a prefix, to avoid reading all of a large unrelated file.
    prefix = (await (file.size > PREFIX_SIZE ? file.slice(0, PREFIX_SIZE) : file).text()).trim();
    text = /^[{<]/.test(prefix) ? await file.text() : "";
  } catch {
    return makeUnusedContent("is a folder, or cannot be read");
  }
  if (!prefix) return makeUnusedContent("is empty");
  if (prefix.startsWith("{") && text.includes("urnkit-")) {
    const loadJson = async () => [await loadDocument(file.name, text)];
    return { text, loadDocuments: () => wrapFileErrors(file.name, loadJson) };
  }
  const jsonTexts = [...text.matchAll(EMBEDDED_JSON_PATTERN)].map(([, json]) => json);
  if (!jsonTexts.some(Boolean)) {
    if (prefix.includes(CHECKING_PAGE_TITLE)) {
      return makeUnusedContent("is a checking page, and holds no list or receipt");
    }
    if (!prefix.includes(PAGE_SIGNATURE)) return makeUnusedContent("holds no list or receipt");
  }
  const completeJsonTexts = /<\/html>/.test(text) ? jsonTexts : [];
  return { text, loadDocuments: () => loadEmbeddedDocuments(file.name, completeJsonTexts, text) };
}
