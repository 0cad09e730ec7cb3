import { Anchor, distanceTo, placeIn, type Place } from "./anchor.js";

/** Zoom makes scroll positions fractional, so the end is never hit exactly. */
const END_SLACK_PX = 2;
/** A browser scrolls by the layout that it last painted, which can be about this old. */
const PAINT_LAG_MS = 250;

/**
 * Keeps a log still while its content changes: at its end while it follows the stream, and
 * otherwise at the text that the reader has in view. Browsers cannot be left to do that. Safari has
 * no scroll anchoring, and the others have none at the very top, where earlier pages come in.
 */
export class ScrollKeeper {
  readonly #log: HTMLElement;
  readonly #content: Element;
  readonly #onFollowing: (following: boolean) => void;
  readonly #observer = new ResizeObserver(() => this.#settle());
  readonly #listening = new AbortController();
  /** The element that is kept in place on screen. Undefined while the log follows its end. */
  #anchor: Anchor | undefined;
  #top = 0;
  #end = 0;
  /** The part of a correction that was too small to scroll by. */
  #owed = 0;
  /** Recent positions of the end of the log, each with the time at which it is forgotten. */
  #pastEnds: { end: number; until: number }[] = [];
  /** The end that the reader saw when they last set off downwards. */
  #aim = Infinity;

  constructor(log: HTMLElement, content: Element, onFollowing: (following: boolean) => void) {
    this.#log = log;
    this.#content = content;
    this.#onFollowing = onFollowing;
    // A resize is reported after layout and before paint, so no frame shows the old position.
    this.#observer.observe(log);
    this.#observer.observe(content);
    const options = { passive: true, signal: this.#listening.signal };
    log.addEventListener("scroll", () => this.#settle(), options);
    log.addEventListener("wheel", ({ deltaY }) => deltaY > 0 && this.#takeAim(), options);
    log.addEventListener("click", (event) => this.#onClick(event), { ...options, capture: true });
    log.addEventListener("focusin", (event) => this.#onFocus(event), options);
    log.addEventListener("keydown", (event) => this.#onKey(event), { ...options, passive: false });
  }

  /** Undefined while the log follows its end. */
  get place(): Place | undefined {
    return this.#anchor && placeIn(this.#log);
  }

  follow(): void {
    this.#hold(undefined);
    this.#scrollTo(this.#log.scrollHeight);
  }

  goTo(place: Place): void {
    const distance = distanceTo(this.#log, place);
    if (distance === undefined) return;
    this.#readAt(this.#log.scrollTop + distance);
    if (this.#top >= this.#end - END_SLACK_PX) this.follow();
  }

  close(): void {
    this.#observer.disconnect();
    this.#listening.abort();
  }

  /** Tells the reader's scrolling from a change of layout, obeys the one and undoes the other. */
  #settle(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.#log;
    // A hidden log has no layout to go by.
    if (clientHeight === 0) return;
    const end = scrollHeight - clientHeight;
    const atEnd = scrollTop >= end - END_SLACK_PX;
    // When the content shrinks under the view, it is the browser that scrolls up.
    const moved = atEnd && scrollTop < this.#top ? 0 : scrollTop - this.#top;
    const drift = this.#anchor?.drift ?? 0;
    const reached = moved > 0 && scrollTop >= Math.min(this.#aim, this.#recentEnd()) - END_SLACK_PX;
    if (drift !== 0 || moved < 0) this.#forgetEnds();
    else if (end > this.#end) this.#pastEnds.push({ end: this.#end, until: performance.now() });

    const wanted = this.#top + moved + drift + this.#owed;
    const pushedToEnd = end < this.#end && wanted >= end - END_SLACK_PX;
    if (this.#anchor ? reached || pushedToEnd || end <= 0 : moved >= 0) this.follow();
    else this.#readAt(wanted);
  }

  #readAt(top: number): void {
    this.#scrollTo(top);
    this.#owed = Math.abs(top - this.#top) < 1 ? top - this.#top : 0;
    this.#hold(Anchor.atTopOf(this.#log, this.#content));
  }

  #scrollTo(top: number): void {
    const log = this.#log;
    this.#end = log.scrollHeight - log.clientHeight;
    // Any write, even of the same position, would stop a smooth scroll that is under way.
    if (Math.abs(Math.min(top, this.#end) - log.scrollTop) >= 1)
      log.scrollTo({ top, behavior: "instant" });
    this.#top = log.scrollTop;
    this.#owed = 0;
  }

  #hold(anchor: Anchor | undefined): void {
    if (!anchor !== !this.#anchor) this.#onFollowing(!anchor);
    this.#anchor = anchor;
  }

  #takeAim(): void {
    this.#aim = this.#recentEnd();
  }

  /** In a fast stream, the end moves on before the reader gets there. Reaching this one counts. */
  #recentEnd(): number {
    const since = performance.now() - PAINT_LAG_MS;
    this.#pastEnds = this.#pastEnds.filter(({ until }) => until > since);
    return Math.min(this.#pastEnds[0]?.end ?? Infinity, this.#end);
  }

  #forgetEnds(): void {
    this.#pastEnds = [];
    this.#aim = Infinity;
  }

  /** What the reader opens unfolds downwards, and what they close leaves its control where it was. */
  #onClick({ target }: MouseEvent): void {
    const control = target instanceof Element && target.closest("summary, [aria-expanded]");
    if (!control) return;
    const closes = control.matches('[open] > summary, [aria-expanded="true"]');
    this.#forgetEnds();
    if (!closes) this.#hold(Anchor.atTopOf(this.#log, this.#content));
    else if (this.#anchor) this.#hold(new Anchor(this.#content, [control]));
  }

  /** An editor is taller than its prompt, and following the end would push it out at the top. */
  #onFocus({ target }: FocusEvent): void {
    if (this.#anchor || !(target instanceof HTMLTextAreaElement)) return;
    this.#forgetEnds();
    this.#hold(Anchor.atTopOf(this.#log, this.#content));
  }

  /** The browser would glide to where the start or the end was, and rows come in on the way. */
  #onKey(event: KeyboardEvent): void {
    const { key, target } = event;
    if (key === "PageDown" || key === "ArrowDown" || key === " ") this.#takeAim();
    const edits = target instanceof Element && target.closest(KEEPS_HOME_AND_END);
    if ((key !== "Home" && key !== "End") || edits || event.shiftKey) return;
    event.preventDefault();
    if (key === "End") this.follow();
    else if (this.#end > 0) this.#readAt(0);
  }
}

/** Fields, and boxes that scroll by themselves. */
const KEEPS_HOME_AND_END = 'input, textarea, select, [contenteditable], .acp-row [tabindex="0"]';
