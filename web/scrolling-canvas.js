"use strict";
// A drawing of any height, of which only the part in view is painted.

class ScrollingCanvas {
  /**
   * @param {HTMLElement} scroller
   * @param {() => void} repaint called when another part is in view
   */
  constructor(scroller, repaint) {
    this.scroller = scroller;
    this.canvas = document.createElement("canvas");
    this.extent = element("div", "", this.canvas);
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    scroller.append(this.extent);

    const repaintIfShown = () => this.width && repaint();
    scroller.addEventListener("scroll", repaintIfShown);
    new ResizeObserver(repaintIfShown).observe(scroller);
    watchPixelRatio(repaintIfShown);
  }

  get width() {
    return this.scroller.clientWidth;
  }

  /** @param {number} height of the whole drawing */
  setHeight(height) {
    this.extent.style.height = `${Math.max(height, this.scroller.clientHeight)}px`;
    this.canvas.style.height = `${this.scroller.clientHeight}px`;
  }

  /** Clears the canvas, and sets it to take the drawing's coordinates, in CSS pixels. */
  begin() {
    const { canvas, context, scroller } = this;
    canvas.width = Math.round(scroller.clientWidth * devicePixelRatio);
    canvas.height = Math.round(scroller.clientHeight * devicePixelRatio);
    canvas.style.width = `${canvas.width / devicePixelRatio}px`;
    canvas.style.height = `${canvas.height / devicePixelRatio}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -snap(scroller.scrollTop));
    context.textBaseline = "middle";
    return context;
  }

  /**
   * Where the pointer is in the drawing.
   * @param {MouseEvent} event
   */
  locate({ clientX, clientY }) {
    const { left, top } = this.extent.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /**
   * Fills whole device pixels, so that edges are sharp.
   * @param {string} colour
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  fill(colour, x, y, width, height) {
    this.context.fillStyle = colour;
    this.context.fillRect(snap(x), snap(y), snap(x + width) - snap(x), snap(y + height) - snap(y));
  }

  /**
   * The first of the texts that fits, or else as much of the last as does.
   * @param {string[]} texts
   * @param {number} room
   */
  fit(texts, room) {
    const widthOf = (/** @type {string} */ text) => this.context.measureText(text).width;
    // No letter is under two pixels wide, which spares measuring the longest names.
    const whole = texts.find((text) => text.length < room / 2 && widthOf(text) <= room);
    if (whole !== undefined) return whole;
    const text = texts[texts.length - 1].slice(0, room / 2);
    let length = Math.floor((text.length * room) / widthOf(`${text}…`));
    while (length > 1 && widthOf(`${text.slice(0, length)}…`) > room) length--;
    return length > 1 ? `${text.slice(0, length)}…` : "";
  }
}

/** @param {number} coordinate */
function snap(coordinate) {
  return Math.round(coordinate * devicePixelRatio) / devicePixelRatio;
}

/**
 * The ratio changes when the window moves to another screen.
 * @param {() => void} onChange
 */
function watchPixelRatio(onChange) {
  const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
  query.onchange = () => {
    query.onchange = null;
    onChange();
    watchPixelRatio(onChange);
  };
}
