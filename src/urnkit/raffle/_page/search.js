// Searches the entries by name, e-mail address, ticket number or position. Name matching ignores
// case, diacritics, punctuation and word order.

import { findMaskedAddresses, parseAddressQuery, parseTicketQuery } from "./search_queries.js";
import { yieldToEventLoop } from "./verifier/scheduler.js";
import { formatCount, formatMessage, removeDirectionMarks } from "./messages.js";

/** @import { TicketInterval } from "./search_queries.js" */
/** @import { Entry, List } from "./verifier/list.js" */
/** @import { Message } from "./messages.js" */

/**
 * @typedef {object} SearchIndex
 * @property {List} list
 * @property {string[]} keys The search key of each entry in `list.entries`.
 * @property {Set<Entry>} ambiguousEntries The entries whose name is not unique in their pool.
 */

/** @typedef {{entries: Entry[], summary: Message, tickets?: TicketInterval[]}} SearchResult */

// Letters that users type interchangeably, but that Unicode does not decompose into a base letter
// and a combining mark. Intl.Collator equates most of them, but does not support substring search.
const LETTER_EQUIVALENTS = new Map(
  "ß:ss æ:ae œ:oe ø:o ł:l đ:d ð:d þ:th ħ:h ŧ:t ŋ:n ı:i ə:e ς:σ ٱ:ا ى:ي ی:ي ک:ك ة:ه ء: ـ:"
    .split(" ")
    .map((pair) => /** @type {[string, string]} */ (pair.split(":"))),
);
const IGNORED_CHARACTERS = /[\p{M}\p{C}'’‘`´ʼʻ]/gu;
const WORD_SEPARATOR = /[\p{P}\p{Z}]+/u;
const ENTRY_QUERY_PATTERN = /^entry[\s.:#]*(\d+)$/;
const MASK_SEPARATOR = "… at ";

/** @param {string} text */
function tokenizeName(text) {
  const stripped = text
    .replaceAll("´", "")
    .normalize("NFKD")
    .toLowerCase()
    .replace(IGNORED_CHARACTERS, "");
  const normalized = stripped.replace(
    /\P{ASCII}/gu,
    (letter) => LETTER_EQUIVALENTS.get(letter) ?? letter,
  );
  return normalized.split(WORD_SEPARATOR).filter(Boolean);
}

/**
 * Return the normalized name without spaces. A name with two transliterations, such as Müller
 * (Muller or Mueller), has both in its key, separated by a space. The two parts of a masked address
 * are separated by "@", so that no query matches across them.
 * @param {string} name
 */
function computeSearchKey(name) {
  const transliteration = name.replace(/[äöüø]/gi, "$&e").replace(/å/gi, "aa");
  return [...new Set([name, transliteration])]
    .map((variant) =>
      variant
        .split(MASK_SEPARATOR)
        .map((part) => tokenizeName(part).join(""))
        .join("@"),
    )
    .join(" ");
}

/**
 * @param {List} list
 * @returns {Promise<SearchIndex>}
 */
export async function buildSearchIndex(list) {
  const keys = [];
  const ambiguousEntries = new Set();
  for (const pool of list.pools) {
    const entryByName = new Map();
    for (const entry of pool.entries) {
      await yieldToEventLoop();
      keys.push(computeSearchKey(entry.name));
      const name = removeDirectionMarks(entry.name).toLowerCase();
      if (entryByName.has(name)) ambiguousEntries.add(entry).add(entryByName.get(name));
      entryByName.set(name, entry);
    }
  }
  return { list, keys, ambiguousEntries };
}

/**
 * `fullMatches` contain every word of `query`, exact matches first. `partialMatches` contain some.
 * @param {SearchIndex} searchIndex
 * @param {string} query
 */
function searchByName({ list, keys }, query) {
  const words = tokenizeName(query);
  const queryLength = words.join("").length;
  /** @type {Record<"exact" | "allWords" | "someWords", Entry[]>} */
  const matches = { exact: [], allWords: [], someWords: [] };
  for (const [index, key] of keys.entries()) {
    const entry = list.entries[index];
    if (words.length ? words.every((word) => key.includes(word)) : entry.name.includes(query)) {
      const isExact = key.split(" ").some((variant) => variant.length === queryLength);
      matches[isExact ? "exact" : "allWords"].push(entry);
    } else if (words.some((word) => word.length > 2 && key.includes(word))) {
      matches.someWords.push(entry);
    }
  }
  return { fullMatches: matches.exact.concat(matches.allWords), partialMatches: matches.someWords };
}

/** @type {(subject: string) => Message} */
const formatAmbiguityNotice = (subject) =>
  formatMessage` More than one entry has the same ${[subject]}. Ask the organiser which entry number is yours.`;

/** @type {(searchIndex: SearchIndex, maskedAddress: string) => SearchResult} */
function searchByAddress(searchIndex, maskedAddress) {
  const entries = searchIndex.list.entries.filter(
    ({ name }) =>
      name.includes(MASK_SEPARATOR) && findMaskedAddresses(name).includes(maskedAddress),
  );
  const summary = entries.length
    ? formatMessage`The list shortens that address to “${maskedAddress}”.${entries.length > 1 ? formatAmbiguityNotice("short form") : []}`
    : formatMessage`No entry has that address, which the list would shorten to “${maskedAddress}”. Try your name.`;
  return { entries, summary };
}

/** @typedef {{first: bigint, last: bigint}} Interval */

/** @type {(a: Interval, b: Interval) => boolean} */
export const areOverlapping = (a, b) => a.first <= b.last && b.first <= a.last;

/**
 * Return a sentence about the tickets in `interval` that none of `holders` has, if there are any.
 * @type {(interval: TicketInterval, holders: Entry[]) => Message}
 */
function formatMissingTickets(interval, holders) {
  const ranges = holders
    .flatMap((entry) => entry.ranges.filter((range) => areOverlapping(range, interval)))
    .sort((a, b) => (a.first < b.first ? -1 : 1));
  let firstMissing = interval.first;
  for (const { first, last } of ranges) {
    if (first <= firstMissing && firstMissing <= last) firstMissing = last + 1n;
  }
  if (firstMissing > interval.last) return [];
  if (ranges.length) return formatMessage`Some of tickets ${interval.text} are not in this draw. `;
  return interval.first === interval.last
    ? formatMessage`Ticket ${interval.text} is not in this draw: nobody in the list holds it. `
    : formatMessage`Tickets ${interval.text} are not in this draw: nobody in the list holds them. `;
}

/**
 * @param {SearchIndex} searchIndex
 * @param {string} query
 * @returns {SearchResult}
 */
export function searchEntries(searchIndex, query) {
  const { entries, columns } = searchIndex.list;
  const normalizedQuery = query.normalize("NFKC").trim().toLowerCase();
  const listSize = formatCount(entries.length, "entry", "entries");
  if (!normalizedQuery) return { entries, summary: formatMessage`The whole list: ${listSize}.` };

  const [, position] = ENTRY_QUERY_PATTERN.exec(normalizedQuery) ?? [];
  if (position) {
    const entry = entries[Number(position) - 1];
    if (entry) return { entries: [entry], summary: [] };
    return {
      entries: [],
      summary: formatMessage`There is no entry ${position}: the list has ${listSize}.`,
    };
  }

  const maskedAddress = parseAddressQuery(query);
  if (maskedAddress) return searchByAddress(searchIndex, maskedAddress);

  // A numeric query is also matched against names, since a name can be a student ID, for example.
  const { fullMatches, partialMatches } = searchByName(searchIndex, query.trim());
  const { intervals, hasKeyword } = parseTicketQuery(normalizedQuery);
  if (intervals.length && columns.includes("number")) {
    const holders = entries.filter(({ ranges }) =>
      ranges.some((range) => intervals.some((interval) => areOverlapping(range, interval))),
    );
    // In a draw without names, an entry is named by its ticket, and 63 must not also find 163.
    const namedMatches = fullMatches.filter(({ name, rangesText }) => name !== rangesText);
    return {
      entries: [...new Set(holders.concat(namedMatches))],
      summary: intervals.flatMap((interval) => formatMissingTickets(interval, holders)),
      tickets: intervals,
    };
  }
  if (fullMatches.length) {
    const isAmbiguous = fullMatches.some((entry) => searchIndex.ambiguousEntries.has(entry));
    return {
      entries: fullMatches,
      summary: formatMessage`${formatCount(fullMatches.length, "match", "matches")}.${isAmbiguous ? formatAmbiguityNotice("name") : []}`,
    };
  }
  if (hasKeyword) {
    return { entries: [], summary: formatMessage`This draw has no ticket numbers. Try a name.` };
  }
  if (partialMatches.length) {
    return {
      entries: partialMatches,
      summary: formatMessage`No name has all of that. These have part of it.`,
    };
  }
  return {
    entries: [],
    summary: formatMessage`No name matches that. Try a part of it, or browse the list.`,
  };
}
