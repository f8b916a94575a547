// Follows a growing answer, until the reader scrolls up, and otherwise holds the reader's place.

/** This near to the end counts as at it. */
const SLACK_PX = 24;

export class Follower {
  following = $state(false);

  #scroller?: HTMLElement;
  #top = 0;
  /** Puts the reader's place back while the content settles, until the reader scrolls. */
  #hold?: () => void;

  /** `onmove` is called when the view may have moved over the content. */
  constructor(
    following: boolean,
    private readonly onmove: (scroller: HTMLElement) => void,
  ) {
    this.following = following;
  }

  /** For the scrolling element, whose one child holds the content. */
  readonly attach = (scroller: HTMLElement) => {
    this.#scroller = scroller;
    const observer = new ResizeObserver(() => {
      // A scroll is reported a frame late, and following now would undo it.
      this.#notice();
      if (this.following) this.follow();
      else this.#hold?.();
      this.onmove(scroller);
    });
    [scroller, ...scroller.children].forEach((element) => observer.observe(element));
    const onscroll = () => {
      this.#notice();
      this.onmove(scroller);
    };
    scroller.addEventListener('scroll', onscroll, { passive: true });
    scroller.addEventListener(
      'wheel',
      ({ deltaY }) => deltaY < 0 && scroller.scrollTop > 0 && this.release(),
      { passive: true },
    );
    return () => observer.disconnect();
  };

  follow(): void {
    this.following = true;
    this.#hold = undefined;
    this.#move(Infinity);
  }

  release(): void {
    this.following = false;
  }

  /** Scrolls until `element` is `top` pixels below the top of the view. */
  place(element: Element, top: number): void {
    this.#hold = () => {
      if (this.#scroller && element.isConnected) this.#move(topIn(this.#scroller, element) - top);
    };
    this.#hold();
  }

  /** Call it before content is added above `element`, and its result after: the element then stays put. */
  pin(element: Element): () => void {
    const { top } = element.getBoundingClientRect();
    return () => {
      if (this.following) this.follow();
      else if (element.isConnected) this.#move(element.getBoundingClientRect().top - top);
    };
  }

  #move(by: number): void {
    if (!this.#scroller) return;
    this.#scroller.scrollTop += Math.min(by, this.#scroller.scrollHeight);
    this.#top = this.#scroller.scrollTop;
  }

  #notice(): void {
    if (!this.#scroller) return;
    const { scrollTop: top, scrollHeight, clientHeight } = this.#scroller;
    const left = scrollHeight - clientHeight - top;
    if (top !== this.#top) this.#hold = undefined;
    // Content that shrinks also moves the top up, but leaves it at the very end.
    if (top < this.#top && left > 1) this.following = false;
    else if (top > this.#top && left < SLACK_PX) this.following = true;
    this.#top = top;
  }
}

/** In pixels below the top of the view. */
export function topIn(scroller: Element, element: Element): number {
  return element.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
}
