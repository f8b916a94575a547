// A typeset formula is in the page twice, for the eye and for a screen reader. It is copied once, as TeX.

const formulaAround = (node: Node) =>
  (node instanceof Element ? node : node.parentElement)?.closest('.formula');

export function copyFormulasAsTex(event: ClipboardEvent): void {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return;
  const range = selection.getRangeAt(0).cloneRange();
  const formulas = [...document.querySelectorAll<HTMLElement>('.formula')].filter((it) =>
    range.intersectsNode(it),
  );
  if (formulas.length === 0) return;

  const [first, last] = [formulaAround(range.startContainer), formulaAround(range.endContainer)];
  if (first) range.setStartBefore(first);
  if (last) range.setEndAfter(last);
  const select = () =>
    selection.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);

  // The TeX stands in for a moment, so that the browser lays out the lines and cells of the text as ever.
  const typeset = formulas.map((formula) => [...formula.childNodes]);
  for (const formula of formulas) formula.textContent = formula.dataset.written ?? '';
  select();
  event.clipboardData?.setData('text/plain', selection.toString());
  event.preventDefault();
  formulas.forEach((formula, index) => formula.replaceChildren(...(typeset[index] ?? [])));
  select();
}
