// Undoes packing.py.

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

async function unpack(text) {
  const stream = new Blob([bytesOf(text)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function runningSums(differences) {
  let sum = 0;
  return differences.map((difference) => (sum += difference));
}

// The numbers are flat, and stop short of the shape if the page had no room for them all.
// Then `beyond` has a few of the others by their places, the least and the greatest among them.
function unpackArray({ shape, bytes, scale, data, rest }) {
  const numbers = Float64Array.from(new (bytes === 4 ? Float32Array : Float64Array)(bytesOf(data).buffer));
  const others = rest && unpackArray(rest.numbers).numbers;
  const beyond = new Map(rest && runningSums(rest.places).map((place, at) => [place, others[at]]));
  return { shape, numbers: numbers.map((number) => number * scale), beyond };
}
