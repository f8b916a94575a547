// Quotes, lists and task lists.

import MarkdownIt, { type MarkdownIt as Parser, type StateCore } from 'markdown-it';
import { lineAt } from './lines';

/** The parser drops what is nested 100 deep, so beyond this the marks are text. */
const DEEPEST = 40;
/** ">= 5", ">50%" and Python's prompt. */
const NO_QUOTE = /^>(?:[=\d]|>> )/;

function builtIn(name: string) {
  const { ruler } = new MarkdownIt.ParserBlock();
  ruler.enableOnly(name);
  const [rule] = ruler.getRules('');
  if (!rule) throw new Error(`markdown-it has no rule "${name}"`);
  return rule;
}

function checkboxes({ tokens, Token }: StateCore) {
  tokens.forEach((token, index) => {
    if (tokens[index - 2]?.type !== 'list_item_open' || tokens[index - 1]?.type !== 'paragraph_open') return;
    const first = token.children?.[0];
    if (!first || !/^\[[ xX]\] /.test(token.content) || !first.content.startsWith('[')) return;
    token.children?.unshift(
      Object.assign(new Token('checkbox', '', 0), { content: first.content.slice(0, 3) }),
    );
    first.content = first.content.slice(4);
  });
}

export function containers(parser: Parser): void {
  const [quote, list] = [builtIn('blockquote'), builtIn('list')];
  const alt = ['paragraph', 'reference', 'blockquote'];
  parser.block.ruler.at(
    'blockquote',
    (state, line, ...rest) =>
      state.level < DEEPEST && !NO_QUOTE.test(lineAt(state, line)) && quote(state, line, ...rest),
    { alt: [...alt, 'list'] },
  );
  parser.block.ruler.at('list', (state, ...rest) => state.level < DEEPEST && list(state, ...rest), { alt });
  parser.core.ruler.after('inline', 'checkboxes', checkboxes);
}
