// Renders the entries that match a search, with the outcomes of each.

import { createElement, paginateItems } from "./dom.js";
import { formatTransfers } from "./forfeit_messages.js";
import { getPrize, getWaitlistPosition } from "./result.js";
import { areOverlapping, searchEntries } from "./search.js";
import { formatCount, formatMessage, formatOrdinal, joinMessages } from "./messages.js";

/** @import { DrawResult, Outcome } from "./result.js" */
/** @import { SearchIndex } from "./search.js" */
/** @import { TicketInterval } from "./search_queries.js" */
/** @import { Entry } from "./verifier/list.js" */
/** @import { Message } from "./messages.js" */

const MATCHES_PER_PAGE = 20;
const MAX_PRINTED_MATCHES = 5000; // Printing 100,000 would freeze the page for about a minute.
const MAX_DISPLAYED_OUTCOMES = 20;

/** @param {Outcome} outcome In the category "winners" or "waitlist". */
function formatOutcome([category, placement]) {
  const { place, ticketNumber } = placement;
  const ticketSuffix = ticketNumber ? formatMessage` with ticket ${ticketNumber}` : [];
  if (category === "waitlist") {
    const ordinal = formatOrdinal(getWaitlistPosition(placement));
    return formatMessage`${[ordinal]} on the waitlist${ticketSuffix}`;
  }
  const prize = getPrize(placement);
  return formatMessage`Won place ${place}${ticketSuffix}${prize ? formatMessage`: ${prize}` : []}`;
}

/**
 * @param {Outcome[]} outcomes Outcomes of one entry. There is at least one.
 * @param {DrawResult} result
 * @param {SearchIndex} searchIndex
 */
function formatOutcomes(outcomes, { forfeits }, searchIndex) {
  const [[, { entry, ticketNumber }]] = outcomes;
  const forfeit = forfeits.get(entry);
  if (forfeit) {
    const ticketSuffix = ticketNumber ? formatMessage` with ticket ${ticketNumber}` : [];
    return [
      formatMessage`Drawn${ticketSuffix}, but ${[forfeit.category]} by the organiser. ${formatTransfers(forfeit, searchIndex)}`,
    ];
  }
  const lines = outcomes.slice(0, MAX_DISPLAYED_OUTCOMES).map(formatOutcome);
  const omittedCount = outcomes.length - MAX_DISPLAYED_OUTCOMES;
  if (omittedCount > 0) lines.push(formatMessage`And ${formatCount(omittedCount, "more place")}`);
  return lines;
}

/** @type {(entry: Entry, intervals: TicketInterval[], result: DrawResult) => Outcome[]} */
const getTicketOutcomes = (entry, intervals, { outcomes }) =>
  (outcomes.get(entry) ?? []).filter(([, placement]) => {
    const number = BigInt(placement.ticketNumber);
    return intervals.some(({ first, last }) => first <= number && number <= last);
  });

/**
 * Return the entry's ticket numbers that are in `intervals`, as in ["0003", "0007-0009"].
 * @type {(entry: Entry, intervals: TicketInterval[]) => string[]}
 */
const formatQueriedTickets = ({ ranges }, intervals) =>
  intervals.flatMap((interval) =>
    ranges
      .filter((range) => areOverlapping(range, interval))
      .map(({ first, last, width }) => {
        const bounds = new Set([
          first > interval.first ? first : interval.first,
          last < interval.last ? last : interval.last,
        ]);
        return [...bounds].map((bound) => String(bound).padStart(width, "0")).join("-");
      }),
  );

/**
 * @param {Entry} entry
 * @param {TicketInterval[]} intervals The ticket numbers in the query, if any.
 * @param {DrawResult} result
 * @param {SearchIndex} searchIndex
 * @returns {Message[]}
 */
function formatEntryOutcomes(entry, intervals, result, searchIndex) {
  const ticketOutcomes = getTicketOutcomes(entry, intervals, result);
  if (ticketOutcomes.length) return formatOutcomes(ticketOutcomes, result, searchIndex);

  const outcomes = result.outcomes.get(entry);
  const numbers = formatQueriedTickets(entry, intervals).join(", ");
  const isPlural = /\D/.test(numbers);
  const loss = formatMessage`${[isPlural ? "Tickets" : "Ticket"]} ${numbers} did not win.`;
  if (!outcomes) {
    if (result.hasReceipt) return [numbers ? loss : ["Not drawn"]];
    return [
      formatMessage`${numbers ? loss : ["Did not win."]} No waitlist was drawn here: choose the receipt to see it.`,
    ];
  }
  const lines = formatOutcomes(outcomes, result, searchIndex);
  if (!numbers) return lines;
  const holderOutcome = outcomes[0][0] === "winners" ? "did" : "was drawn";
  return [
    formatMessage`${loss} ${[isPlural ? "Their" : "Its"]} holder ${[holderOutcome]}, with another:`,
    ...lines,
  ];
}

/**
 * @param {string} query
 * @param {SearchIndex} searchIndex
 * @param {DrawResult} [result]
 */
export function createSearchResults(query, searchIndex, result) {
  const { entries, summary, tickets: intervals = [] } = searchEntries(searchIndex, query);
  // A range of tickets can have many holders, so those whose tickets were drawn come first.
  const { drawn = [], undrawn = [] } =
    result && intervals.length
      ? Object.groupBy(entries, (entry) =>
          getTicketOutcomes(entry, intervals, result).length ? "drawn" : "undrawn",
        )
      : { undrawn: entries };
  const { pageItems, pager } = paginateItems(
    "matches",
    drawn.concat(undrawn),
    MATCHES_PER_PAGE,
    MAX_PRINTED_MATCHES,
  );
  const items = pageItems.map((entry) => {
    const rangesSuffix = entry.rangesText ? formatMessage` (${entry.rangesText})` : [];
    const tickets = formatMessage`${formatCount(entry.tickets, "ticket")}${rangesSuffix}`;
    const tier = entry.tier && formatMessage`Tier: ${entry.tier}`;
    const details = joinMessages([`Entry ${entry.position}`], entry.pool.name, tickets, tier);
    const lines = result ? formatEntryOutcomes(entry, intervals, result, searchIndex) : [];
    return createElement(
      "li",
      {},
      createElement("bdi", { className: "name" }, entry.name),
      lines.map((line) => createElement("p", {}, line)),
      createElement("small", {}, details),
    );
  });
  const printNotice = "This list is too long to print in full, so only one page of it is printed.";
  return [
    createElement("p", {}, summary),
    pager && createElement("p", { className: "print-only" }, printNotice),
    createElement("ul", { id: "matches-items" }, items),
    pager,
  ];
}
