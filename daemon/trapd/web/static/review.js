// Boxes are [left, top, right, bottom], as shares of the photo. A mark with no name is not counted.
const COLOURS = ["#d81b60", "#00897b", "#3949ab", "#e65100", "#8e24aa", "#0277bd", "#5d4037"];
const FINGER_PX = 14;
const MOST_ZOOM = 12;

const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("sheet").textContent);
const [frame, photo] = [byId("window"), byId("photo")];
const [image, overlay] = photo.children;
sheet.classes = [...new Set([...sheet.classes, ...sheet.marks.flatMap((mark) => mark.name ?? [])])];
const undoable = [];
let chosen = null;
let adding = false;
let lastName = sheet.classes[0];
let zoom = 1;
let isSaved = true;

const spoken = (name) => name?.replaceAll("_", " ") ?? "not an insect";
const colour = (name) => COLOURS[sheet.classes.indexOf(name) % COLOURS.length];
const centre = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
const around = ([x, y], width, height) =>
  [x - width / 2, y - height / 2, x + width / 2, y + height / 2].map(within);
const within = (share) => Math.min(Math.max(share, 0), 1);
const outline = ([left, top, right, bottom]) => `M${left} ${top}H${right}V${bottom}H${left}z`;

function path(shape, className) {
  const element = document.createElementNS(overlay.namespaceURI, "path");
  element.setAttribute("d", shape);
  element.setAttribute("class", className);
  return element;
}

function tinted(element, name) {
  if (name) element.style.setProperty("--colour", colour(name));
  else element.classList.add("uncounted");
  return element;
}

function draw(hint) {
  overlay.replaceChildren(path(outline([0, 0, 1, 1]) + outline(sheet.region), "unsearched"));
  for (const mark of sheet.marks) {
    overlay.append(tinted(path(outline(mark.box), mark === chosen ? "mark chosen" : "mark"), mark.name));
  }
  byId("names").replaceChildren(...[...sheet.classes, null].map(nameButton));
  byId("sizes").hidden = chosen?.number !== 0;
  byId("undo").disabled = !undoable.length;
  byId("add").setAttribute("aria-pressed", adding);
  photo.classList.toggle("adding", adding);
  byId("hint").textContent = hint ?? usualHint();
}

function usualHint() {
  if (adding) return "Tap the insect, or drag a box around it with a mouse.";
  if (!chosen) return "Nothing is chosen. Tap a box, or go to the next one.";
  if (chosen.number === 0) return `You added this as ${spoken(chosen.name)}.`;
  return `The model said ${spoken(chosen.model_said)} (${chosen.score}).`;
}

function nameButton(name) {
  const button = tinted(document.createElement("button"), name);
  const count = sheet.marks.filter((mark) => mark.name === name).length;
  button.textContent = name ? `${spoken(name)} ${count}` : "not an insect";
  button.dataset.name = name ?? "";
  button.setAttribute("aria-current", chosen?.name === name);
  button.onclick = () => rename(name);
  return button;
}

function change(edit) {
  undoable.push(structuredClone(sheet.marks));
  edit();
  isSaved = false;
  draw();
}

function rename(name) {
  lastName = name ?? lastName;
  if (!chosen) return draw("Tap a box first.");
  change(() => {
    chosen.name = name;
    if (chosen.number === 0 && !name) {
      sheet.marks.splice(sheet.marks.indexOf(chosen), 1);
      chosen = null;
    }
  });
}

function add(box) {
  const [x, y] = centre(box);
  const [left, top, right, bottom] = sheet.region;
  if (x < left || x > right || y < top || y > bottom) return draw("The trap does not count there.");
  adding = false;
  change(() => sheet.marks.push((chosen = { number: 0, box, name: lastName })));
}

function usualBox(point) {
  const widths = sheet.marks.map(({ box }) => box[2] - box[0]).sort((a, b) => a - b);
  const width = widths[widths.length >> 1] ?? 0.02;
  return around(point, width, (width * image.naturalWidth) / image.naturalHeight);
}

function resize(factor) {
  const [left, top, right, bottom] = chosen.box;
  change(() => (chosen.box = around(centre(chosen.box), (right - left) * factor, (bottom - top) * factor)));
}

