/** Calls `onnear` when the element comes within half a screen of view in the scroller around it. */
export const nearby = (scroller: string, onnear: () => void) => (element: HTMLElement) => {
  const notice = (entries: IntersectionObserverEntry[]) => entries.at(-1)?.isIntersecting && onnear();
  const observer = new IntersectionObserver(notice, {
    root: element.closest(scroller),
    rootMargin: '50% 0px',
  });
  observer.observe(element);
  return () => observer.disconnect();
};
