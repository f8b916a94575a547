// Follows a growing answer, until the reader scrolls up.

/** This near to the end counts as at it. */
const SLACK_PX = 24;

export class Follower {
  following = $state(false);

  #scroller?: HTMLElement;
  #top = 0;

  constructor(following: boolean) {
    this.following = following;
  }

  /** For the scrolling element, whose one child holds the content. */
  readonly attach = (scroller: HTMLElement) => {
    this.#scroller = scroller;
    const observer = new ResizeObserver(() => {
      // A scroll is reported a frame late, and following now would undo it.
      this.#notice();
      if (this.following) this.follow();
    });
    [scroller, ...scroller.children].forEach((element) => observer.observe(element));
    scroller.addEventListener('scroll', () => this.#notice(), { passive: true });
    scroller.addEventListener(
      'wheel',
      ({ deltaY }) => deltaY < 0 && scroller.scrollTop > 0 && this.release(),
      { passive: true },
    );
    return () => observer.disconnect();
  };

  follow(): void {
    this.following = true;
    this.#move(Infinity);
  }

  release(): void {
    this.following = false;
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
    // Content that shrinks also moves the top up, but leaves it at the very end.
    if (top < this.#top && left > 1) this.following = false;
    else if (top > this.#top && left < SLACK_PX) this.following = true;
    this.#top = top;
  }
}
