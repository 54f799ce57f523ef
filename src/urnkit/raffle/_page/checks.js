// Checks files and returns a Report. This module neither reads nor updates the state.

import { InputError, loadEmbeddedDocuments, wrapFileErrors } from "./files.js";
import { buildDrawResult } from "./result.js";
import { isNoscriptConsistent } from "./noscript.js";
import { buildSearchIndex } from "./search.js";
import { drawPools } from "./verifier/draw.js";
import { parseList } from "./verifier/list.js";
import { parseReceipt, verifyReceipt } from "./verifier/receipt.js";
import { isDeepEqual } from "./verifier/schema.js";
import {
  CATEGORY_HEADINGS,
  escapeInvisibleCharacters,
  formatCount,
  formatMessage,
  formatPlace,
  joinMessages,
} from "./messages.js";

/** @import { SelectedFile, SourceDocument } from "./files.js" */
/** @import { Message } from "./messages.js" */
/** @import { Report } from "./state.js" */
/** @import { List } from "./verifier/list.js" */
/** @import { PlaceMismatch, PlaceRecord, Receipt, ReceiptHeader } from "./verifier/receipt.js" */

/** @typedef {Omit<Report, "files">} Findings */
/** @typedef {SourceDocument & {list: List}} ListSource */
/** @typedef {SourceDocument & {receipt: Receipt}} ReceiptSource */

const CURRENT_PAGE_NAME = "This page";
const MAX_DISPLAYED_MISMATCHES = 5;
/** @type {Partial<Record<keyof ReceiptHeader, string>>} */
const FIELD_MISMATCH_MESSAGES = {
  rules: "Its title, prizes or rules are not the list's.",
  seed_sha256: "Its seed has been changed, so no winners are shown.",
};

/**
 * Run `computeFindings`, converting any exception to the status "error".
 * @param {() => Promise<Findings>} computeFindings
 * @returns {Promise<Findings>}
 */
async function catchErrors(computeFindings) {
  try {
    return await computeFindings();
  } catch (error) {
    if (error instanceof InputError) return { status: "error", messages: error.messages };
    reportError(error);
    return {
      status: "error",
      messages: [formatMessage`The check failed. Try an up-to-date browser.`],
    };
  }
}

/** @param {unknown} title */
const formatDrawTitle = (title) =>
  typeof title === "string" && title
    ? formatMessage`“${title}”`
    : formatMessage`a draw with no title`;

/** @param {PlaceRecord} [record] */
function formatPlaceRecord(record) {
  if (!record) return formatMessage`nobody`;
  const { name, entry, tickets, number, tier, place, pool } = record;
  const details = joinMessages([`entry ${entry}`], formatCount(tickets, "ticket"), number, tier);
  return formatMessage`${name} (${details}) in ${formatPlace(place, pool)}`;
}

/** @param {PlaceMismatch} mismatch */
function formatPlaceMismatch({ category, actual, expected }) {
  const comparison = formatMessage`it has ${formatPlaceRecord(actual)}, but the seed gives ${formatPlaceRecord(expected)}`;
  return formatMessage`${[CATEGORY_HEADINGS[category]]}: ${comparison}.`;
}

/**
 * @param {List} list
 * @param {Receipt} receipt
 * @param {string} receiptFileName
 * @returns {Promise<Findings>}
 */
async function checkReceipt(list, receipt, receiptFileName) {
  const { poolDraws, mismatchedFields, mismatchedPlaces } = await wrapFileErrors(
    receiptFileName,
    () => verifyReceipt(list, receipt),
  );
  const fieldMessages = mismatchedFields.map((field) => [
    FIELD_MISMATCH_MESSAGES[field] ?? `Its "${field}" is wrong.`,
  ]);
  const isSeedIntact = !mismatchedFields.includes("seed_sha256");
  const result = isSeedIntact ? await buildDrawResult(receipt.seed, poolDraws) : undefined;
  const mismatches = isSeedIntact ? mismatchedPlaces : [];
  if (!fieldMessages.length && !mismatches.length) return { status: "verified", result };
  const omittedCount = mismatches.length - MAX_DISPLAYED_MISMATCHES;
  return {
    status: "mismatch",
    result,
    messages: [
      formatMessage`${receiptFileName} differs from what the draw produced. Ask the organiser for the original.`,
      ...fieldMessages,
      ...mismatches.slice(0, MAX_DISPLAYED_MISMATCHES).map(formatPlaceMismatch),
      ...(omittedCount > 0
        ? [formatMessage`${formatCount(omittedCount, "more place differs", "more places differ")}.`]
        : []),
      ...(result ? [formatMessage`Below is what the list and seed really give.`] : []),
    ],
  };
}

/** @param {ListSource} source */
const formatListSource = ({ fileName, list }) =>
  formatMessage`${fileName} holds the list of ${formatDrawTitle(list.title)}, with ${formatCount(list.entries.length, "entry", "entries")} and the digest ${list.digest}.`;

/** @param {ReceiptSource} source */
const formatReceiptSource = ({ fileName, receipt }) =>
  formatMessage`${fileName} holds a receipt of ${formatDrawTitle(receipt.rules.title)}, with the seed “${escapeInvisibleCharacters(receipt.seed)}”, for the list with the digest ${receipt.digest}.`;

/**
 * Describe the first two documents that contradict each other, or return undefined.
 * @param {ListSource[]} lists
 * @param {ReceiptSource[]} receipts
 * @returns {Message[] | undefined}
 */
