// Plots on the page: linked hover, large marks for a projector, and full screen.

const ENLARGED = 1.6

/** Scale a plot's marks and lines, in this browser alone. */
function enlarge(plot, factor) {
  const change = factor / (plot.enlarged ?? 1)
  plot.enlarged = factor
  if (change !== 1) resizeMarks(plot, change)
}

function resizeMarks(plot, change) {
  for (const {glyph} of plot.renderers) {
    for (const name of ["size", "line_width"]) {
      const value = glyph?.[name]?.value ?? glyph?.[name]
      if (typeof value === "number") glyph.setv({[name]: value * change}, {sync: false})
      const scale = value?.transform // of sizes that differ from mark to mark
      if (scale) {
        scale.setv({y: scale.y.map((size) => size * change)}, {sync: false})
        scale.change.emit()
      }
    }
  }
}
window.isingExplorer.resizeMarks = resizeMarks

function restyle(view) {
  const large = getComputedStyle(view.el).getPropertyValue("--large") === "1"
  const wasLarge = (view.model.enlarged ?? 1) > 1
  enlarge(view.model, large ? ENLARGED : 1)
  if (large !== wasLarge && view.model.min_border_left) {
    const border = view.model.min_border_left * (large ? 1.4 : 1 / 1.4)
    view.model.setv({min_border_left: border}, {sync: false})
  }
}

function ring(plot, sites) {
  const source = (name) => plot.renderers.find((x) => x.data_source?.name === name)?.data_source
  const [points, rings] = [source("points")?.data, source("rings")]
  if (!rings || !(sites.length || rings.data.x.length)) return
  const [x, y] = [[], []]
  const [a, b] = sites
  for (let k = 0; sites.length && k < points.i.length; k++) {
    const [i, j] = [points.i[k], points.j[k]]
    // A hovered pair lights itself and its two sites; a hovered site lights all its pairs.
    if (a !== b && i !== j ? i === a && j === b : sites.includes(i) || sites.includes(j)) {
      x.push(points.x[k])
      y.push(points.y[k])
    }
  }
  rings.data = {x, y}
}

/** Bokeh asks the browser for each style at each use, which would be a third of a frame. */
function rememberStyles(page) {
  let known = new WeakMap()
  for (const change of ["ising-look", "resize"]) page.onWindow(change, () => (known = new WeakMap()))
  const remembered = (read, element) => function (name = "") {
    if (!element(this).isConnected) return read.call(this, name)
    if (!known.has(this)) known.set(this, {})
    return (known.get(this)[name] ??= read.call(this, name))
  }
  const visuals = Bokeh.require("core/visuals/visual").VisualProperties.prototype
  visuals._get_css_value = remembered(visuals._get_css_value, (visual) => visual.obj.el)
  const plots = Bokeh.require("models/plots/plot_canvas").PlotView.prototype
  const {get} = Object.getOwnPropertyDescriptor(plots, "base_font_size")
  Object.defineProperty(plots, "base_font_size", {get: remembered(get, (plot) => plot.el)})
}

behaviours.push((sheet) => {
  if (sheet.root.querySelector(".standalone")) rememberStyles(sheet)
  const own = () => sheet.view.child_views.filter((view) => view.model.renderers)
  const refresh = () => {
    for (const view of own()) {
      restyle(view)
      view.invalidate_layout()
      view.request_repaint()
    }
  }
  sheet.onWindow("ising-look", refresh)
  sheet.model.on("after_render", () => own().forEach(restyle))
  sheet.onWindow("ising-sites", ({detail}) => own().forEach((view) => ring(view.model, detail)))

  sheet.on("click", "[data-full]", (button) => {
    const card = button.closest(".card")
    const entries = sheet.plots(card)[0]?.model.tags[0]?.legend ?? []
    card.querySelector(".legend.own").replaceChildren(...entries.map(({label, swatch}) => {
      const entry = Object.assign(document.createElement("span"), {className: "method", innerHTML: swatch})
      entry.append(label)
      return entry
    }))
    card.onfullscreenchange = () => window.dispatchEvent(new Event("ising-look"))
    if (document.fullscreenElement) document.exitFullscreen()
    else card.requestFullscreen()
  })
})
