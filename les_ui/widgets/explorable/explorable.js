// Python has drawn each part for every position of the controls; this only looks them up.
const PLAY_MS = 6000;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A chart is only its plot area, so the file gets margins for what hangs outside it.
function download(sketch) {
  const plot = sketch.querySelector("svg"), { width, height } = plot.getBoundingClientRect();
  const em = parseFloat(getComputedStyle(plot).fontSize);
  const below = parseFloat(getComputedStyle(plot.parentElement).paddingBottom);
  const keys = [...sketch.querySelector(".legend").children];
  const legend = keys.map((key, row) => `<text x="1em" y="${1.3 * (row + 1)}em"
    fill="${key.style.color || "black"}">${row ? "● " : ""}${key.innerHTML.replaceAll("&nbsp;", " ")}</text>`);
  const top = (1.3 * keys.length + 1.2) * em;
  const marks = [...plot.children].map((mark) => new XMLSerializer().serializeToString(mark));
  const file = `<svg xmlns="http://www.w3.org/2000/svg" width="${width + 7 * em}"
    height="${top + height + below + em}" font-family="sans-serif" font-size="${em}">
    ${legend.join("")}<svg x="${5 * em}" y="${top}" width="${width}"
    height="${height}" overflow="visible">${marks.join("")}</svg></svg>`;
  const href = `data:image/svg+xml,${encodeURIComponent(file)}`;
  element("a", { href, download: "les-lab-chart.svg" }).click();
}

function makeButtons({ label, captions }, move) {
  const choices = captions.map((caption, position) =>
    element("button", { onclick: () => move(position, true) }, caption));
  const row = element("div", { className: "choices", role: "group", ariaLabel: label }, ...choices);
  return {
    node: element("div", {}, label, row),
    show: (position) => choices.forEach((each, at) => { each.ariaPressed = at === position; }),
  };
}

function makeSlider({ label, captions, plays }, move) {
  const caption = element("b"), last = captions.length - 1;
  const slider = element("input", {
    type: "range", min: 0, max: last, ariaLabel: label,
    oninput() { pause(); move(slider.valueAsNumber, false); },
    onchange: () => move(slider.valueAsNumber, true),
  });
  const button = element("button", { className: "play", ariaLabel: "Play", onclick: play });
  let timer;

  function pause() {
    clearInterval(timer);
    button.ariaLabel = "Play";
  }

  function advance() {
    move((slider.valueAsNumber + 1) % captions.length, false);
    if (slider.valueAsNumber === last || !slider.isConnected) pause();
  }

  function play() {
    if (button.ariaLabel === "Pause") return pause();
    button.ariaLabel = "Pause";
    timer = setInterval(advance, Math.min(450, PLAY_MS / last));
    advance();
  }

  const field = element("label", {}, `${label} `, caption, slider);
  return {
    node: plays ? element("div", { className: "player" }, button, field) : field,
    show(position) {
      slider.value = position;
      slider.ariaValueText = caption.textContent = captions[position];
    },
  };
}

function build(root, data) {
  const byName = Object.fromEntries(data.controls.map((each) => [each.name, each]));
  const positions = Object.fromEntries(data.controls.map((each) => [each.name, each.start]));
  const body = element("div", { className: "figure-body", innerHTML: data.body });
  const bar = element("div", { className: "controls" });
  const slots = [...body.querySelectorAll("[data-part]")];
  let { parts } = data;
  root.replaceChildren(bar, body);

  const views = data.controls.map((control) => {
    const { name, parameter, texts } = control;
    const view = (control.buttons ? makeButtons : makeSlider)(control, (position, released) => {
      positions[name] = position;
      if (!parameter) return draw();
      tellFigures(parameter, texts[position]);
      if (released) goTo(addressWith(parameter, texts[position]), true);
    });
    (body.querySelector(`[data-control="${name}"]`) ?? bar).append(view.node);
    return view;
  });

  function draw() {
    data.controls.forEach(({ name }, number) => views[number].show(positions[name]));
    for (const slot of slots) {
      const { by, frames, order } = parts[slot.dataset.part];
      const state = by.reduce((at, name) => at * byName[name].captions.length + positions[name], 0);
      if (slot.frame !== frames[order[state]]) slot.innerHTML = slot.frame = frames[order[state]];
    }
    for (const { children, dataset } of body.querySelectorAll("[data-frames]")) {
      [...children].forEach((each, at) => each.classList.toggle("shown", at === positions[dataset.frames]));
    }
    for (const sketch of body.querySelectorAll(".sketch:not(:has(.download))")) {
      const settings = { className: "download", title: "Download as SVG" };
      sketch.append(element("button", { ...settings, onclick: () => download(sketch) }, "SVG"));
    }
  }

  function follow(given) {
    for (const { name, parameter, texts } of data.controls) {
      if (texts.includes(given[parameter])) positions[name] = texts.indexOf(given[parameter]);
    }
    draw();
  }

  // A link in the figure opens its page with the values that are on the screen.
  function aim(link) {
    const address = new URL(link.href), present = new URLSearchParams(location.search).get("present");
    for (const { name, parameter, texts } of data.controls) {
      if (parameter) address.searchParams.set(parameter, texts[positions[name]]);
    }
    if (present) address.searchParams.set("present", present);
    return link.href = address;
  }

  body.onpointerdown = ({ target }) => target.closest("a") && aim(target.closest("a"));
  body.onclick = (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    goTo(aim(link));
  };
  return { body: data.body, follow, update(latest) { parts = latest.parts; } };
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".explorable")
    ?? parentElement.appendChild(element("div", { className: "explorable" }));
  if (root.figure?.body !== data.body) root.figure = build(root, data);
  const inAddress = () => Object.fromEntries(new URLSearchParams(location.search));
  const isDragging = () => document.querySelector(".explorable input:active");
  root.figure.update(data);
  root.figure.follow(isDragging() ? {} : inAddress());
  root.listening?.abort();
  const { signal } = root.listening = new AbortController();
  addEventListener("popstate", () => isDragging() || root.figure.follow(inAddress()), { signal });
  addEventListener("les-move", ({ detail }) => root.figure.follow({ [detail.parameter]: detail.text }), { signal });
  return () => root.isConnected || root.listening.abort();
}
