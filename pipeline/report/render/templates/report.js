// Sorting and filtering are extras: the page is whole without them.
const FEWEST_ROWS_TO_FILTER = 6;

function sortKey(cell) {
  const text = cell.dataset.order ?? cell.textContent.trim();
  const plain = text.replaceAll(",", "");
  // Totals can pass 2^53, where ordinary numbers tie.
  if (/^[+-]?\d+$/.test(plain)) return BigInt(plain);
  return /^[+-]?\d+\.\d+$/.test(plain) ? Number(plain) : text;
}

function compare(a, b) {
  const [aIsText, bIsText] = [typeof a === "string", typeof b === "string"];
  if (aIsText && bIsText) return a.localeCompare(b, undefined, { numeric: true });
  return aIsText - bIsText || (a > b) - (a < b);
}

for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0];
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.onclick = () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const order = (a, b) => sign * compare(sortKey(a.cells[column]), sortKey(b.cells[column]));
      body.append(...[...body.rows].sort(order));
    };
  });
  if (body.rows.length >= FEWEST_ROWS_TO_FILTER && !body.querySelector("[data-order]")) {
    const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter" });
    filter.setAttribute("aria-label", "Filter " + table.closest("section").querySelector("h2").textContent);
    filter.oninput = () => {
      const wanted = filter.value.toLowerCase();
      for (const row of body.rows) {
        row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
      }
    };
    table.parentElement.before(filter);
  }
}
