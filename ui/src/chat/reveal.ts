/** Brings a message into view at the first of `words`, and marks them all where the webview can. */
export function reveal(message: HTMLElement, words: string[]): () => void {
  const ranges: Range[] = [];
  const texts = document.createTreeWalker(message, NodeFilter.SHOW_TEXT);
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    for (const word of words.filter(Boolean)) {
      const content = text.textContent ?? '';
      for (let at = content.indexOf(word); at >= 0; at = content.indexOf(word, at + word.length)) {
        const range = new Range();
        range.setStart(text, at);
        range.setEnd(text, at + word.length);
        ranges.push(range);
      }
    }
  }
  (ranges[0]?.startContainer.parentElement ?? message).scrollIntoView({ block: 'center' });
  CSS.highlights?.set('found', new Highlight(...ranges));
  return () => CSS.highlights?.delete('found');
}