function nearest([x, y]) {
  const reach = ({ box }) => {
    const [across, down] = [Math.max(box[0] - x, x - box[2], 0), Math.max(box[1] - y, y - box[3], 0)];
    // Within two boxes, the smaller one is meant.
    return Math.hypot(across * photo.clientWidth, down * photo.clientHeight) + box[2] - box[0];
  };
  return sheet.marks.filter((mark) => reach(mark) < FINGER_PX).sort((a, b) => reach(a) - reach(b))[0] ?? null;
}

function pointAt(event) {
  const { left, top, width, height } = photo.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height].map(within);
}

function look(factor, [x, y]) {
  zoom = Math.min(Math.max(factor, 1), MOST_ZOOM);
  const tallest = parseFloat(getComputedStyle(frame).maxHeight);
  const whole = Math.min(frame.offsetWidth, (tallest * image.naturalWidth) / image.naturalHeight);
  photo.style.width = `${Math.floor(whole * zoom)}px`;
  frame.scrollTo(x * photo.clientWidth - frame.clientWidth / 2, y * photo.clientHeight - frame.clientHeight / 2);
}

function middleOfView() {
  if (chosen) return centre(chosen.box);
  const x = (frame.scrollLeft + Math.min(frame.clientWidth, photo.clientWidth) / 2) / photo.clientWidth;
  return [x, (frame.scrollTop + frame.clientHeight / 2) / photo.clientHeight];
}

async function save() {
  draw("Saving…");
  byId("save").disabled = true;
  try {
    const response = await fetch(location.pathname, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(sheet),
    });
    const { change, error } = await response.json();
    if (!response.ok) throw new Error(error);
    isSaved = true;
    sessionStorage.setItem("news", `Saved. The total catch changed by ${change > 0 ? "+" : ""}${change}.`);
    location.reload(); // what was added now has its number
  } catch (error) {
    draw(`Not saved: ${error.message}`);
    byId("save").disabled = false;
  }
}

let pressedAt = null;
photo.onpointerdown = (event) => (pressedAt = pointAt(event));
photo.onclick = (event) => {
  const [[x, y], [fromX, fromY]] = [pointAt(event), pressedAt ?? pointAt(event)];
  const isDrag = Math.min(Math.abs(x - fromX) * photo.clientWidth, Math.abs(y - fromY) * photo.clientHeight) > 4;
  const dragged = [Math.min(x, fromX), Math.min(y, fromY), Math.max(x, fromX), Math.max(y, fromY)];
  if (adding) return add(isDrag ? dragged : usualBox([x, y]));
  chosen = nearest([x, y]);
  draw();
};
byId("next").onclick = () => {
  chosen = sheet.marks[(sheet.marks.indexOf(chosen) + 1) % sheet.marks.length] ?? null;
  if (chosen) look(Math.max(zoom, 3), centre(chosen.box));
  draw();
};
byId("add").onclick = () => {
  [adding, chosen] = [!adding, null];
  draw();
};
byId("undo").onclick = () => {
  [sheet.marks, chosen, isSaved] = [undoable.pop(), null, !undoable.length];
  draw();
};
byId("other").onclick = () => {
  const name = prompt("The name of the class, such as thrips")?.trim().toLowerCase().replace(/\s+/g, "_");
  if (!name) return;
  const known = sheet.classes.find((other) => other.toLowerCase().replaceAll(" ", "_") === name);
  if (!known) sheet.classes.push(name);
  rename(known ?? name);
};
byId("in").onclick = () => look(zoom * 1.6, middleOfView());
byId("out").onclick = () => look(zoom / 1.6, middleOfView());
byId("smaller").onclick = () => resize(0.85);
byId("larger").onclick = () => resize(1 / 0.85);
byId("save").onclick = save;
onbeforeunload = (event) => (isSaved ? undefined : event.preventDefault());

sheet.marks.sort((a, b) => Math.floor(a.box[1] * 8) - Math.floor(b.box[1] * 8) || a.box[0] - b.box[0]);
await image.decode();
look(1, [0, 0]);
draw(sessionStorage.getItem("news") ?? undefined);
sessionStorage.removeItem("news");
