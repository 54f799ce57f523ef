// SHA-256 (FIPS 180-4). It is implemented here because crypto.subtle is unavailable to a page that
// is served over plain HTTP.

import { yieldToEventLoop } from "./scheduler.js";

/** @type {number[]} */
const PRIMES = [];
for (let candidate = 2; PRIMES.length < 64; candidate++) {
  if (PRIMES.every((prime) => candidate % prime)) PRIMES.push(candidate);
}

/**
 * Return the first 32 fractional bits of the `degree`-th root of `prime`. Integer arithmetic makes
 * the result identical in every browser.
 * @param {number} prime
 * @param {bigint} degree
 */
function computeRootFraction(prime, degree) {
  let root = 0n;
  for (let bit = 1n << 36n; bit; bit >>= 1n) {
    if ((root | bit) ** degree <= BigInt(prime) << (32n * degree)) root |= bit;
  }
  return Number(BigInt.asIntN(32, root));
}

const INITIAL_HASH = PRIMES.slice(0, 8).map((prime) => computeRootFraction(prime, 2n));
const ROUND_CONSTANTS = Int32Array.from(PRIMES, (prime) => computeRootFraction(prime, 3n));
const messageSchedule = new Int32Array(64);
const utf8Encoder = new TextEncoder();

/** @type {(word: number, bitCount: number) => number} */
const rotateRight = (word, bitCount) => (word >>> bitCount) | (word << (32 - bitCount));

/**
 * @param {Int32Array} hash The intermediate hash value, which is updated in place.
 * @param {DataView} message
 * @param {number} blockOffset The byte offset of the 64-byte block in `message`.
 */
function compressBlock(hash, message, blockOffset) {
  let { 0: a, 1: b, 2: c, 3: d, 4: e, 5: f, 6: g, 7: h } = hash;
  for (let i = 0; i < 64; i++) {
    if (i < 16) {
      messageSchedule[i] = message.getInt32(blockOffset + 4 * i);
    } else {
      const x = messageSchedule[i - 15];
      const y = messageSchedule[i - 2];
      const sigma0 = rotateRight(x, 7) ^ rotateRight(x, 18) ^ (x >>> 3);
      const sigma1 = rotateRight(y, 17) ^ rotateRight(y, 19) ^ (y >>> 10);
      messageSchedule[i] = messageSchedule[i - 16] + messageSchedule[i - 7] + sigma0 + sigma1;
    }
    const choice = (e & f) ^ (~e & g);
    const majority = (a & b) ^ (a & c) ^ (b & c);
    const bigSigma0 = rotateRight(a, 2) ^ rotateRight(a, 13) ^ rotateRight(a, 22);
    const bigSigma1 = rotateRight(e, 6) ^ rotateRight(e, 11) ^ rotateRight(e, 25);
    const temp1 = h + bigSigma1 + choice + ROUND_CONSTANTS[i] + messageSchedule[i];
    const temp2 = bigSigma0 + majority;
    h = g;
    g = f;
    f = e;
    e = (d + temp1) | 0;
    d = c;
    c = b;
    b = a;
    a = (temp1 + temp2) | 0;
  }
  [a, b, c, d, e, f, g, h].forEach((word, i) => (hash[i] += word));
}

/**
 * Return the digest of the UTF-8 encoding of `text`, in lowercase hexadecimal.
 * @param {string} text
 */
export async function computeSha256(text) {
  const bytes = utf8Encoder.encode(text);
  const paddedBytes = new Uint8Array(Math.ceil((bytes.length + 9) / 64) * 64);
  const message = new DataView(paddedBytes.buffer);
  paddedBytes.set(bytes);
  paddedBytes[bytes.length] = 0x80;
  message.setBigUint64(paddedBytes.length - 8, BigInt(bytes.length) * 8n);
  const hash = Int32Array.from(INITIAL_HASH);
  for (let blockOffset = 0; blockOffset < paddedBytes.length; blockOffset += 64) {
    if (blockOffset % 65536 === 0) await yieldToEventLoop();
    compressBlock(hash, message, blockOffset);
  }
  return Array.from(hash, (word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}
