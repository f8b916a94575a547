// A number of tokens, as people type it.

const MOST = 2 ** 24;
const UNITS: Record<string, number> = { '': 1, k: 1024, m: 1024 ** 2 };

/** `null` for an empty text. It throws a sentence for the user, and never guesses. */
export function parseTokens(typed: string): number | null {
  // An input method may give wide digits.
  const text = typed.normalize('NFKC').trim().toLowerCase();
  if (!text) return null;
  const isGrouped = /^[1-9]\d{0,2}([,. ']\d{3})+$/.test(text);
  const [, digits, unit = ''] =
    /^(\d+|\d+\.\d+(?= ?[km])) ?([km]?)$/.exec(isGrouped ? text.replace(/\D/g, '') : text) ?? [];
  const tokens = Math.round(Number(digits) * (UNITS[unit] ?? 1));
  const quoted = `“${typed.trim()}”`;
  if (Number.isNaN(tokens)) throw new Error(`${quoted} is not a number of tokens, such as 4096 or 128k.`);
  if (tokens < 1 || tokens > MOST)
    throw new Error(`${quoted} is not from 1 to ${MOST.toLocaleString('en')}.`);
  return tokens;
}
