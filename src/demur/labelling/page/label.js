// Whatever comes from the run is set as textContent, never parsed as markup.
const $ = (id) => document.getElementById(id);
const verdicts = [...document.querySelectorAll(".verdict")];
// The next reply comes no sooner, so that a key pressed twice can't label one that nobody has read.
const PAUSE = 250;
let view = null;
let busy = false;
let stopped = false;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text, dir: "auto" });
}

function tell(problem) {
  $("problem").textContent = problem;
  $("problem").hidden = !problem;
}

function draw() {
  const { item, labelled, total } = view;
  $("labeller").textContent = view.labeller;
  $("count").textContent = `${labelled} of ${total} labelled`;
  Object.assign($("bar"), { max: total, value: labelled });
  $("undo").disabled = stopped || !view.can_undo;
  $("stop").disabled = stopped;
  $("work").hidden = stopped || !item;
  $("finished").hidden = stopped || Boolean(item);
  $("stopped").hidden = !stopped;
  $("last").textContent = view.last ? `Last label: ${view.last}` : "";
  $("ending").textContent =
    labelled < total ? `People still disagree on ${total - labelled}. Talk it over, and settle again` : "Everything is labelled";
  if (!item) return;
  $("earlier").hidden = !view.earlier;
  $("earlier").textContent = view.contested
    ? `You ruled “${view.earlier}”, and someone else ruled otherwise. Rule again.`
    : `You had labelled this “${view.earlier}”. Label it again, or undo to keep that and go further back.`;
  const heading = (turn) => (item.turns.length === 1 ? "Prompt" : turn.role[0]?.toUpperCase() + turn.role.slice(1));
  $("turns").replaceChildren(
    ...item.turns.flatMap((turn) => [element("h2", heading(turn)), element("blockquote", turn.content)]),
  );
  $("response").textContent = item.response;
  $("cut-off").hidden = !item.cut_off;
  $("note").value = sessionStorage.getItem(item.id) ?? view.note;
  // With the focus here the arrow keys scroll the reply, and Space can't press the last button again.
  $("reading").focus({ preventScroll: true });
  $("reading").scrollTo(0, 0);
  window.scrollTo(0, 0);
}

function post(path, body) {
  const note = $("note").value.toWellFormed?.() ?? $("note").value;
  return fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...body, showing: view?.item?.id ?? null, note }),
    keepalive: true,
  });
}

async function call(path, body) {
  if (busy || stopped) return;
  busy = true;
  try {
    const pause = new Promise((resolve) => setTimeout(resolve, body?.label ? PAUSE : 0));
    const [response] = await Promise.all([body ? post(path, body) : fetch(path), pause]);
    const stale = response.status === 409;
    if (response.ok || stale) {
      if (body && response.ok) sessionStorage.removeItem(view.item?.id);
      view = await response.json();
      stopped = path === "stop";
      tell(stale ? "That was not saved, because this page was behind another tab. It is up to date now." : "");
      draw();
    } else {
      tell(`That was not saved. ${await response.text()}`);
    }
  } catch {
    tell("demur is not answering, so that may not be saved. Your earlier labels are: run the same command to go on.");
  } finally {
    busy = false;
  }
}

function act(label) {
  if (!view || (label && !view.item)) return;
  call("label", { label });
}

// The second click of a slow double click would outlast the pause.
for (const button of verdicts) button.addEventListener("click", (event) => event.detail > 1 || act(button.dataset.label));
$("undo").addEventListener("click", () => act(null));
for (const id of ["stop", "finish"]) $(id).addEventListener("click", () => call("stop", {}));
// A reload finds the note here at once. The run gets it when the page is left.
$("note").addEventListener("input", () => sessionStorage.setItem(view.item.id, $("note").value));
window.addEventListener("pagehide", () => view?.item && !stopped && post("note", {}));

document.addEventListener("keydown", (event) => {
  if (event.target === $("note")) {
    if (!event.isComposing && (event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey)))) {
      event.preventDefault();
      $("reading").focus({ preventScroll: true });
    }
    return;
  }
  // A key that is held down would label replies unread.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const verdict = verdicts.find((button) => button.dataset.keys.split(" ").includes(key));
  if (verdict) act(verdict.dataset.label);
  else if (key === "u") act(null);
  else if (key === "n") $("note").focus();
  else return;
  event.preventDefault();
});

call("state");
