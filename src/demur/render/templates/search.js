for (const block of document.querySelectorAll(".cases")) {
  const cases = [...block.querySelectorAll("details")];
  if (cases.length < 2) continue;
  const texts = cases.map((entry) => entry.textContent.toLowerCase());
  const input = block.querySelector("input");
  const filter = () => {
    const terms = input.value.toLowerCase().split(/\s+/);
    cases.forEach((entry, i) => { entry.hidden = !terms.every((term) => texts[i].includes(term)); });
    block.querySelector("output").value = `${cases.filter((entry) => !entry.hidden).length} of ${cases.length}`;
  };
  input.addEventListener("input", filter);
  block.querySelector(".search").hidden = false;
  filter();
}
