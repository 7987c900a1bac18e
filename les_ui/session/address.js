// Streamlit reads the address again after Back, so a change is announced as if it were one.
function announceAddress() {
  dispatchEvent(new PopStateEvent("popstate"));
}

// Adds and corrects choices without a history entry, which a write from Python would make.
// Each change is [what Python saw, what belongs there]. A newer choice in the address stays.
function completeAddress(page, changes) {
  const address = new URL(location), written = window.writtenToAddress ??= {};
  if (address.pathname.split("/").pop() !== page) return;
  for (const [name, [seen, wanted]] of Object.entries(changes)) {
    if (![seen, written[name]].includes(address.searchParams.get(name))) continue;
    written[name] = wanted;
    if (wanted === null) address.searchParams.delete(name);
    else address.searchParams.set(name, wanted);
  }
  history.replaceState({}, "", address);
}