function findConflict(lists, receipts) {
  const advice = formatMessage`They are from different draws, or one was changed. If you chose a file by mistake, remove it.`;
  if (lists.length) {
    const { digest } = lists[0].list;
    const otherList = lists.find(({ list }) => list.digest !== digest);
    if (otherList) return [formatListSource(lists[0]), formatListSource(otherList), advice];
    const unrelated = receipts.find(({ receipt }) => receipt.digest !== digest);
    if (unrelated) return [formatReceiptSource(unrelated), formatListSource(lists[0]), advice];
  }
  const [first] = receipts;
  const other = receipts.find(({ receipt }) => !isDeepEqual(receipt, first.receipt));
  if (!other) return undefined;
  if (other.receipt.seed !== first.receipt.seed || other.receipt.digest !== first.receipt.digest) {
    return [formatReceiptSource(first), formatReceiptSource(other), advice];
  }
  return [
    formatMessage`${first.fileName} and ${other.fileName} have the same list and seed, but different results.`,
    formatMessage`A forfeit or a longer waitlist gives a new receipt. Remove one of the two to check the other.`,
  ];
}

/**
 * @param {SourceDocument[]} documents At least one.
 * @returns {Promise<Findings>}
 */
async function checkDocuments(documents) {
  /** @type {ListSource[]} */
  const lists = [];
  /** @type {ReceiptSource[]} */
  const receipts = [];
  for (const source of documents) {
    await wrapFileErrors(source.fileName, async () => {
      if (source.type === "list") lists.push({ ...source, list: await parseList(source.json) });
      else receipts.push({ ...source, receipt: parseReceipt(source.json) });
    });
  }
  const conflictMessages = findConflict(lists, receipts);
  if (conflictMessages) return { status: "conflict", messages: conflictMessages };
  if (!lists.length) return { status: "receipt-only" };
  const [{ list }] = lists;
  const listFields = { list, searchIndex: await buildSearchIndex(list) };
  if (!receipts.length) return { status: "list-only", ...listFields };

  const [{ receipt, fileName, text }] = receipts;
  const receiptFindings = await checkReceipt(list, receipt, fileName);
  const findings = { ...receiptFindings, ...listFields, receiptText: text };
  if (findings.status !== "verified" || !findings.result) return findings;
  for (const { fileName: pageName, pageHtml } of receipts) {
    if (pageHtml === undefined || (await isNoscriptConsistent(pageHtml, list, findings.result))) {
      continue;
    }
    const messages = [
      formatMessage`${pageName} has been edited: what it shows in a preview, or without scripts, is not what urnkit writes for this draw.`,
      formatMessage`Ask the organiser for the original file. If it comes from a newer urnkit, use that version's checking page. Below is what the list and seed really give.`,
    ];
    return { ...findings, status: "mismatch", messages };
  }
  return findings;
}

/** @type {(a: string, b: string) => number} */
const compareStrings = (a, b) => Number(a > b) - Number(a < b);

/**
 * Check every file against every other. The files are sorted and deduplicated first, so the report
 * does not depend on the order in which they were selected.
 * @param {SelectedFile[]} selectedFiles
 * @returns {Promise<Report>}
 */
export async function checkFiles(selectedFiles) {
  const loadedFiles = await Promise.all(
    selectedFiles.map(async (file) => ({ file, ...(await file.content) })),
  );
  /** @type {(a: typeof loadedFiles[0], b: typeof loadedFiles[0]) => number} */
  const compareFiles = (a, b) =>
    compareStrings(a.file.name, b.file.name) || compareStrings(a.text, b.text);
  const uniqueFiles = loadedFiles
    .sort(compareFiles)
    .filter((loaded, index) => !index || compareFiles(loadedFiles[index - 1], loaded));
  const unusedFileMessages = uniqueFiles.flatMap(({ unusedReason: reason }) =>
    reason ? [reason] : [],
  );

  const findings = await catchErrors(async () => {
    if (!uniqueFiles.length) return { status: "idle" };
    const documents = [];
    for (const { loadDocuments } of uniqueFiles) documents.push(...(await loadDocuments()));
    if (!documents.length) {
      throw new InputError(
        formatMessage`Choose the draw's list and receipt (.json), or its result page (.html).`,
      );
    }
    const documentFindings = await checkDocuments(documents);
    const page = documents.find(({ pageHtml }) => pageHtml);
    if (!page || documentFindings.status !== "verified") return documentFindings;
    const notice = formatMessage`The list and receipt were read from ${page.fileName} without running it. If that page shows other names, trust these.`;
    return { ...documentFindings, messages: [notice] };
  });
  return { ...findings, files: uniqueFiles.map(({ file }) => file), unusedFileMessages };
}

/**
 * @param {string[]} jsonTexts The list and the receipt that are embedded in the current page.
 * @param {string} staticHtml What the page displays without JavaScript.
 * @returns {Promise<Report>}
 */
export async function checkCurrentPage(jsonTexts, staticHtml) {
  const findings = await catchErrors(async () =>
    checkDocuments(await loadEmbeddedDocuments(CURRENT_PAGE_NAME, jsonTexts, staticHtml)),
  );
  return { ...findings, files: [] };
}

/**
 * Return a copy of a "list-only" report with the result that `seed` produces, or with `messages`
 * that say why there is none.
 * @param {Report} report
 * @param {string} seed
 * @returns {Promise<Report>}
 */
export async function drawWithSeed(report, seed) {
  const { list, status } = report;
  if (!list || !seed) return report;
  const { result, messages } = await catchErrors(async () => {
    const options = { seed, waitlistLength: 0, skip: new Set(), replace: new Set() };
    const poolDraws = await wrapFileErrors("The list", () => drawPools(list, options));
    return { status, result: await buildDrawResult(seed, poolDraws, false) };
  });
  return { ...report, result, messages };
}
