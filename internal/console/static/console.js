// Every page works without this file. It adds the keyboard shortcuts.
"use strict";

const help = document.getElementById("shortcuts");
const toggle = document.getElementById("shortcuts-on");
const stored = "nearby-shortcuts-off";
let prefix = "";

if (toggle) {
  toggle.checked = !localStorage.getItem(stored);
  toggle.addEventListener("change", () => toggle.checked ? localStorage.removeItem(stored) : localStorage.setItem(stored, "1"));
}

function step(by) {
  const rows = [...document.querySelectorAll("main [data-row]")];
  const at = rows.indexOf(document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}

addEventListener("keydown", (event) => {
  if (!toggle?.checked || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  const keys = prefix + event.key;
  prefix = keys === "g" ? "g " : "";
  const target = [...document.querySelectorAll("[data-keys]")].find((element) => element.dataset.keys === keys);
  if (target) target.click();
  else if (keys === "/") document.getElementById("find").focus();
  else if (keys === "?") help.togglePopover();
  else if (keys === "j" || keys === "k") step(keys === "j" ? 1 : -1);
  else return;
  event.preventDefault();
});

(document.querySelector("[aria-invalid]") ?? document.querySelector("[role=alert]"))?.focus();

// On a narrow screen the navigation and tabs scroll sideways.
for (const current of document.querySelectorAll("nav > [aria-current]")) current.parentElement.scrollTo({ left: current.offsetLeft - 120 });
