// Parses a list and validates every requirement of "The public list" in docs/raffle-format.md.

import {
  assertValid,
  isDeepEqual,
  isString,
  makeArrayValidator,
  makeObjectValidator,
  serializeCanonicalJson,
} from "./schema.js";
import { yieldToEventLoop } from "./scheduler.js";
import { computeSha256 } from "./sha256.js";

/** @import { Validator } from "./schema.js" */

/**
 * @typedef {object} TicketRange An inclusive range of paper ticket numbers.
 * @property {bigint} first
 * @property {bigint} last
 * @property {number} width The digit count to which its numbers are zero-padded.
 */

/**
 * @typedef {object} Entry
 * @property {number} position The 1-based position in the list, which a receipt calls `entry`.
 * @property {string} name
 * @property {string} tickets The ticket count, as a decimal string.
 * @property {Pool} pool
 * @property {string} tier
 * @property {string} rangesText The unparsed "number" cell, or "" if the list has no such column.
 * @property {TicketRange[]} ranges
 */

/** @typedef {{name: string, k: number, prizes: string[], key: string, entries: Entry[]}} Pool */

/**
 * @typedef {object} List
 * @property {number} version
 * @property {object} rules The value that a receipt's `rules` must equal.
 * @property {string} title
 * @property {boolean} perTicket
 * @property {string[]} tiers
 * @property {string[]} columns
 * @property {Pool[]} pools
 * @property {Entry[]} entries
 * @property {string} canonicalText
 * @property {string} digest The SHA-256 of `canonicalText`.
 */

export const MAX_PLACE_COUNT = 1_000_000;
const INTEGER_COUNT_PATTERN = /^(0|[1-9]\d{0,29})$/;
const DECIMAL_COUNT_PATTERN = /^(0|[1-9]\d{0,29})(\.\d{0,29}[1-9])?$/;

/** @type {Validator} */
const isSingleLine = (value) => isString(value) && !value.includes("\n");
/** @type {Validator} */
const isBoolean = (value) => typeof value === "boolean";
/** @type {Validator} */
const isWinnerCount = (value) => Number.isInteger(value) && value >= 1 && value <= MAX_PLACE_COUNT;
const isRow = makeArrayValidator(isSingleLine);
const isStringArray = makeArrayValidator(isString);
const isVersion1Rules = makeObjectValidator({
  k: isWinnerCount,
  prizes: isStringArray,
  per_ticket: isBoolean,
});
const isVersion2Rules = makeObjectValidator({
  title: isSingleLine,
  per_ticket: isBoolean,
  tiers: isStringArray,
  pools: makeArrayValidator(
    makeObjectValidator({ name: isString, k: isWinnerCount, prizes: isStringArray }),
  ),
});

/**
 * Validate the members that precede `entrants`. The returned `header` has them in canonical order;
 * the other properties have them in a form that is the same for both format versions.
 * @param {any} json
 */
function parseHeader(json) {
  const errorMessage = "has malformed rules";
  assertValid(
    json.version === 1 ? isVersion1Rules(json.rules) : isVersion2Rules(json.rules),
    errorMessage,
  );
  /** @type {{title?: string, per_ticket: boolean, tiers?: string[], pools?: Pool[]}} */
  const { title = "", per_ticket, tiers = [], pools: declaredPools } = json.rules;
  const pools = (declaredPools ?? [json.rules]).map(({ name = "", k, prizes }) => ({
    name,
    k,
    prizes,
  }));
  const declaredColumns = Array.isArray(json.columns) ? json.columns : [];
  const optionalColumns = ["pool", "tier", "number"].filter((column) =>
    declaredColumns.includes(column),
  );
  const columns = ["name", "tickets", ...optionalColumns];
  const header = declaredPools
    ? { rules: { title, per_ticket, tiers, pools }, columns }
    : { rules: { k: pools[0].k, prizes: pools[0].prizes, per_ticket } };
  const { format, version, entrants } = json;
  assertValid(
    isDeepEqual({ ...json, entrants: 0 }, { format, version, ...header, entrants: 0 }),
    errorMessage,
  );
  assertValid(Array.isArray(entrants) && entrants.length, "has no entrants");
  assertValid(new Set(tiers).size === tiers.length, errorMessage);
  for (const pool of pools) assertValid(pool.prizes.length <= pool.k, errorMessage);
  return { header, title, perTicket: per_ticket, tiers, columns, poolRules: pools };
}

