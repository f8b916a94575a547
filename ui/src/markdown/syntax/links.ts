// Links to the web, bare or written out. Any other kind stays text.

import MarkdownIt, { type MarkdownIt as Parser, type StateCore, type Token } from 'markdown-it';

const LABEL = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d_-]+`;
const HOST = String.raw`(?:[\w.:-]+@)?${LABEL}(?:\.${LABEL})*(?::\d+)?`;
/** A word with no space before it belongs to the sentence, unless it begins a part of the path. */
const PATH = String.raw`[/?#](?:[!#-;=?-_a-z~\p{sc=Latin}]|(?<=[/=#_(-])[\p{L}\p{M}]+)*`;
const ADDRESS = new RegExp(String.raw`(?<![\w./@-])(?:https?://|www\.)${HOST}(?:${PATH})?`, 'giu');

const isWeb = (address: string) => /^https?:\/\//i.test(address) && URL.canParse(address);

function token(type: string, nesting: Token['nesting'], content = ''): Token {
  return Object.assign(new MarkdownIt.Token(type, nesting ? 'a' : '', nesting), { content });
}

/** Without the punctuation of the sentence around it. */
function trimmed(address: string): string {
  let depth = 0;
  let end = 0;
  for (; end < address.length && depth >= 0; end++) {
    if ('(['.includes(address.charAt(end))) depth++;
    if (')]'.includes(address.charAt(end))) depth--;
  }
  return address.slice(0, depth < 0 ? end - 1 : end).replace(/[?!.,:;*'~([]+$/, '');
}

function linked(text: string): Token[] {
  const tokens: Token[] = [];
  let done = 0;
  for (const { 0: found, index } of text.matchAll(ADDRESS)) {
    const address = trimmed(found);
    const href = address.replace(/^www\./i, 'http://$&');
    if (!isWeb(href) || /\/\/www$/.test(href)) continue;
    const open = token('link_open', 1);
    open.attrSet('href', href);
    tokens.push(
      token('text', 0, text.slice(done, index)),
      open,
      token('text', 0, address),
      token('link_close', -1),
    );
    done = index + address.length;
  }
  return [...tokens, token('text', 0, text.slice(done))];
}

function bareLinks({ tokens }: StateCore) {
  for (const block of tokens) {
    let depth = 0;
    block.children &&= block.children.flatMap((child) => {
      if (child.tag === 'a') depth += child.nesting;
      return child.type === 'text' && depth === 0 ? linked(child.content) : [child];
    });
  }
}

/** The parser makes a link of [text]() without asking whether its address is valid. */
function emptyLinks({ tokens, md }: StateCore) {
  for (const block of tokens) {
    let isValid = true;
    block.children &&= block.children.map((child) => {
      if (child.type === 'link_open') isValid = md.validateLink(String(child.attrGet('href')));
      return child.tag !== 'a' || isValid ? child : token('text', 0, child.nesting > 0 ? '[' : ']()');
    });
  }
}

/** Models write their sources as "[1]: https://…", so a definition is shown. */
function definitions({ tokens, src }: StateCore) {
  let lines: string[] | undefined;
  for (const block of tokens.filter(({ type }) => type === 'reference_definition')) {
    lines ??= src.split('\n');
    const written = lines.slice(...(block.map ?? [])).join('\n');
    block.children = [token('text', 0, written.slice(written.indexOf('[')))];
    Object.assign(block, { tag: 'p', hidden: false });
  }
}

export function links(parser: Parser): void {
  parser.validateLink = isWeb;
  parser.core.ruler.at('strip_references', definitions);
  parser.core.ruler.push('empty_links', emptyLinks);
  parser.core.ruler.push('bare_links', bareLinks);
}
