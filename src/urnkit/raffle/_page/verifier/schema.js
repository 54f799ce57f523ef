// JSON parsing, schema validation and canonical serialization, shared by lists and receipts.

import { yieldToEventLoop } from "./scheduler.js";

/** An invalid file. The message is displayed after the file name, as in "x.json is cut off". */
export class FormatError extends Error {}

/**
 * @param {unknown} condition
 * @param {string} message
 * @returns {asserts condition}
 */
export function assertValid(condition, message) {
  if (!condition) throw new FormatError(message);
}

/** @typedef {(value: any) => boolean} Validator */

/** @type {Validator} */
export const isString = (value) => typeof value === "string" && value.isWellFormed();

/** @type {(isValidItem: Validator) => Validator} */
export const makeArrayValidator = (isValidItem) => (value) =>
  Array.isArray(value) && value.every(isValidItem);

/** @type {(validators: Record<string, Validator>) => Validator} */
export const makeObjectValidator = (validators) => (value) =>
  Object.keys(value ?? {}).length === Object.keys(validators).length &&
  Object.entries(validators).every(([key, isValid]) => isValid(value[key]));

/** @type {(a: any, b: any) => boolean} */
export function isDeepEqual(a, b) {
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return a === b;
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && isDeepEqual(a[key], b[key]))
  );
}

const CONTROL_CHARACTERS = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/**
 * Replace each control character with the `\uXXXX` escape that the canonical list uses.
 * @param {string} text
 */
export const escapeControlCharacters = (text) =>
  text.replace(
    CONTROL_CHARACTERS,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** @type {(value: any) => string} */
export function serializeCanonicalJson(value) {
  if (typeof value === "string") {
    return `"${escapeControlCharacters(value.replace(/["\\]/g, "\\$&"))}"`;
  }
  if (Array.isArray(value)) return `[${value.map(serializeCanonicalJson).join(", ")}]`;
  if (typeof value !== "object") return String(value);
  const members = Object.entries(value).map(
    ([key, member]) => `"${key}": ${serializeCanonicalJson(member)}`,
  );
  return `{${members.join(", ")}}`;
}

/**
 * Count the object members at every depth, which are the colons outside strings.
 * @param {string} jsonText
 */
async function countMembers(jsonText) {
  await yieldToEventLoop();
  let memberCount = 0;
  let inString = false;
  for (let index = 0; index < jsonText.length; index++) {
    if (jsonText[index] === "\\") index++;
    else if (jsonText[index] === '"') inString = !inString;
    else if (jsonText[index] === ":" && !inString) memberCount++;
  }
  await yieldToEventLoop();
  return memberCount;
}

/**
 * @param {string} text
 * @returns {Promise<any>} A list or a receipt. Only its `format` and `version` are validated.
 */
export async function parseDocument(text) {
  let json;
  await yieldToEventLoop();
  try {
    json = JSON.parse(text);
  } catch {
    throw new FormatError("is cut off or damaged");
  }
  assertValid(["urnkit-list", "urnkit-receipt"].includes(json?.format), "is not a list or receipt");
  assertValid(
    [1, 2].includes(json.version),
    "is damaged, or of a later version than this page reads",
  );
  // Reject duplicate keys: with two "winners", a person could read one and a parser keep the other.
  const sourceMemberCount = await countMembers(text);
  const parsedMemberCount = await countMembers(JSON.stringify(json));
  assertValid(sourceMemberCount === parsedMemberCount, "has the same field twice");
  return json;
}
