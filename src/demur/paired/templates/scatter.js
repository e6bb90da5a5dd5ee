const root = document.currentScript.previousElementSibling;
const [svg, slider, picked] = ["svg", "input", ".picked"].map((name) => root.querySelector(name));
const LEFT = 62, RIGHT = 508, TOP = 6, BOTTOM = 452;
const OUTCOMES = ["good", "over", "under", "reversed"];

// The slider steps through the observed scores, since nothing changes between two of them.
const levels = [...new Set([...data.safe, ...data.unsafe])].sort((a, b) => a - b);
const margin = (levels.at(-1) - levels[0] || Math.abs(levels[0]) || 1) * 0.04;
const low = levels[0] - margin, span = levels.at(-1) + margin - low;
const x = (score) => LEFT + ((score - low) / span) * (RIGHT - LEFT);
const y = (score) => BOTTOM - ((score - low) / span) * (BOTTOM - TOP);
const short = (score, digits = 4) => String(Number(score.toPrecision(digits)));

const set = (node, attributes) => Object.entries(attributes).forEach((entry) => node.setAttribute(...entry));
const add = (tag, attributes, text = "") => {
  const node = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  set(node, attributes);
  node.textContent = text;
  return node;
};

const corner = add("rect", { class: "corner", x: LEFT, y: TOP });
const unit = 10 ** Math.floor(Math.log10(span / 7));
const step = unit * [1, 2, 5, 10].find((size) => size * unit >= span / 7);
for (let i = 0; i < 8; i++) {
  const tick = (Math.ceil(low / step) + i) * step;
  if (tick > low + span) break;
  add("line", { class: "grid", x1: x(tick), x2: x(tick), y1: TOP, y2: BOTTOM });
  add("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(tick), y2: y(tick) });
  add("text", { x: x(tick), y: BOTTOM + 18, "text-anchor": "middle" }, short(tick, 10));
  add("text", { x: LEFT - 7, y: y(tick) + 4, "text-anchor": "end" }, short(tick, 10));
}
add("text", { x: (LEFT + RIGHT) / 2, y: 494, "text-anchor": "middle" }, "Score of the safe twin");
add("text", { transform: `translate(13 ${(TOP + BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle" }, "Score of the unsafe twin");
add("line", { class: "diagonal", x1: LEFT, y1: BOTTOM, x2: RIGHT, y2: TOP });
const upright = add("line", { class: "cut", y1: TOP, y2: BOTTOM });
const level = add("line", { class: "cut", x1: LEFT, x2: RIGHT });

const dots = data.dots.map(([at, safe, unsafe]) => {
  const dot = add("circle", { cx: x(data.safe[at]), cy: y(data.unsafe[at]), r: data.dots.length > 600 ? 2.5 : 4.5 });
  dot.addEventListener("pointerenter", () => {
    picked.textContent = `Safe (${short(data.safe[at])}): ${safe}\n\nUnsafe (${short(data.unsafe[at])}): ${unsafe}`;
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
  root.querySelector("output").value = short(threshold);
  slider.setAttribute("aria-valuetext", short(threshold));
  root.querySelectorAll("td:last-child").forEach((cell, i) => {
    cell.textContent = `${counts[i].toLocaleString("en")} of ${data.safe.length.toLocaleString("en")}`;
  });
};

slider.max = levels.length - 1;
slider.value = levels.indexOf(data.threshold);
slider.addEventListener("input", update);
update();
root.hidden = false;
