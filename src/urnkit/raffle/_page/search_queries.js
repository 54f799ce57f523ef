// Parses the search queries that are not names: ticket numbers and e-mail addresses.

/** @typedef {{first: bigint, last: bigint, text: string}} TicketInterval Inclusive. */

const TICKET_KEYWORD_PATTERN = /(?<![a-z])(?:tickets?|numbers?|n[or]s?|n ?°)(?![a-z])|#/g;
const TICKET_INTERVAL_PATTERN = /(\d+)(?:\s*(?:[\p{Pd}−]|to)\s*(\d+))?/gu;
const TICKET_SEPARATOR_PATTERN = /[\s.:,;&+/、]|and/g;
// A list contains an address only in the masked form "an… at ex…": see `mask_email_addresses`.
const ADDRESS_CHARACTER = /[^\s@＠<>(),;]/.source;
const EMAIL_PATTERN = new RegExp(
  `(?<!${ADDRESS_CHARACTER})(${ADDRESS_CHARACTER}{0,2})${ADDRESS_CHARACTER}+` +
    `[@＠](${ADDRESS_CHARACTER}{0,2})${ADDRESS_CHARACTER}+`,
  "u",
);
const MASKED_ADDRESS_PATTERN = new RegExp(
  `(?<!${ADDRESS_CHARACTER})${ADDRESS_CHARACTER}{0,2}… at ${ADDRESS_CHARACTER}{0,2}…`,
  "gu",
);

/**
 * Parse a query such as "ticket no 63", "63, 64" or "0050-0069". `intervals` is empty for any other.
 * @param {string} query In lower case and NFKC.
 */
export function parseTicketQuery(query) {
  const numbersText = query.replace(TICKET_KEYWORD_PATTERN, " ");
  const remainder = numbersText
    .replace(TICKET_INTERVAL_PATTERN, "")
    .replace(TICKET_SEPARATOR_PATTERN, "");
  const matches = remainder ? [] : [...numbersText.matchAll(TICKET_INTERVAL_PATTERN)];
  /** @type {TicketInterval[]} */
  const intervals = matches.map(([text, start, end = start]) => {
    const [first, last] = [BigInt(start), BigInt(end)];
    return first <= last ? { first, last, text } : { first: last, last: first, text };
  });
  return { intervals, hasKeyword: intervals.length > 0 && numbersText !== query };
}

/**
 * Return the masked addresses in `text`, in lower case.
 * @param {string} text
 * @returns {string[]}
 */
export const findMaskedAddresses = (text) => text.toLowerCase().match(MASKED_ADDRESS_PATTERN) ?? [];

/**
 * Return the masked form of the address in `query`, which may be masked already.
 * @param {string} query
 * @returns {string | undefined}
 */
export const parseAddressQuery = (query) =>
  findMaskedAddresses(
    query.normalize().replaceAll("...", "…").replace(EMAIL_PATTERN, "$1… at $2…"),
  )[0];
