// Computes the verdict, the status banner at the top of the page, as a pure function of the state.

import { escapeInvisibleCharacters, formatCount, formatMessage } from "./messages.js";

/** @import { DrawResult } from "./result.js" */
/** @import { State } from "./state.js" */
/** @import { Message } from "./messages.js" */

/**
 * @typedef {object} Verdict
 * @property {"info" | "pending" | "success" | "warning" | "error"} severity Also a CSS class name.
 * @property {string} headline
 * @property {Message[]} lines
 */

/** @typedef {{outcome: "match" | "partial" | "mismatch", message: Message}} Comparison */

const DIGEST_LENGTH = 64;
/** @type {Comparison} */
const MATCH = { outcome: "match", message: ["✓ The same."] };

/** @type {(postedSeed: string, seed: string) => Comparison} */
function compareSeed(postedSeed, seed) {
  if (postedSeed.normalize() === seed) return MATCH;
  const message = formatMessage`✗ Not the same. You pasted “${escapeInvisibleCharacters(postedSeed)}”.`;
  return { outcome: "mismatch", message };
}

/** @type {(postedText: string, digest: string) => Comparison} */
function compareDigest(postedText, digest) {
  // `sha256sum` prints the file name after the digest, and a posted digest may be line-wrapped.
  const lowerCaseText = postedText.toLowerCase();
  const posted = /\b[\da-f]{64}\b/.exec(lowerCaseText)?.[0] ?? lowerCaseText.replace(/\s/g, "");
  if (posted === digest) return MATCH;
  const fragment = posted.replace(/(?:…|\.{3})$/, "");
  if (fragment.length < DIGEST_LENGTH && digest.includes(fragment)) {
    const message = formatMessage`You pasted only ${fragment.length} of the digest's ${DIGEST_LENGTH} characters. Paste all of it.`;
    return { outcome: "partial", message };
  }
  const hint = /^[\da-f]{64}$/.test(posted)
    ? []
    : formatMessage` A digest has ${DIGEST_LENGTH} characters, from 0 to 9 and a to f. You pasted ${posted.length}.`;
  return { outcome: "mismatch", message: formatMessage`✗ Not the same.${hint}` };
}

/**
 * Compare the pasted seed and digest with the draw's. A field is undefined if there is nothing to
 * compare.
 * @param {State} state
 */
export function comparePostedValues({ report: { list, result }, postedSeed, postedDigest }) {
  return {
    seed: postedSeed && result?.hasReceipt ? compareSeed(postedSeed, result.seed) : undefined,
    digest: postedDigest.trim() && list ? compareDigest(postedDigest, list.digest) : undefined,
  };
}

/**
 * Return the warnings that apply even to a verified receipt. Each has a `summary` for the headline
 * and a `detail` line.
 * @param {DrawResult} result
 */
function collectWarnings({ seed, forfeits }) {
  const warnings = [];
  const escapedSeed = escapeInvisibleCharacters(seed);
  if (escapedSeed !== seed) {
    warnings.push({
      summary: "the seed is not as it looks",
      detail: formatMessage`The seed has spaces or characters that do not show but decide the winners: “${escapedSeed}”.`,
    });
  }
  if (forfeits.size) {
    warnings.push({
      summary: `the organiser passed over ${formatCount(forfeits.size, "entry", "entries")}`,
      detail: formatMessage`The organiser decided these forfeits, and no page can check the reason:`,
    });
  }
  return warnings;
}

/**
 * @param {State} state
 * @returns {Verdict}
 */
export function computeVerdict(state) {
  const { status, result, messages = [], unusedFileMessages = [] } = state.report;
  const comparison = comparePostedValues(state);
  const fields = /** @type {const} */ (["seed", "digest"]);
  const mismatchedFields = fields.filter((field) => comparison[field]?.outcome === "mismatch");
  const matchedFields = fields.filter((field) => comparison[field]?.outcome === "match");
  /** @type {{summary: string, detail?: Message}[]} */
  const warnings = [];
  if (unusedFileMessages.length) {
    const fileCount = formatCount(unusedFileMessages.length, "file was", "files were");
    warnings.push({ summary: `${fileCount} not used` });
  }
  if (comparison.digest?.outcome === "partial") {
    const summary = "the digest that you pasted is incomplete";
    warnings.push({ summary, detail: comparison.digest.message });
  }
  if (result) warnings.push(...collectWarnings(result));
  const details = warnings.flatMap(({ detail }) => (detail ? [detail] : []));

  /** @type {(severity: Verdict["severity"], headline: string, line?: string) => Verdict} */
  const makeVerdict = (severity, headline, line) => ({
    severity,
    headline,
    lines: [...(line ? [[line]] : []), ...unusedFileMessages, ...messages, ...details],
  });

  if (status === "idle") return makeVerdict("info", "");
  if (status === "checking") return makeVerdict("pending", "Checking…");
  if (status === "error" || (status === "list-only" && messages.length)) {
    return makeVerdict("error", "✗ This cannot be checked");
  }
  if (status === "conflict") return makeVerdict("error", "✗ The files do not match");
  if (status === "receipt-only") {
    return makeVerdict("info", "Now choose the list", "A receipt alone proves nothing.");
  }
  if (status === "mismatch") return makeVerdict("error", "✗ The result does not agree");
  if (mismatchedFields.length) {
    const line = `It does not have the ${mismatchedFields.join(" and ")} that you pasted.`;
    return makeVerdict("error", "✗ This is not the draw that was posted", line);
  }
  if (status === "list-only" && result) {
    const line =
      "This is before any forfeits, and no waitlist was drawn here. Choose the receipt to check the published result.";
    return makeVerdict(
      warnings.length ? "warning" : "info",
      "The winners for the seed that you typed",
      line,
    );
  }
  if (status === "list-only") {
    if (state.postedSeed) return makeVerdict("pending", "Drawing…");
    return makeVerdict(
      "info",
      "The list alone",
      "Choose its receipt too, or type the seed to see who wins.",
    );
  }
  let explanation = "This browser drew again from the list and seed, with the same result.";
  if (matchedFields.length)
    explanation += ` It has the ${matchedFields.join(" and ")} that you pasted.`;
  if (!warnings.length) return makeVerdict("success", "✓ The receipt agrees", explanation);
  const summaries = warnings.map((warning) => warning.summary);
  return makeVerdict("warning", `The receipt agrees, but ${summaries.join(", and ")}`, explanation);
}
