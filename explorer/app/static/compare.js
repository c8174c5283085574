// A click on the comparison's curves or map sends its place.

behaviours.push((sheet) => {
  sheet.onWindow("ising-tap", ({detail: tap}) => {
    const plots = sheet.all(".compare [data-load]").flatMap((area) => sheet.plots(area))
    const plot = plots.find((view) => view.model === tap.origin)
    if (plot?.frame.bbox.contains(tap.sx, tap.sy)) sheet.send("tap", [tap.x, tap.y])
  })
})
