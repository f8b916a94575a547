// Loaded when the first code is shown.

import DOMPurify from 'dompurify';
import hljs from 'highlight.js/lib/common';

const LONGEST = 100_000;

export function highlight(code: string, language: string): Node | string {
  if (!hljs.getLanguage(language) || code.length > LONGEST) return code;
  const { value } = hljs.highlight(code, { language, ignoreIllegals: true });
  const spans = { ALLOWED_TAGS: ['span'], ALLOWED_ATTR: ['class'] };
  return DOMPurify.sanitize(value, { ...spans, RETURN_DOM_FRAGMENT: true }) ?? code;
}
