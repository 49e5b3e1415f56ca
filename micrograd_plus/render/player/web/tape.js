// Evaluates the tape that Python recorded (see tape.py). Every number on the page is one of its rows.

class Tape {
  constructor({ functions, rows, arrays, backwardStart }) {
    this.packed = arrays;
    this.arrays = new Map();
    this.backwardStart = backwardStart;
    this.functions = functions;
    this.primitives = functions.map((name) => PRIMITIVES[name]);
    this.rows = rows;
    this.numbers = Float64Array.from(rows, (row) => (typeof row === "number" ? row : Number(row.spelled)));
    this.edits = new Map(); // row -> the number that the user gave it
    this.update();
    this.recorded = this.numbers.slice();
  }

  // Compute a run of rows in `numbers`. A row where Python would raise becomes NaN, as does all that reads it.
  // Returns the first such row, or null.
  evaluate(numbers, first, end) {
    const { rows, primitives } = this;
    let fault = null;
    for (let row = first; row < end; row++) {
      const call = rows[row];
      if (!Array.isArray(call)) continue;
      const primitive = primitives[call[0]];
      if (call.length === 3) {
        // Most rows are like this, and need no list of operands.
        const a = numbers[row - call[1]];
        const b = numbers[row - call[2]];
        numbers[row] = primitive(a, b);
        if (Number.isFinite(a + b + numbers[row])) continue;
      }
      const operands = this.operands(row, numbers);
      const result = operands.includes(NaN) ? NaN : primitive(...operands);
      const overflowed = !Number.isFinite(result) && operands.every(Number.isFinite);
      numbers[row] = overflowed ? NaN : result;
      if (Number.isNaN(numbers[row])) fault ??= row;
    }
    return fault;
  }

  operands(row, numbers = this.numbers) {
    const call = this.rows[row];
    const operands = [];
    for (let i = 1; i < call.length; i++) operands.push(numbers[row - call[i]]);
    return operands;
  }

  // The rows that a row is computed from.
  sources(row) {
    return Array.isArray(this.rows[row]) ? this.rows[row].slice(1).map((distance) => row - distance) : [];
  }

  update() {
    const { numbers, rows, backwardStart } = this;
    this.fault = this.evaluate(numbers, 0, rows.length);
    if (this.fault === null || this.fault >= backwardStart) return;
    // With no forward pass there is no backward pass, though a rule such as 1 / x would still give a number.
    for (let row = backwardStart; row < rows.length; row++) if (Array.isArray(rows[row])) numbers[row] = NaN;
  }

  set(row, number) {
    this.numbers[row] = number;
    if (number === this.recorded[row]) this.edits.delete(row);
    else this.edits.set(row, number);
  }

  // What the row `wanted` would be with another row changed. The page's own numbers stay.
  whatIf(row, number, wanted) {
    const numbers = this.numbers.slice(0, wanted + 1);
    numbers[row] = number;
    this.evaluate(numbers, row, wanted + 1);
    return numbers[wanted];
  }

  // What a row comes to from the numbers in `given`, by row. They should cut it off from all the rest.
  workOut(row, given) {
    if (given.has(row) || !Array.isArray(this.rows[row])) return given.get(row) ?? this.numbers[row];
    const operands = this.sources(row).map((source) => this.workOut(source, given));
    return this.primitives[this.rows[row][0]](...operands);
  }

  hasChanged(row) {
    return !Object.is(this.numbers[row], this.recorded[row]);
  }

  isNumber(row) {
    return typeof this.rows[row] !== "string";
  }

  text(row, digits = 4) {
    return this.isNumber(row) ? withDigits(this.numbers[row], digits) : this.rows[row];
  }

  shape(row) {
    return this.packed[row]?.shape ?? [];
  }

  // Undefined for a number, and for an array of which the page has only the text.
  array(row) {
    if (!this.arrays.has(row)) this.arrays.set(row, this.packed[row] && unpackArray(this.packed[row]));
    return this.arrays.get(row);
  }

  // One number stands for a whole array of it, as 0 does where no gradient arrives.
  element(row, at = 0) {
    if (this.isNumber(row)) return this.numbers[row];
    const array = this.array(row);
    return array?.numbers[at] ?? array?.beyond.get(at) ?? NaN;
  }
}
