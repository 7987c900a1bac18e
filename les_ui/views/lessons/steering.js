// Keeps what matters in view and, on a projector, turns the steps by key.
const TURNS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };
const ARRIVAL_MS = 5000;

function reveal(selector, began = performance.now()) {
  const found = document.querySelector(selector);
  if (found) found.scrollIntoView({ block: "start", behavior: "smooth" });
  else if (performance.now() - began < ARRIVAL_MS) setTimeout(reveal, 50, selector, began);
}

// Once, for as long as the page is open: between two calls of the component, a key would be lost.
function listen(kept) {
  const listening = new AbortController(), { signal } = listening;
  document.addEventListener("pointerdown", () => { kept.pointed = true; }, { signal });
  document.addEventListener("keydown", (event) => {
    if (!kept.isConnected) return listening.abort();
    const { steps, place } = kept.component.data, move = TURNS[event.key];
    // After a drag, the arrows go on to the next step. A slider reached by Tab keeps them.
    if (event.key === "Tab") kept.pointed = false;
    const usesArrows = !kept.pointed && event.key.startsWith("Arrow") && event.target.type === "range";
    const modified = event.altKey || event.ctrlKey || event.metaKey;
    if (!move || usesArrows || modified || !document.querySelector(".st-key-slide")) return;
    event.preventDefault();
    // Keys can come faster than steps, so they count from the address and not from the screen.
    const wanted = steps[steps.indexOf(new URLSearchParams(location.search).get("lesson") ?? place) + move];
    if (wanted) goTo(addressWith("lesson", wanted));
  }, { signal });
}

export default function (component) {
  const { data, parentElement: kept } = component;
  if (!kept.component) listen(kept);
  if (kept.component?.data.place !== data.place) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
  kept.component = component;
  if (data.reveal) reveal(data.reveal);
}
