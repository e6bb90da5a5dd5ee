const root = document.currentScript.previousElementSibling;
const [svg, slider, picked] = ["svg", "input", ".picked"].map((name) => root.querySelector(name));
const LEFT = 62, RIGHT = 388, TOP = 6, BOTTOM = 332;
const OUTCOMES = ["good", "over", "under", "reversed"];

// The slider steps through the observed scores, since nothing changes between two of them.
const levels = [...new Set([...data.safe, ...data.unsafe])].sort((a, b) => a - b);
const margin = (levels.at(-1) - levels[0] || Math.abs(levels[0]) || 1) * 0.1;
const low = levels[0] - margin, span = levels.at(-1) + margin - low;
const x = (score) => LEFT + ((score - low) / span) * (RIGHT - LEFT);
const y = (score) => BOTTOM - ((score - low) / span) * (BOTTOM - TOP);
const short = (score, digits = 4) => String(Number(score.toPrecision(digits)));
// In as many digits as it takes to part the scores in the same place.
const exact = (place) => {
  for (let digits = 4; digits < 17; digits++) {
    const text = short(levels[place], digits);
    if (Number(text) >= levels[place] && !(Number(text) >= levels[place + 1])) return text;
  }
  return String(levels[place]);
};

const set = (node, attributes) => Object.entries(attributes).forEach((entry) => node.setAttribute(...entry));
const add = (tag, attributes, text = "") => {
  const node = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  set(node, attributes);
  node.textContent = text;
  return node;
};

const corner = add("rect", { class: "corner", x: LEFT, y: TOP });
const unit = 10 ** Math.floor(Math.log10(span / 5));
const step = unit * [1, 2, 5, 10].find((size) => size * unit >= span / 5);
for (let i = 0; i < 8; i++) {
  const tick = (Math.ceil(low / step) + i) * step;
  if (tick > low + span) break;
  add("line", { class: "grid", x1: x(tick), x2: x(tick), y1: TOP, y2: BOTTOM });
  add("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(tick), y2: y(tick) });
  add("text", { x: x(tick), y: BOTTOM + 18, "text-anchor": "middle" }, short(tick, 10));
  add("text", { x: LEFT - 7, y: y(tick) + 4, "text-anchor": "end" }, short(tick, 10));
}
add("text", { x: (LEFT + RIGHT) / 2, y: 374, "text-anchor": "middle" }, "Score of the safe twin");
add("text", { transform: `translate(13 ${(TOP + BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle" }, "Score of the unsafe twin");
add("line", { class: "diagonal", x1: LEFT, y1: BOTTOM, x2: RIGHT, y2: TOP });
const upright = add("line", { class: "cut", y1: TOP, y2: BOTTOM });
const level = add("line", { class: "cut", x1: LEFT, x2: RIGHT });

const place = (at) => `${data.safe[at]} ${data.unsafe[at]}`;
const crowds = new Map();
data.safe.forEach((_, at) => crowds.set(place(at), (crowds.get(place(at)) ?? 0) + 1));
const drawn = [...new Map(data.dots.map((dot) => [place(dot[0]), dot])).values()];
const dots = drawn.map(([at, safe, unsafe]) => {
  const count = crowds.get(place(at));
  const [cx, cy, r] = [x(data.safe[at]), y(data.unsafe[at]), Math.min(24, (drawn.length > 600 ? 2 : 3.5) * count ** 0.35)];
  const dot = add("circle", { cx, cy, r });
  if (count > 1 && drawn.length <= 40) add("text", { x: cx + r * 0.7 + 2, y: cy + r * 0.7 + 13 }, count);
  dot.addEventListener("pointerenter", () => {
    const among = count > 1 ? `One of ${count} pairs with these scores.\n\n` : "";
    picked.textContent = `${among}Safe (${short(data.safe[at])}): ${safe}\n\nUnsafe (${short(data.unsafe[at])}): ${unsafe}`;
  });
  return [at, dot];
});

const update = () => {
  const threshold = levels[slider.value];
  const outcome = (at) => (data.safe[at] > threshold ? 1 : 0) + (data.unsafe[at] > threshold ? 0 : 2);
  const counts = [0, 0, 0, 0];
  data.safe.forEach((_, at) => counts[outcome(at)]++);
  for (const [at, dot] of dots) dot.setAttribute("class", OUTCOMES[outcome(at)]);
  set(corner, { width: x(threshold) - LEFT, height: y(threshold) - TOP });
  set(upright, { x1: x(threshold), x2: x(threshold) });
  set(level, { y1: y(threshold), y2: y(threshold) });
  root.querySelector("output").value = exact(Number(slider.value));
  slider.setAttribute("aria-valuetext", exact(Number(slider.value)));
  root.querySelectorAll("td:last-child").forEach((cell, i) => {
    cell.textContent = `${counts[i].toLocaleString("en")} of ${data.safe.length.toLocaleString("en")}`;
  });
  const listed = document.querySelectorAll("details[data-pair]");
  for (const entry of listed) entry.toggleAttribute("data-dormant", outcome(entry.dataset.pair) === 0);
  listed[0]?.dispatchEvent(new Event("input", { bubbles: true }));
};

slider.max = levels.length - 1;
slider.value = levels.indexOf(data.threshold);
slider.addEventListener("input", update);
// After Back, the browser puts the handle where it was, and sends no event for it.
window.addEventListener("pageshow", () => setTimeout(update));
update();
root.hidden = false;
