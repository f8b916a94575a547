import { type Part, plainText } from './parts';

const FORMULA = /^[=+\-@＝＋－＠]/;
const NUMBER = /^[+-]\d[\d.,]*%?$/;

function field(cell: Part): string {
  const text = plainText(cell)
    .replace(/[\t\r\n]+/g, ' ')
    .trim();
  // An apostrophe keeps a spreadsheet from running what looks like a formula.
  const inert = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return inert.startsWith('"') ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** A table as a spreadsheet pastes it: a line for each row, and a tab between cells. */
export function tabSeparated(table: Part): string {
  return table.children.map((row) => row.children.map(field).join('\t')).join('\n');
}
