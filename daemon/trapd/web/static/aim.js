// Takes one test photo after another, until it is stopped or left for a while.
const PAUSE_MS = 500;
const LONGEST_MS = 5 * 60 * 1000; // a page left open must not drain the battery

const byId = (id) => document.getElementById(id);
let until = 0;
let best = 0;

async function photograph() {
  const response = await fetch(location.pathname, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
  });
  const seen = await response.json();
  if (!response.ok) throw new Error(seen.error);
  for (const part of ["whole", "middle"]) {
    byId(part).src = `${location.pathname}/${part}.jpg?${Date.now()}`;
    await byId(part).decode();
    byId(part).hidden = false;
  }
  const sharpness = Math.round(100 * seen.sharpness);
  best = Math.max(best, sharpness);
  byId("size").textContent = `${seen.width} × ${seen.height} px`;
  byId("quality").textContent = `the photo is ${seen.quality}`;
  byId("sharpness").textContent = seen.sharpness === null ? "needs marks on the card" : sharpness;
  byId("best").textContent = `best so far ${best}`;
  byId("meter").value = sharpness / (best || 1);
}

async function run() {
  const button = byId("live");
  until = Date.now() + LONGEST_MS;
  button.textContent = "Stop";
  button.onclick = () => (until = 0);
  byId("trouble").hidden = true;
  try {
    while (Date.now() < until && !document.hidden) {
      await photograph();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  } catch (error) {
    byId("trouble").hidden = false;
    byId("trouble").firstChild.textContent = error.message;
  }
  button.textContent = "Start the camera";
  button.onclick = run;
}

byId("live").onclick = run;
