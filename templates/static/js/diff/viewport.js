const MARGIN = "900px 0px";
const KEEPS_ITS_PLACE = CSS.supports("overflow-anchor", "auto");

/** Tells the parts of a long page when they come near the screen, and when they leave it. */
export class Viewport {
  /** @type {WeakMap<Element, (isNear: boolean, height: number) => void>} */
  #listeners = new WeakMap();
  #observer;

  /**
   * @param {HTMLElement} scroller
   * @param {AbortSignal} signal
   */
  constructor(scroller, signal) {
    this.scroller = scroller;
    /** @param {IntersectionObserverEntry[]} entries */
    const tell = (entries) => {
      for (const { target, isIntersecting, boundingClientRect } of entries) {
        this.#listeners.get(target)?.(isIntersecting, boundingClientRect.height);
      }
    };
    this.#observer = new IntersectionObserver(tell, { root: scroller, rootMargin: MARGIN });
    signal.addEventListener("abort", () => this.#observer.disconnect());
  }

  /**
   * @param {Element} element
   * @param {(isNear: boolean, height: number) => void} listener
   */
  watch(element, listener) {
    this.#listeners.set(element, listener);
    this.#observer.observe(element);
  }

  /** @param {Element} element */
  forget(element) {
    this.#listeners.delete(element);
    this.#observer.unobserve(element);
  }

  /**
   * Makes a change to an element's height, without moving what is on screen. Most browsers see to that themselves.
   * @param {HTMLElement} element
   * @param {() => void} change
   */
  steadily(element, change) {
    if (KEEPS_ITS_PLACE) return change();
    const { bottom, height } = element.getBoundingClientRect();
    const isAbove = bottom <= this.scroller.getBoundingClientRect().top;
    change();
    if (isAbove) this.scroller.scrollTop += element.offsetHeight - height;
  }
}
