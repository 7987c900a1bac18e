let lastChange = 0, announcing;

// Streamlit reads the address again after Back, so a change is announced as if it were one.
// Changes in quick succession, as from a key that is held, are one entry in the history.
function goTo(address, joinsLast = false) {
  if (`${address}` === location.href) return;
  const isRepeat = joinsLast && performance.now() - lastChange < 250;
  const announce = () => dispatchEvent(new PopStateEvent("popstate"));
  history[isRepeat ? "replaceState" : "pushState"]({}, "", address);
  lastChange = performance.now();
  clearTimeout(announcing);
  if (isRepeat) announcing = setTimeout(announce, 150);
  else announce();
}

function addressWith(name, text) {
  const address = new URL(location);
  address.searchParams.set(name, text);
  return address;
}

// Every figure that has a control for this parameter follows.
function tellFigures(parameter, text) {
  dispatchEvent(new CustomEvent("les-move", { detail: { parameter, text } }));
}

// Adds and corrects choices without a history entry, which a write from Python would make.
// Each change is [what Python saw, what belongs there]. A newer choice in the address stays.
function completeAddress(page, changes) {
  const address = new URL(location), written = window.writtenToAddress ??= {};
  if (address.pathname.split("/").pop() !== page) return;
  for (const [name, [seen, wanted]] of Object.entries(changes)) {
    const present = address.searchParams.get(name);
    if (present === wanted || ![seen, written[name]].includes(present)) continue;
    if (wanted === null) address.searchParams.delete(name);
    else address.searchParams.set(name, wanted);
    tellFigures(name, written[name] = wanted);
  }
  history.replaceState({}, "", address);
}
