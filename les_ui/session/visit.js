const ASK_MS = 2000;
// Another tab that has just signed in must have its new cookie before this one loads again.
const COOKIE_MS = 400;

// Without the address's choices, which are the last person's.
function leave(page) {
  document.body.style.visibility = "hidden";
  setTimeout(() => location.replace(page || location.pathname), COOKIE_MS);
}

// A tab that nobody clicks in would go on showing the photos of someone who has signed out.
function stay(mark) {
  if (!mark || window.watchingVisit) return;
  const address = new URL(`signed-in?mark=${mark}`, location);
  async function ask() {
    const isSignedIn = await fetch(address).then((answer) => answer.json()).catch(() => true);
    if (!isSignedIn) leave();
  }
  window.watchingVisit = setInterval(ask, ASK_MS);
  document.addEventListener("visibilitychange", () => document.hidden || ask());
}

// Streamlit reports files only once all have arrived, and forgets them if their widget goes first.
window.watchingUploads ??= new MutationObserver((changes) => {
  const unfinished = "[data-testid=stFileUploader]:has([data-testid=stFileChipIconSpinner])";
  const removed = changes.flatMap((change) => [...change.removedNodes]);
  if (!removed.some((node) => node.querySelector?.(unfinished))) return;
  const notice = Object.assign(document.createElement("button"), {
    className: "stopped-upload", role: "alert", onclick: () => notice.remove(),
    textContent: "The upload stopped when you left its view, and those files were not kept. Give them again, and stay until they have arrived. ✕",
  });
  document.body.append(notice);
});
window.watchingUploads.observe(document.body, { childList: true, subtree: true });
