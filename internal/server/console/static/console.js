// Every page works without this script. It adds keys, a sign of loading, and updates while a job runs.
"use strict";

const statusLine = document.getElementById("status");
const updateEvery = 2000;

function showLoading() {
  document.body.classList.add("loading");
  statusLine.textContent = "Loading… Press Escape to stop.";
}

function endLoading() {
  document.body.classList.remove("loading");
  statusLine.textContent = "";
}

async function copyLink(link) {
  try {
    await navigator.clipboard.writeText(link.href);
    link.textContent = "Copied";
  } catch {
    location.assign(link.href); // The address bar then has it.
  }
}

addEventListener("pageshow", endLoading);
addEventListener("submit", showLoading);

addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    menu.open = menu.contains(event.target);
  }
  const link = event.target.closest("a[href]");
  if (!link || link.hash || link.hasAttribute("download") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) {
    return;
  }
  if (link.hasAttribute("data-copy")) {
    event.preventDefault();
    copyLink(link);
  } else {
    showLoading();
  }
});

addEventListener("keydown", (event) => {
  const modified = event.ctrlKey || event.metaKey;
  if (event.key === "Escape") {
    endLoading();
    document.querySelector(".menu[open]")?.removeAttribute("open");
  } else if (event.key === "Enter" && modified && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  } else if (event.key === "/" && !modified && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    (document.querySelector("[data-search]") ?? document.querySelector(".find input"))?.focus();
  }
});

for (const element of document.querySelectorAll(".scripted")) {
  element.hidden = false;
}

// A faulty query opens with the word at fault selected.
const faulty = document.querySelector("[data-fault]");
if (faulty?.dataset.fault > 0) {
  const start = faulty.dataset.fault - 1;
  faulty.focus();
  faulty.setSelectionRange(start, start + faulty.value.slice(start).match(/^(\w+|.?)/)[0].length);
}

// replaceMain keeps the keyboard's place, and leaves the page alone if nothing has changed.
function replaceMain(fresh) {
  const main = document.querySelector("main");
  if (main.isEqualNode(fresh)) {
    return;
  }
  const focused = [...main.querySelectorAll("a")].indexOf(document.activeElement);
  main.replaceWith(fresh);
  fresh.querySelectorAll("a")[focused]?.focus({ preventScroll: true });
}

async function update() {
  if (!document.hidden && getSelection().isCollapsed) {
    try {
      const reply = await fetch(location.href);
      if (reply.status >= 500) {
        throw new Error(reply.statusText);
      }
      replaceMain(new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main"));
      statusLine.textContent = "";
    } catch {
      statusLine.textContent = "The server does not answer, so this page may be out of date. Trying again…";
    }
  }
  scheduleUpdate();
}

function scheduleUpdate() {
  if (document.querySelector("[data-live]")) {
    setTimeout(update, updateEvery);
  }
}

scheduleUpdate();
