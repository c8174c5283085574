// Lessons: the names on a plot follow the size of its type, and keys go on turning the page.

behaviours.push((sheet) => {
  if (!sheet.root.querySelector(".lesson")) return
  const resizeLabels = () => {
    for (const view of sheet.plots()) {
      const labels = view.model.renderers.find((x) => x.data_source?.name === "labels")
      const value = getComputedStyle(view.el).getPropertyValue("--plot-type")
      if (value) labels?.glyph.setv({text_font_size: {value}}, {sync: false})
    }
  }
  sheet.onWindow("ising-look", resizeLabels)
  sheet.model.on("after_render", resizeLabels)

  // A control that was moved with the mouse would otherwise keep the arrow keys.
  sheet.on("click", "[type=range], [type=radio]", (control, event) => event.detail && control.blur())
})
