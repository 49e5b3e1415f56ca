// Pan and zoom: drag, wheel, pinch and keys. It also keeps the current step in sight.

const MARGIN = { x: 12, top: 52, bottom: 16 }; // the top leaves room for the bar over the picture
const LARGEST_FIT = 1.5;
const GLIDE_TAKES = 350; // milliseconds
const DRAG_STARTS_AT = 5; // pixels; less is a click

class Camera {
  constructor(frame, sheet) {
    this.frame = frame;
    this.sheet = sheet;
    this.pointers = new Map();
    this.dragged = false;
    frame.addEventListener("pointerdown", (event) => this.press(event));
    addEventListener("pointermove", (event) => this.drag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => this.pointers.delete(event.pointerId));
    }
    frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    new ResizeObserver(() => this.resized()).observe(frame);
  }

  // Start on a new picture: all of it if that can be read, and otherwise close up.
  // `size.readable` is the scale at which its smallest text has 12 px.
  open(size) {
    this.size = size;
    this.measure();
    this.fit();
    this.userMoved = false;
    this.restingScale = Math.max(this.scale, size.readable);
  }

  measure() {
    this.room = { width: this.frame.clientWidth, height: this.frame.clientHeight };
  }

  resized() {
    if (!this.size) return;
    if (this.userMoved) this.measure();
    else this.open(this.size);
    if (this.shot) this.follow(this.shot);
  }

  freeRoom() {
    this.measure();
    return { width: this.room.width - 2 * MARGIN.x, height: this.room.height - MARGIN.top - MARGIN.bottom };
  }

  // The scale at which something of this size fills the room.
  scaleFor(width, height) {
    const { room } = this;
    return Math.min((room.width - 2 * MARGIN.x) / width, (room.height - MARGIN.top - MARGIN.bottom) / height);
  }

  fit() {
    const { width, height } = this.size;
    this.scale = this.fitted = clamp(this.scaleFor(width - 2 * BLANK, height - 2 * BLANK), 0.01, LARGEST_FIT);
    this.x = (this.room.width - width * this.scale) / 2;
    this.y = (this.room.height + MARGIN.top - MARGIN.bottom - height * this.scale) / 2;
    this.userMoved = true;
    this.apply();
  }

  zoom(factor, x = this.room.width / 2, y = this.room.height / 2) {
    const change = clamp(this.scale * factor, this.fitted / 2, 4) / this.scale;
    this.scale *= change;
    this.pan((x - this.x) * (1 - change), (y - this.y) * (1 - change));
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.userMoved = true;
    this.apply();
  }

  // Bring rectangles of the picture into sight: all, if they can then be read, or else the first.
  // A zoom that the user chose is kept.
  follow(rectangles) {
    this.shot = rectangles;
    const usual = this.userMoved ? this.scale : this.restingScale;
    const all = boundsOf(rectangles);
    const holding = Math.min(usual, this.scaleFor(all.w, all.h));
    const holdsAll = holding >= (this.userMoved ? usual : this.size.readable);
    const [{ x, y, w, h }, scale] = holdsAll ? [all, holding] : [rectangles[0], usual];
    const shift = (offset, start, length, whole, low, high) => {
      const from = offset + start * scale;
      const to = from + length * scale;
      if (scale === this.scale && from >= low - 1 && to <= high + 1) return offset;
      const spare = high - low - whole * scale;
      // Of something too large for the room, show the beginning.
      const centred = offset + Math.max((low + high - from - to) / 2, low - from);
      return spare > 0 ? low + spare / 2 : clamp(centred, low + spare, low);
    };
    const { width, height } = this.room;
    this.x = shift(this.x, x, w, this.size.width, MARGIN.x, width - MARGIN.x);
    this.y = shift(this.y, y, h, this.size.height, MARGIN.top, height - MARGIN.bottom);
    this.scale = scale;
    this.apply(performance.now() - this.movedAt > GLIDE_TAKES); // steps in a hurry do not wait for a glide
  }

  apply(glide = false) {
    this.movedAt = performance.now();
    this.sheet.classList.toggle("glide", glide);
    this.sheet.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
    byId("zoom-fit").classList.toggle("cropped", this.scale > this.fitted);
    this.frame.classList.toggle("tall", this.scaleFor(0, this.size.height - 2 * BLANK) < this.scale);
  }

  press(event) {
    if (event.button) return;
    this.pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    this.dragged = false;
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    const now = { x: event.clientX, y: event.clientY };
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    if (!this.dragged && distance(before, now) < DRAG_STARTS_AT) return;
    this.dragged = true;
    const other = [...this.pointers.values()].find((pointer) => pointer !== before);
    if (other) this.zoomAt(distance(now, other) / distance(before, other) || 1, other);
    else this.pan(now.x - before.x, now.y - before.y);
    this.pointers.set(event.pointerId, now);
  }

  wheel(event) {
    // Inside a notebook or a book the wheel belongs to the page round us.
    if (window !== parent && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomAt(Math.exp(-clamp(event.deltaY, -30, 30) / 200), { x: event.clientX, y: event.clientY });
  }

  zoomAt(factor, point) {
    const corner = this.frame.getBoundingClientRect();
    this.zoom(factor, point.x - corner.left, point.y - corner.top);
  }
}

function boundsOf(rectangles) {
  const x = Math.min(...rectangles.map((rect) => rect.x));
  const y = Math.min(...rectangles.map((rect) => rect.y));
  const w = Math.max(...rectangles.map((rect) => rect.x + rect.w)) - x;
  const h = Math.max(...rectangles.map((rect) => rect.y + rect.h)) - y;
  return { x, y, w, h };
}
