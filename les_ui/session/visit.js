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
