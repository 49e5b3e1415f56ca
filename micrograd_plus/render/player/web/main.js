// Unpacks the recording, and wires the buttons and keys to the player.

const PAN_BY = 80;

function wireButtons(player) {
  const actions = {
    first: () => player.moveTo(0),
    back: () => player.stepBy(-1),
    play: () => player.togglePlay(),
    next: () => player.stepBy(1),
    last: () => player.moveTo(player.end),
    quiz: () => player.toggleQuiz(),
    link: () => copyAddress(player),
    enlarge: () =>
      document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
    theme: () => {
      flipTheme();
      rememberInAddress(player);
    },
    help: () => byId("guide").showModal(),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("scrub").oninput = (event) => player.moveTo(event.target.valueAsNumber);
  byId("enlarge").hidden = window === parent || !document.fullscreenEnabled;
  byId("link").hidden = !hasAddress;
  document.body.classList.toggle("watched", player.program.statements.length > 0);
  document.body.classList.toggle("embedded", window !== parent);
}

function wireKeys(player) {
  const { stage } = player;
  const click = (id) => () => byId(id).click();
  const keys = {
    ArrowLeft: click("back"),
    ArrowRight: click("next"),
    Home: click("first"),
    End: click("last"),
    " ": click("play"),
    q: click("quiz"),
    "/": () => byId("search").select(),
    "?": click("help"),
    "+": click("zoom-in"),
    "=": click("zoom-in"),
    "-": click("zoom-out"),
    0: click("zoom-fit"),
    ArrowUp: () => stage.focusBox(-1),
    ArrowDown: () => stage.focusBox(1),
    Enter: () => player.choose(stage.focusedBox()),
    o: () => player.open(stage.focusedBox()),
    Escape: () => player.close(),
  };
  const pans = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
  addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!keys[key] || event.ctrlKey || event.metaKey || event.altKey || keepsKey(event.target, key)) return;
    event.preventDefault();
    if (event.shiftKey && pans[key]) stage.camera.pan(...pans[key].map((sign) => sign * PAN_BY));
    else keys[key]();
  });
}

// Whether the focused control has its own use for this key.
function keepsKey(element, key) {
  if (byId("guide").open) return true;
  if (element.id === "answer" && !element.value) return key !== "ArrowLeft" && key !== "ArrowRight";
  return element.matches("input, select") || (element.matches("button") && (key === " " || key === "Enter"));
}

const player = new Player(await unpack(byId("data").textContent));
wireButtons(player);
wireKeys(player);
goToAddress(player);
addEventListener("hashchange", () => goToAddress(player));
window.player = player; // for the curious, in the browser's console