/** @type {(ranges: TicketRange[]) => boolean} */
const areSortedAndDisjoint = (ranges) =>
  ranges.every((range, i) => !i || ranges[i - 1].last < range.first);

/**
 * @param {string} rangesText
 * @param {string} expectedCount The entry's ticket count, which the range sizes must sum to.
 */
function parseTicketRanges(rangesText, expectedCount) {
  const ranges = rangesText.split(", ").map((rangeText) => {
    assertValid(/^\d{1,29}(-\d{1,29})?$/.test(rangeText), "has a malformed ticket number");
    const [first, last = first] = rangeText.split("-");
    return { first: BigInt(first), last: BigInt(last), width: first.length };
  });
  const ticketCount = ranges.reduce((sum, { first, last }) => sum + last - first + 1n, 0n);
  const isAscending =
    areSortedAndDisjoint(ranges) && ranges.every(({ first, last }) => first <= last);
  assertValid(
    isAscending && String(ticketCount) === expectedCount,
    "has numbers that do not match their tickets",
  );
  return ranges;
}

/**
 * @param {any} json
 * @returns {Promise<List>}
 */
export async function parseList(json) {
  const { header, title, perTicket, tiers, columns, poolRules } = parseHeader(json);
  /** @type {Pool[]} */
  const pools = poolRules.map((pool) => ({ ...pool, key: "", entries: [] }));
  const poolIndices = new Map(pools.map((pool, index) => [pool.name, index]));
  const tierIndices = new Map((tiers.length ? tiers : [""]).map((tier, index) => [tier, index]));
  const countPattern = perTicket ? INTEGER_COUNT_PATTERN : DECIMAL_COUNT_PATTERN;
  /** @type {Entry[]} */
  const entries = [];
  /** @type {string[]} */
  const lines = [];
  let previousSortKey = 0;
  for (const row of json.entrants) {
    await yieldToEventLoop();
    const position = entries.length + 1;
    const isValid = isRow(row) && row.length === columns.length && countPattern.test(row[1]);
    assertValid(isValid, `has a malformed entry ${position}`);
    const [name, tickets] = row;
    /** @type {(column: string) => string} */
    const getCell = (column) => (columns.includes(column) ? row[columns.indexOf(column)] : "");
    const [tier, rangesText] = [getCell("tier"), getCell("number")];
    // An undeclared pool or tier makes the sort key NaN, which fails the comparison.
    const poolIndex = poolIndices.get(getCell("pool")) ?? NaN;
    const sortKey = poolIndex * tierIndices.size + (tierIndices.get(tier) ?? NaN);
    assertValid(
      sortKey >= previousSortKey,
      `has entry ${position} out of the order of its pools and tiers`,
    );
    previousSortKey = sortKey;
    const pool = pools[poolIndex];
    const ranges = columns.includes("number") ? parseTicketRanges(rangesText, tickets) : [];
    entries.push({ position, name, tickets, pool, tier, rangesText, ranges });
    pool.entries.push(entries[position - 1]);
    lines.push(serializeCanonicalJson(row));
  }

  for (const pool of pools) {
    assertValid(pool.entries.length, "has a pool with no entries");
    const ranges = pool.entries.flatMap((entry) => entry.ranges);
    ranges.sort((a, b) => (a.first < b.first ? -1 : 1));
    assertValid(areSortedAndDisjoint(ranges), "has a ticket number that is held twice");
    const poolLines = pool.entries.map(({ position }) => lines[position - 1]);
    pool.key = await computeSha256(`${title}\n${poolLines.join(",\n")}`);
  }

  const { version } = json;
  const members = Object.entries(header).map(
    ([key, member]) => `"${key}": ${serializeCanonicalJson(member)},\n`,
  );
  const headerText = `{"format": "urnkit-list", "version": ${version},\n${members.join("")}`;
  const canonicalText = `${headerText}"entrants": [\n${lines.join(",\n")}\n]}\n`;
  const digest = await computeSha256(canonicalText);
  return {
    version,
    rules: header.rules,
    title,
    perTicket,
    tiers,
    columns,
    pools,
    entries,
    canonicalText,
    digest,
  };
}
