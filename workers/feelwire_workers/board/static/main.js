// Chooses the page, keeps it current, and says so when it cannot.
import { get, hasToken, saveToken } from "./api.js";
import { comparePage } from "./compare.js";
import { h } from "./dom.js";
import { ago, when } from "./format.js";
import { overviewPage } from "./overview.js";
import { periodOf, place } from "./place.js";
import { targetPage } from "./target.js";
import { startTheme } from "./theme.js";

const REFRESH_MS = 5_000;
const UNATTENDED_SECONDS = 60;

const [main, problem, freshness] = ["page", "problem", "freshness"].map((id) => document.getElementById(id));
let page = {}, shown, latest = 0, timer;

function mount(content) {
  if (content === shown) return;
  const moved = shown !== undefined;
  if (shown === page.content) page = {}; // its charts do not outlive leaving the screen
  shown = content;
  main.replaceChildren(...content);
  if (moved) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

const notice = (title, ...content) => [h("section", { className: "card notice" }, h("h1", {}, title), content)];

const NOTHING_YET = notice("Nothing here yet",
  h("p", {}, "No post that mentions a target has been recorded. This page fills in when one is."));
const UNKNOWN = notice("No such target", h("p", {}, "Nothing is stored under this name. ", h("a", { href: "#" }, "See all targets")));

function tokenForm() {
  function submit(event) {
    event.preventDefault();
    saveToken(event.target.elements.token.value.trim());
    refresh();
  }
  const input = h("input", { name: "token", type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "current-password" });
  mount(notice("This board needs its token",
    hasToken() && h("p", { className: "tone negative", role: "alert" }, "That token was not accepted."),
    h("form", { className: "controls", onsubmit: submit }, h("label", {}, "Token", input), h("button", { className: "button" }, "Open"))));
  input.focus();
}

function showFreshness({ now, end, checked_at: checkedAt }) {
  const age = (time) => (Date.parse(now) - Date.parse(time)) / 1000;
  const live = checkedAt !== null && age(checkedAt) < UNATTENDED_SECONDS;
  const recording = live ? "Live" : checkedAt ? `Last recorded ${ago(age(checkedAt))}` : "Not recording";
  const newest = !end ? "" : age(end) < 60 ? " · newest post within 5 minutes"
    : ` · newest post ${age(end) < 86_400 ? ago(age(end)) : when(end)}`;
  freshness.className = live ? "key positive" : "key neutral";
  freshness.textContent = recording + newest;
}

function currentPage() {
  const { target, compare } = place();
  const name = JSON.stringify([target, compare]);
  if (name !== page.name) {
    const made = target ? targetPage(target, refresh) : compare.length ? comparePage(compare) : overviewPage(refresh);
    page = { name, ...made };
  }
  return page;
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  try {
    const status = await get("status", { names: false });
    const { content, load } = currentPage();
    const show = status.end && await load(periodOf(status), status);
    if (turn !== latest) return; // the viewer has moved on
    problem.hidden = true;
    showFreshness(status);
    mount(show ? content : NOTHING_YET);
    show?.();
  } catch (error) {
    if (turn !== latest) return;
    if (error.status === 401) return tokenForm();
    if (error.status === 404) mount(UNKNOWN);
    else showProblem(error);
  }
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
}

function showProblem(error) {
  if (!shown) main.replaceChildren();
  problem.textContent = `Cannot update: ${error.message}. ${shown ? "What is shown may be out of date. " : ""}Trying again.`;
  problem.hidden = false;
  freshness.className = "key negative";
  freshness.textContent = "Not updating";
}

addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
startTheme();
refresh();
