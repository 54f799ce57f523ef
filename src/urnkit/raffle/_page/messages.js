// Message formatting. User-supplied text is kept distinct from the page's own literal text.

/** @typedef {(string | {userText: string})[]} Message */

/**
 * A template tag. An interpolated string is treated as user-supplied, and is rendered in a <bdi> so
 * that its text direction cannot reorder the sentence. To interpolate literal text, pass a Message.
 * @param {TemplateStringsArray} literals
 * @param {(string | number | Message)[]} values
 * @returns {Message}
 */
export function formatMessage(literals, ...values) {
  return literals.flatMap((literal, index) => {
    const value = values[index] ?? [];
    if (typeof value === "string") return [literal, { userText: value }];
    return typeof value === "number" ? [literal, String(value)] : [literal, ...value];
  });
}

/**
 * Join the non-empty `parts` with " · ".
 * @param {(Message | string | false | undefined)[]} parts
 * @returns {Message}
 */
export function joinMessages(...parts) {
  return parts.flatMap((part) => (part && part.length ? formatMessage` · ${part}` : [])).slice(1);
}

/** @type {(count: number | string, singular: string, plural?: string) => Message} */
export function formatCount(count, singular, plural = `${singular}s`) {
  return [`${count.toLocaleString("en")} ${String(count) === "1" ? singular : plural}`];
}

const ORDINAL_RULES = new Intl.PluralRules("en", { type: "ordinal" });
/** @type {Record<string, string>} */
const ORDINAL_SUFFIXES = { one: "st", two: "nd", few: "rd", other: "th" };

/** @param {number} n */
export const formatOrdinal = (n) => `${n}${ORDINAL_SUFFIXES[ORDINAL_RULES.select(n)]}`;

/** @type {(place: number, poolName?: string) => Message} */
export const formatPlace = (place, poolName) =>
  poolName ? formatMessage`place ${place} of ${poolName}` : formatMessage`place ${place}`;

export const CATEGORY_HEADINGS = {
  winners: "Winners",
  waitlist: "Waitlist",
  skipped: "Skipped by the organiser",
  replaced: "Replaced by the organiser",
};

/**
 * Remove the bidirectional embedding, override and isolate characters, which names often have when
 * they are copied from a phone. They could reorder the text around them.
 * @param {string} text
 */
export const removeDirectionMarks = (text) => text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");

const INVISIBLE_CHARACTERS =
  /^ | $| (?= )|(?<= ) |(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** @param {string} character */
function formatCodePoint(character) {
  const hex = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  return character === " " ? "<space>" : `<U+${hex}>`;
}

/**
 * Replace leading, trailing and repeated spaces with `<space>`, and other invisible characters with
 * their code points, such as `<U+00A0>`.
 * @param {string} seed
 */
export function escapeInvisibleCharacters(seed) {
  const escaped = seed.replace(INVISIBLE_CHARACTERS, formatCodePoint);
  // urnkit normalizes every seed to NFC, but a receipt from another program may be unnormalized.
  return seed === seed.normalize() ? escaped : escaped.replace(/\P{ASCII}/gu, formatCodePoint);
}
