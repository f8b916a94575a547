// A rectangle on a picture, in shares of its width and height.

export type Area = [left: number, top: number, right: number, bottom: number];

/** A shorter drag is a click that slipped. */
const SHORTEST_DRAG_PX = 6;

/** The style of an element that covers it. */
export function placeOf([left, top, right, bottom]: Area): string {
  const sides = { left, top, width: right - left, height: bottom - top };
  return Object.entries(sides)
    .map(([side, share]) => `${side}: ${100 * share}%`)
    .join('; ');
}

/** The part of `whole` between two corners, in any order. */
export function areaBetween(whole: DOMRect, [x0, y0]: [number, number], [x1, y1]: [number, number]): Area {
  const within = (share: number) => Math.min(1, Math.max(0, share));
  const across = (x: number) => within((x - whole.left) / whole.width);
  const down = (y: number) => within((y - whole.top) / whole.height);
  return [across(Math.min(x0, x1)), down(Math.min(y0, y1)), across(Math.max(x0, x1)), down(Math.max(y0, y1))];
}

interface Dragging {
  /** With nothing, there is no region any more. */
  onmove: (area?: Area) => void;
  onend: (area: Area) => void;
}

/** Has a drag with the main button choose a region of the element. */
export function dragArea(element: HTMLElement, { onmove, onend }: Dragging): void {
  element.addEventListener('pointerdown', (down) => {
    if (down.button !== 0 || down.defaultPrevented) return;
    element.setPointerCapture(down.pointerId);
    const began = element.getBoundingClientRect();
    const dragging = new AbortController();
    const areaTo = ({ clientX, clientY }: PointerEvent): Area | undefined => {
      // It may have been scrolled since.
      const now = element.getBoundingClientRect();
      const start: [number, number] = [
        down.clientX + now.left - began.left,
        down.clientY + now.top - began.top,
      ];
      const area = areaBetween(now, start, [clientX, clientY]);
      const shortest = Math.min((area[2] - area[0]) * now.width, (area[3] - area[1]) * now.height);
      return shortest < SHORTEST_DRAG_PX ? undefined : area;
    };
    const end = (area?: Area) => {
      dragging.abort();
      if (area) onend(area);
      else onmove();
    };
    element.addEventListener('pointermove', (event) => onmove(areaTo(event)), dragging);
    element.addEventListener('pointerup', (event) => end(areaTo(event)), dragging);
    element.addEventListener('pointercancel', () => end(), dragging);
  });
}
