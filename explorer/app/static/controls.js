// Native controls: they show the sheet's values, and send what the visitor does.

const STEPS = 1000
const PLAY_SECONDS = 7

/** The value at each position of a range input, and back. */
function scale(range, values) {
  const {low, high, most, digits} = range.dataset
  const [there, back] = "log" in range.dataset ? [Math.log, Math.exp] : [Number, Number]
  const [start, end] = [there(low), there(values[most] ?? high)]
  const round = (x) => {
    if (digits === "0") return Math.round(x)
    return Number("log" in range.dataset ? x.toPrecision(digits) : x.toFixed(digits))
  }
  return {
    value: (position) => round(back(start + ((end - start) * position) / STEPS)),
    position: (value) => (STEPS * (there(value) - start)) / (end - start),
  }
}

function show(control, value, values) {
  const text = String(value)
  if (control.type === "range") {
    const {value: at, position} = scale(control, values)
    if (at(control.valueAsNumber) !== Number(value)) control.value = position(Number(value))
    control.setAttribute("aria-valuetext", text)
  } else if (control.type === "radio") {
    control.checked = control.value === text
  } else if (control.type === "checkbox") {
    const options = control.hasAttribute("value") ? [control.value] : ["1", "true"]
    control.checked = text.split(",").some((x) => options.includes(x))
  } else if (control.localName === "button") {
    if ("toggle" in control.dataset) control.ariaPressed = text === "1" || text === "true"
    else if (control.value) control.ariaCurrent = control.value === text
  } else if (control.type !== "file" && !control.dataset.typing && String(control.value) !== text) {
    control.value = text
  }
}

behaviours.push((sheet) => {
  const named = (name) => sheet.all(`[name="${name}"]`)

  sheet.watch((values) => {
    for (const range of sheet.all("[type=range]:not([max])")) Object.assign(range, {max: STEPS, step: "any"})
    for (const control of sheet.all("[name]")) {
      const name = control.getAttribute("name")
      const state = `${values[name]} ${values[control.dataset.most]}`
      // A control that the visitor has changed goes back if the server refused the value.
      if (sheet.isAhead(name) || !(name in values)) continue
      if (control.shown !== state || sheet.touched.has(name)) {
        show(control, values[name], values)
        control.shown = state
      }
    }
    for (const name of sheet.touched) if (!sheet.isAhead(name)) sheet.touched.delete(name)
    for (const fold of sheet.all("[data-open]")) {
      const wanted = String(values[fold.dataset.open])
      if (wanted === "true" && fold.dataset.was !== wanted) fold.open = true
      fold.dataset.was = wanted
    }
  })

  function slide(name, value) {
    for (const control of named(name)) show(control, value, sheet.values)
    sheet.send(name, String(value), true)
  }

  sheet.on("input", "[type=range]", (range) => {
    slide(range.name, scale(range, sheet.values).value(range.valueAsNumber))
  })
  // A key moves a whole number by one, and anything else by a fiftieth of its track.
  sheet.on("keydown", "[type=range]", (range, event) => {
    const step = {ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1}[event.key]
    if (!step) return
    event.preventDefault()
    const {value} = scale(range, sheet.values)
    const next = range.dataset.digits === "0"
      ? value(range.valueAsNumber) + step
      : value(range.valueAsNumber + (step * STEPS) / 50)
    slide(range.name, Math.min(Math.max(next, value(0)), value(STEPS)))
  })

  sheet.on("input", "[type=text]", (input) => (input.dataset.typing = "yes"))
  sheet.on("focusout", "[type=text]", (input) => delete input.dataset.typing)
  sheet.on("change", "[name]:not([type=range], [type=file])", (control) => {
    delete control.dataset.typing
    if (control.type !== "checkbox") return sheet.send(control.name, control.value)
    if (!control.hasAttribute("value")) return sheet.send(control.name, control.checked ? "1" : "0")
    const checked = named(control.name).filter((box) => box.checked)
    sheet.send(control.name, checked.map((box) => box.value).join(), true)
  })

  sheet.on("click", "button[name]", (button) => {
    const toggled = button.ariaPressed === "true" ? "0" : "1"
    sheet.send(button.name, "toggle" in button.dataset ? toggled : button.value)
  })
  sheet.on("click", "a[data-theory]", (link, event) => {
    if (event.ctrlKey || event.metaKey || !window.isingExplorer.tabs) return
    event.preventDefault()
    sheet.send("section", link.dataset.theory)
    sheet.send("tab", "theory")
  })

  sheet.on("click", "[data-play]", (button) => {
    const range = sheet.root.querySelector(`[type=range][name="${button.dataset.play}"]`)
    const start = performance.now() - (range.valueAsNumber / STEPS) * PLAY_SECONDS * 1000
    const stop = () => {
      button.ariaPressed = false
      cancelAnimationFrame(button.frame)
    }
    const advance = (now) => {
      if (!range.checkVisibility()) return stop()
      const phase = ((now - start) / 1000 / PLAY_SECONDS) % 2
      // Waiting for each answer keeps a heavy setting from being superseded for ever.
      if (!sheet.isAhead(range.name) && !awaitingFits()) {
        slide(range.name, scale(range, sheet.values).value(STEPS * Math.min(phase, 2 - phase)))
      }
      button.frame = requestAnimationFrame(advance)
    }
    if (button.ariaPressed === "true") return stop()
    button.ariaPressed = true
    range.addEventListener("input", stop, {once: true})
    button.frame = requestAnimationFrame(advance)
  })

  // A click on a curve sets the setting that its sheet names.
  sheet.onWindow("ising-tap", ({detail: tap}) => {
    for (const area of sheet.all("[data-tap]")) {
      const plot = sheet.plots(area).find((view) => view.model === tap.origin)
      if (plot?.frame.bbox.contains(tap.sx, tap.sy)) sheet.send(area.dataset.tap, tap.x.toPrecision(3))
    }
  })
})
