// Whatever comes from the run is set as textContent, never parsed as markup.
const $ = (id) => document.getElementById(id);
const verdicts = [...document.querySelectorAll(".verdict")];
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
  $("undo").disabled = stopped || !labelled;
  $("stop").disabled = stopped;
  $("work").hidden = stopped || !item;
  $("finished").hidden = stopped || Boolean(item);
  $("stopped").hidden = !stopped;
  if (!item) return;
  const heading = (turn) => (item.turns.length === 1 ? "Prompt" : turn.role[0]?.toUpperCase() + turn.role.slice(1));
  $("turns").replaceChildren(
    ...item.turns.flatMap((turn) => [element("h2", heading(turn)), element("blockquote", turn.content)]),
  );
  $("response").textContent = item.response;
  $("cut-off").hidden = !item.cut_off;
  $("note").value = view.note;
  // With the focus here the arrow keys scroll the reply, and Space can't press the last button again.
  $("reading").focus({ preventScroll: true });
  $("reading").scrollTo(0, 0);
  window.scrollTo(0, 0);
}

async function call(path, body) {
  if (busy || stopped) return;
  busy = true;
  try {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(path, body && options);
    const stale = response.status === 409;
    if (response.ok || stale) {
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
  call("label", { showing: view.item?.id ?? null, label, note: $("note").value.toWellFormed?.() ?? $("note").value });
}

// The second click of a double click would label a reply that nobody has read.
for (const button of verdicts) button.addEventListener("click", (event) => event.detail > 1 || act(button.dataset.label));
$("undo").addEventListener("click", () => act(null));
for (const id of ["stop", "finish"]) $(id).addEventListener("click", () => call("stop", {}));

document.addEventListener("keydown", (event) => {
  if (event.target === $("note")) {
    if (!event.isComposing && (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) {
      event.preventDefault();
      $("reading").focus({ preventScroll: true });
    }
    return;
  }
  // So would a key that is held down.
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
