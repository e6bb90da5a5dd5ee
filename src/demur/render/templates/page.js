const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/[‘’ʼ]/g, "'").replace(/[“”]/g, '"');

for (const block of document.querySelectorAll(".cases")) {
  const cases = [...block.querySelectorAll("details")];
  const input = block.querySelector("input");
  const selects = [...block.querySelectorAll("select")];
  const ids = cases.map((entry) => fold(entry.dataset.id ?? ""));
  // Without the tag that is the id, so that v2-1 doesn't find v2-10.
  const texts = cases.map((entry) =>
    fold(
      [...entry.querySelectorAll(".prompt, .tags span, .caption, blockquote")]
        .map((part) => part.textContent)
        .filter((text) => text !== entry.dataset.id)
        .join(" "),
    ),
  );
  const filter = () => {
    const query = fold(input.value).trim();
    const terms = query.split(/\s+/);
    const byId = query && ids.includes(query);
    const awake = cases.filter((entry) => !("dormant" in entry.dataset));
    cases.forEach((entry, i) => {
      const found = byId ? ids[i] === query : terms.every((term) => ids[i] === term || texts[i].includes(term));
      const chosen = selects.every((select) => !select.value || entry.dataset[select.name] === select.value);
      entry.hidden = "dormant" in entry.dataset || !found || !chosen;
    });
    block.querySelector("output").value = `${awake.filter((entry) => !entry.hidden).length} of ${awake.length}`;
  };
  block.addEventListener("input", filter);
  // After Back, the browser fills the boxes in again, and sends no event for it.
  window.addEventListener("pageshow", () => setTimeout(filter));
  block.querySelector(".search").hidden = cases.length < 2;
  filter();
}

for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", { numeric: true });
  headings.forEach((heading, column) => {
    const button = Object.assign(document.createElement("button"), { textContent: heading.textContent });
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = [...table.tBodies[0].rows].sort((one, other) => {
        const [a, b] = [one.cells[column], other.cells[column]];
        if (a.dataset.rate && b.dataset.rate) return sign * (a.dataset.rate - b.dataset.rate);
        return !a.dataset.rate - !b.dataset.rate || sign * collator.compare(a.textContent, b.textContent);
      });
      table.tBodies[0].append(...rows);
    });
  });
}

window.addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open])")];
  const open = (state) => closed.forEach((entry) => (entry.open = state));
  open(true);
  window.addEventListener("afterprint", () => open(false), { once: true });
});
