// Numbers and sentences as the narration writes them.

// The same as `number` in narration/text.py, and with more `digits` as `with_digits` in narration/quiz.py.
// NaN stands for a number that Python would refuse.
function formatNumber(x) {
  return withDigits(x, 4);
}

function withDigits(x, digits) {
  const size = Math.abs(x);
  if (Number.isNaN(x)) return "no value";
  if (size === Infinity) return x < 0 ? "−∞" : "∞";
  if (size === 0) return "0";
  const rounded = roundedToEven(size, digits - 1).toExponential(digits - 1);
  const [leading, exponent] = rounded.split("e").map(Number);
  let text = `${leading}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  if (size >= 10 ** (digits - 1) && size < 1e7)
    text = String(size % 2 === 0.5 ? size - 0.5 : Math.round(size));
  else if (exponent >= -4 && exponent < digits) text = String(Number(text));
  return (x < 0 ? `-${text}` : text).replaceAll("-", "−");
}

// JavaScript rounds an exact tie up, and Python to the even digit. So cut off a tie's last 5 if that is even.
function roundedToEven(size, places) {
  const [digits, exponent] = size.toExponential(40).split("e");
  const kept = digits.slice(0, places + 2);
  return /^[02468]50*$/.test(digits.slice(places + 1)) ? Number(`${kept}e${exponent}`) : size;
}

const NOT_A_NUMBER = "Type a number, with a point for decimals, such as -0.25 or 1/3.";

// A number as people type it, or NaN: 0.5, −2, 1e-3, 1/3, 13,002.
function parseNumber(typed) {
  let text = typed
    .replace(/[−–]/g, "-")
    .replace(/^\s*=|(?<=-)\s+/g, "")
    .trim();
  if (/^[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?$/.test(text)) text = text.replace(/[, ]/g, "");
  const parts = text.split("/").map((part) => part.trim());
  if (parts.length > 2 || !parts.every((part) => /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(part)))
    return NaN;
  const number = parts[0] / (parts[1] ?? 1);
  return Number.isFinite(number) ? number : NaN;
}

const bracketed = (text) => (text[0] === "−" ? `(${text})` : text);

// A piece of a sentence is a string, or a number: its `row` of the tape or its `text`, its `colour`, and
// whether a minus sign (`tight`) or an exponent (`isBase`) would be misread there.
function pieceText(piece, tape, digits) {
  if (typeof piece === "string") return piece;
  const text = piece.text ?? tape.text(piece.row, digits);
  return piece.isBase && text.includes("e") ? `(${text})` : piece.tight ? bracketed(text) : text;
}

function sentence(pieces, tape, digits) {
  return pieces.map((piece) =>
    typeof piece === "string" ? piece : make(`b.${piece.colour}`, {}, pieceText(piece, tape, digits)),
  );
}

const coloured = (colour, number) => make(`b.${colour}`, {}, formatNumber(number));

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const ruler = new OffscreenCanvas(1, 1).getContext("2d"); // measures without laying the page out

// Of text in a picture.
function textWidth(text, size, isBold = false) {
  const font = `${isBold ? "bold " : ""}${size}px "DejaVu Sans", Verdana, sans-serif`;
  if (font !== ruler.lastFont) ruler.font = ruler.lastFont = font;
  return ruler.measureText(text).width;
}

function shortened(text, width, size, isBold) {
  if (textWidth(text, size, isBold) <= width) return text;
  const letters = [...text];
  const cut = (count) => `${letters.slice(0, count).join("").trimEnd()}…`;
  return cut(countWhile(range(1, letters.length), (count) => textWidth(cut(count), size, isBold) <= width));
}

// A slider may bring a longer number than there is room for. It gets narrower, but no smaller.
function fitText(element, text, room) {
  if (element.textContent === text) return;
  element.textContent = text;
  element.setAttribute("lengthAdjust", "spacingAndGlyphs");
  if (textWidth(text, element.getAttribute("font-size")) > room) element.setAttribute("textLength", room);
  else element.removeAttribute("textLength");
}
