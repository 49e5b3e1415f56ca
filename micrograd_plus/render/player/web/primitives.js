// The functions that a tape may call, each as Python computes it on floats. There are no derivatives here:
// Python ran its rules and wrote down which of these functions they called.

function weightedSum(...operands) {
  const count = operands.length >> 1;
  let sum = operands.length % 2 ? operands[2 * count] : 0;
  for (let i = 0; i < count; i++) sum += operands[i] * operands[count + i];
  return sum;
}

function erf(x) {
  if (Math.abs(x) > 6) return Math.sign(x);
  let sum = 0;
  for (let term = x, n = 3; Math.abs(term) > 1e-17 * Math.abs(sum); n += 2) {
    sum += term;
    term *= (2 * x * x) / n;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

const PRIMITIVES = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => (b === 0 ? NaN : a / b),
  negative: (x) => -x,
  power: Math.pow,
  lift_zero: (x, factor) => (x === 0 && factor === 0 ? 1 : x),
  exp: Math.exp,
  log: Math.log,
  sqrt: Math.sqrt,
  sin: Math.sin,
  cos: Math.cos,
  tanh: Math.tanh,
  tan: Math.tan,
  arcsin: Math.asin,
  arccos: Math.acos,
  arctan: Math.atan,
  arctan2: Math.atan2,
  hypot: Math.hypot,
  sinh: Math.sinh,
  cosh: Math.cosh,
  arcsinh: Math.asinh,
  arccosh: Math.acosh,
  arctanh: Math.atanh,
  log2: Math.log2,
  log10: Math.log10,
  log1p: Math.log1p,
  expm1: Math.expm1,
  logaddexp: (a, b) => Math.max(a, b) + Math.log1p(Math.exp(-Math.abs(a - b))),
  erf: erf,
  gelu: (x) => ((1 + erf(x / Math.SQRT2)) / 2) * x,
  sigmoid: (x) => (x > -700 ? 1 / (1 + Math.exp(-x)) : Math.exp(x)),
  softplus: (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))),
  relu: (x) => (x <= 0 ? 0 : x),
  leaky_relu: (x, slope) => (x > 0 ? x : slope * x),
  abs: Math.abs,
  step: (x, atZero) => (x > 0 ? 1 : x < 0 ? 0 : atZero),
  maximum: Math.max,
  minimum: Math.min,
  clip: (x, low, high) => Math.min(Math.max(x, low), high),
  where: (condition, a, b) => (condition ? a : b),
  greater: (a, b) => Number(a > b),
  at_least: (a, b) => Number(a >= b),
  equal: (a, b) => Number(a === b),
  unequal: (a, b) => Number(a !== b),
  beats: (a, b) => (a === b ? 0.5 : Number(a > b)),
  sign: Math.sign,
  identity: (x) => x,
  hold: (x) => x,
  as_recorded: (x, then) => then,
  weighted_sum: weightedSum,
  shift: (...scores) => scores.reduce((a, b) => Math.max(a, b)),
  binary_cross_entropy: (z, t) => Math.max(z, 0) - z * t + Math.log1p(Math.exp(-Math.abs(z))),
  signs: (label) => (label === Math.sign(label) ? label || -1 : NaN),
  probabilities: (target) => (Math.abs(target - 0.5) <= 0.501 ? target : NaN),
  choose: (choice, ...options) => options[choice],
};
