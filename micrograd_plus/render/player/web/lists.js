// Small helpers for numbers and lists of them.

const clamp = (number, low, high) => Math.min(Math.max(number, low), high);
const isNear = (guess, wanted, share) => Math.abs(guess - wanted) <= share * Math.abs(wanted);
const ascending = (a, b) => a - b;
const sum = (numbers) => numbers.reduce((sofar, number) => sofar + number, 0);
const mean = (numbers) => sum(numbers) / numbers.length;
const product = (numbers) => numbers.reduce((sofar, number) => sofar * number, 1);

function range(start, stop) {
  const numbers = [];
  for (let number = start; number < stop; number++) numbers.push(number);
  return numbers;
}

// How many items pass a test, if all those that pass come first.
function countWhile(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

const countBelow = (sorted, limit) => countWhile(sorted, (number) => number < limit);
const holds = (sorted, number) => sorted[countBelow(sorted, number)] === number;

// The least and greatest of the finite numbers, and the larger of their sizes.
function extent(numbers) {
  let [low, high] = [Infinity, -Infinity];
  for (const number of numbers) {
    if (!Number.isFinite(number)) continue;
    if (number < low) low = number;
    if (number > high) high = number;
  }
  return { low, high, size: Math.max(0, -low, high) };
}
