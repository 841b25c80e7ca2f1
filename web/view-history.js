"use strict";
// Keeps the view in the URL, for Back, for a reload, and for a link to share.

/** How long after the wheel's last turn it is taken to have stopped, in milliseconds. */
const WHEEL_PAUSE = 200;

class ViewHistory {
  /** A drag, a held key or a turning wheel is one step, and browsers refuse a flood of them. */
  isInGesture = false;
  /** Whether a step has been taken that is not in the URL yet. */
  hasStep = false;
  wheelTimer = 0;

  /**
   * @param {Store} store
   * @param {Tab[]} tabs those that the page has
   */
  constructor(store, tabs) {
    this.url = new UrlState(store, tabs);
    const stateInUrl = () => this.url.read(location.hash.slice(1));
    Object.assign(store.state, stateInUrl());
    addEventListener("popstate", () => store.adjust(stateInUrl()));

    addEventListener("pointermove", (event) => this.setGesture(event.buttons !== 0), true);
    addEventListener("keydown", (event) => this.setGesture(event.repeat), true);
    for (const type of ["pointerup", "pointercancel", "keyup", "blur"]) {
      addEventListener(type, () => this.setGesture(false), type !== "blur");
    }
    addEventListener("wheel", () => this.turnWheel(), { capture: true, passive: true });
  }

  turnWheel() {
    this.setGesture(true);
    clearTimeout(this.wheelTimer);
    this.wheelTimer = setTimeout(() => this.setGesture(false), WHEEL_PAUSE);
  }

  /** @param {boolean} isInGesture */
  setGesture(isInGesture) {
    const hasEnded = this.isInGesture && !isInGesture;
    this.isInGesture = isInGesture;
    if (hasEnded) this.save(false);
  }

  /** @param {boolean} isStep */
  save(isStep) {
    this.hasStep ||= isStep;
    if (this.isInGesture) return;
    const fragment = this.url.write();
    const method = this.hasStep ? "pushState" : "replaceState";
    this.hasStep = false;
    if (fragment === location.hash.slice(1)) return;
    try {
      history[method](null, "", `#${fragment}`);
    } catch {
      // A page in a sandboxed frame may have no history. All else works there.
    }
  }
}
