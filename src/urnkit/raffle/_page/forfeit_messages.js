// Describes a forfeit, for the verdict, the list of places and the search results.

import { getPrize, getWaitlistPosition } from "./result.js";
import { formatCount, formatMessage, formatOrdinal } from "./messages.js";

/** @import { Forfeit } from "./forfeits.js" */
/** @import { SearchIndex } from "./search.js" */
/** @import { Entry } from "./verifier/list.js" */
/** @import { Message } from "./messages.js" */

const MAX_DISPLAYED_TRANSFERS = 6;

/** @type {(entry: Entry, searchIndex: SearchIndex) => Message} */
export const formatEntryName = (entry, { ambiguousEntries }) =>
  ambiguousEntries.has(entry)
    ? formatMessage`${entry.name} (entry ${entry.position})`
    : formatMessage`${entry.name}`;

/**
 * Return sentences that name the places that were forfeited, and who got each.
 * @type {(forfeit: Forfeit, searchIndex: SearchIndex) => Message}
 */
export function formatTransfers({ placement, transfers }, searchIndex) {
  const { entry } = placement;
  const poolSuffix = entry.pool.name ? formatMessage` of ${entry.pool.name}` : [];
  if (!transfers.length) {
    const ordinal = formatOrdinal(getWaitlistPosition(placement));
    return formatMessage`They were ${[ordinal]} on the waitlist${poolSuffix}, and everyone after them moved up.`;
  }
  const sentences = transfers.slice(0, MAX_DISPLAYED_TRANSFERS).map(({ place, successor }) => {
    const prize = getPrize({ place, entry });
    const prizeSuffix = prize ? formatMessage` (${prize})` : [];
    const name = successor ? formatEntryName(successor, searchIndex) : ["nobody"];
    return formatMessage`Place ${place}${poolSuffix}${prizeSuffix} went to ${name}.`;
  });
  const omittedCount = transfers.length - MAX_DISPLAYED_TRANSFERS;
  if (omittedCount > 0) {
    sentences.push(formatMessage`They lost ${formatCount(omittedCount, "more place")}.`);
  }
  return sentences.flatMap((sentence) => [" ", ...sentence]).slice(1);
}

/** @type {(forfeit: Forfeit, searchIndex: SearchIndex) => Message} */
export function formatForfeit(forfeit, searchIndex) {
  const name = formatEntryName(forfeit.placement.entry, searchIndex);
  return formatMessage`${name} was ${[forfeit.category]}. ${formatTransfers(forfeit, searchIndex)}`;
}
