// Heat maps. Any array becomes one sheet of cells: a matrix as it is, and channels as tiles side by side.

// Red, green and blue above zero, then below. The colours suit both themes, since small numbers are clear.
const HEAT = {
  value: [
    [20, 125, 205],
    [200, 80, 160],
  ],
  grad: [
    [235, 100, 15],
    [115, 90, 215],
  ],
};
const LONGEST_ROW = 32; // a longer vector wraps
const SMALLEST_PHOTO = 8;

// The index of a flat position, such as [2, 0, 5].
function placeOf(at, shape) {
  return shape.map((size, axis) => Math.floor(at / product(shape.slice(axis + 1))) % size);
}

class HeatMap {
  // `count` is how many numbers there are to show, if not all.
  constructor(shape, count = product(shape)) {
    this.shape = shape;
    this.count = count;
    const wrapped = count <= LONGEST_ROW ? count : Math.max(LONGEST_ROW, Math.ceil(Math.sqrt(count)));
    this.width = (shape.length < 2 ? wrapped : shape.at(-1)) || 1; // of a tile
    this.height = Math.min(shape.at(-2) ?? Infinity, Math.ceil(count / this.width)) || 1;
    const tiles = Math.ceil(count / (this.width * this.height)) || 1;
    const aboutTwiceAsWide = Math.ceil(Math.sqrt((2 * tiles * this.height) / this.width));
    const isBatch = shape.length > 3 && shape.at(-3) > 1; // an example to a row
    this.across = Math.min(tiles, isBatch ? shape.at(-3) : Math.max(aboutTwiceAsWide, 3));
    this.columns = this.across * (this.width + 1) - 1;
    this.rows = Math.ceil(tiles / this.across) * (this.height + 1) - 1;
  }

  // The flat position of the number in a cell, or undefined between tiles and past the end.
  at(row, column) {
    const [y, x] = [row % (this.height + 1), column % (this.width + 1)];
    const tile = Math.floor(row / (this.height + 1)) * this.across + Math.floor(column / (this.width + 1));
    const at = (tile * this.height + y) * this.width + x;
    return y < this.height && x < this.width && at < this.count ? at : undefined;
  }

  cellOf(at) {
    const tile = Math.floor(at / (this.width * this.height));
    return {
      row: Math.floor(tile / this.across) * (this.height + 1) + (Math.floor(at / this.width) % this.height),
      column: (tile % this.across) * (this.width + 1) + (at % this.width),
    };
  }

  // The same, for the pointer over an element that the sheet fills.
  under({ clientX, clientY }, element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    const cell = (share, count) => clamp(Math.floor(share * count), 0, count - 1);
    return this.at(cell((clientY - y) / height, this.rows), cell((clientX - x) / width, this.columns));
  }

  // A canvas with a pixel for each cell. NaN stands for a number that is not known.
  canvas(numbers, kind = "value", largest = extent(numbers).size) {
    const [above, below] = HEAT[kind];
    return pixels(this.columns, this.rows, (row, column) => {
      const number = numbers[this.at(row, column)];
      if (number === undefined) return [0, 0, 0, 0];
      if (Number.isNaN(number)) return [128, 136, 150, 30];
      return [...(number < 0 ? below : above), 14 + 241 * Math.min(1, Math.abs(number) / largest || 0)];
    });
  }

  // Three channels with no negative number as one picture in colour. Null for any other array.
  photo(numbers) {
    const { width, height } = this;
    const isPhoto = this.shape.at(-3) === 3 && Math.min(width, height) >= SMALLEST_PHOTO;
    const { low, high } = extent(numbers);
    if (!isPhoto || !(low >= 0 && high > 0)) return null;
    const channel = (row, column, index) => (255 * numbers[(index * height + row) * width + column]) / high;
    return pixels(width, height, (row, column) => [...[0, 1, 2].map((at) => channel(row, column, at)), 255]);
  }
}

function pixels(width, height, colourAt) {
  const image = new ImageData(width, height);
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++)
      image.data.set(colourAt(row, column), 4 * (row * width + column));
  }
  const canvas = make("canvas.heat", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// A few words beside the pointer. With none, the tip goes.
function showTip(event, ...words) {
  const tip = byId("tip") ?? document.body.appendChild(make("div", { id: "tip", role: "status" }));
  tip.hidden = !words.length;
  if (tip.hidden) return;
  refill(tip, ...words);
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${clamp(event.clientX - width / 2, 4, Math.max(4, innerWidth - width - 4))}px`;
  tip.style.top = `${event.clientY - height - 14 < 0 ? event.clientY + 20 : event.clientY - height - 14}px`;
}
