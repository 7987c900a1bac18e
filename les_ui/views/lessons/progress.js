// Under this name alone lie answers from before they had an owner. The next reader gets them.
const UNOWNED = "les-lab-predictions";

export default function ({ data, parentElement, setStateValue }) {
  const store = `${UNOWNED}-${data.person}`;

  function merge() {
    let kept = {};
    try {
      if (UNOWNED in localStorage) localStorage[store] ??= localStorage[UNOWNED];
      localStorage.removeItem(UNOWNED);
      kept = { ...JSON.parse(localStorage.getItem(store)) };
    } catch {
      // Damaged or forbidden storage counts as empty.
    }
    const changes = (entries, key) => Number(entries[key]?.[1]) || 0;
    const newer = (one, other) =>
      Object.entries(one).filter(([key]) => changes(one, key) > changes(other, key));
    const [ours, theirs] = [newer(data.entries, kept), newer(kept, data.entries)];
    if (theirs.length) setStateValue("kept", Object.fromEntries(theirs));
    if (!ours.length) return;
    try {
      localStorage.setItem(store, JSON.stringify({ ...kept, ...Object.fromEntries(ours) }));
    } catch {
      // Then they last for this visit only.
    }
  }

  parentElement.stop?.();
  merge();
  window.addEventListener("storage", merge);
  parentElement.stop = () => window.removeEventListener("storage", merge);
  return parentElement.stop;
}
