// The one tooltip. A tip is a title, and rows of a label and a value.

function showTooltip({ title, rows }, x, y) {
  const box = find("#tooltip");
  const cells = rows.filter(([, value]) => value).flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]);
  box.replaceChildren(element("strong", {}, shorten(title, 200)), element("dl", {}, ...cells));
  box.hidden = false;
  const place = (at, size, room) => `${Math.max(4, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
  box.style.left = place(x, box.offsetWidth, document.documentElement.clientWidth);
  box.style.top = place(y, box.offsetHeight, innerHeight);
}

function hideTooltip() {
  find("#tooltip").hidden = true;
}
