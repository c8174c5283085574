// The drawing of the graph: picking, linked hover, and spins that flip by the heat-bath rule.

const FLIP_MILLISECONDS = 110
const FLIPPED_SHARE = 0.3

const sitesOf = (element) => element.dataset.pick.split(",").map((site) => Number(site) + 1)
const announce = (detail) => window.dispatchEvent(new CustomEvent("ising-sites", {detail}))

function flip(spins, {i, j, J, h}, scale) {
  for (let count = 0; count < FLIPPED_SHARE * spins.length; count++) {
    const site = Math.floor(Math.random() * spins.length)
    let field = h[site]
    for (let k = 0; k < J.length; k++) {
      if (i[k] === site) field += J[k] * spins[j[k]]
      else if (j[k] === site) field += J[k] * spins[i[k]]
    }
    spins[site] = 2 * Math.random() - 1 < Math.tanh(scale * field) ? 1 : -1
  }
}

behaviours.push((sheet) => {
  const drawing = sheet.root.querySelector(".drawing")
  if (!drawing) return
  let keyboard = false
  sheet.on("click", "[data-pick]", (element) => sheet.send("pick", element.dataset.pick))
  sheet.on("keydown", ".site", (site, event) => {
    const sites = sheet.all(".site")
    const step = {ArrowRight: 1, ArrowLeft: -1}[event.key]
    if (step) sites.at((sites.indexOf(site) + step) % sites.length).focus()
    else if (event.key === "Enter" || event.key === " ") sheet.send("pick", (keyboard = site.dataset.pick))
    else return
    event.preventDefault()
  })
  sheet.watch(() => {
    if (!keyboard || sheet.isAhead("pick")) return
    drawing.querySelector(`[data-pick="${keyboard}"]`)?.focus()
    keyboard = false
  })

  sheet.on("pointerover", "[data-pick]", (element) => announce(sitesOf(element)))
  sheet.on("pointerout", "[data-pick]", () => announce([]))
  sheet.onWindow("ising-sites", ({detail}) => {
    drawing.classList.toggle("hovered", detail.length > 0)
    for (const element of sheet.all("[data-pick]")) {
      const ends = sitesOf(element).filter((site) => detail.includes(site))
      element.classList.toggle("lit", ends.length >= (detail[0] === detail[1] ? 1 : 2))
    }
  })

  let [spins, model, source] = [[], null, undefined]
  const timer = setInterval(() => {
    if (source !== sheet.parts.model) {
      source = sheet.parts.model
      model = JSON.parse(sheet.root.querySelector("[data-part=model]").textContent)
    }
    drawing.classList.toggle("live", Boolean(model))
    if (!model || !drawing.checkVisibility()) return
    if (spins.length !== model.h.length) spins = model.h.map(() => (Math.random() < 0.5 ? 1 : -1))
    flip(spins, model, sheet.values.scale)
    sheet.all(".site").forEach((site, k) => site.classList.toggle("up", spins[k] > 0))
  }, FLIP_MILLISECONDS)
  sheet.ending.signal.addEventListener("abort", () => clearInterval(timer))
})
