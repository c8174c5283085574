// The Theory tab: typesetting with the MathJax that Bokeh ships, and moving between sections.

const typeset = new Map()
let typesetter

/** Load MathJax on first use: from the server, or in a notebook through the kernel. */
function loadTypesetter(sheet, address) {
  const load = (src) => new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), {src, onload, onerror}))
  })
  if ([...sheets].some((other) => other.root.querySelector(".standalone"))) return load(address)
  return new Promise((resolve, reject) => {
    sheet.onTold(({typesetter}) => resolve(load(URL.createObjectURL(new Blob([typesetter])))))
    sheet.ending.signal.addEventListener("abort", reject)
    sheet.send("typesetter", "")
  })
}

function typesetOne(element) {
  const [tex, display] = [element.textContent, element.localName === "div"]
  if (!typeset.has(tex)) {
    const {tex2svg} = Bokeh.require("models/text/mathjax/index")
    typeset.set(tex, tex2svg(tex, {display}).querySelector("svg"))
  }
  element.replaceChildren(typeset.get(tex).cloneNode(true))
  Object.assign(element, {role: "img", ariaLabel: tex})
}

behaviours.push(async (sheet) => {
  const tab = sheet.root.querySelector(".theory")
  if (!tab) return
  const sections = sheet.all("article > section")
  let wanted, wandered

  function scroll() {
    const section = sections.find(({id}) => id === wanted)
    section?.scrollIntoView({container: "nearest"})
    section?.focus({preventScroll: true})
  }
  function go(anchor) {
    [wanted, wandered] = [anchor, false]
    scroll()
  }
  sheet.watch(({section}) => section === wanted || sheet.isAhead("section") || go(section))
  sheet.on("click", ".toc button", (button) => go(button.value))
  sheet.on("click", 'a[href^="#"]', (link, event) => {
    event.preventDefault()
    sheet.root.querySelector(`.toc [value="${link.hash.slice(1)}"]`).click()
  })
  for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    sheet.onWindow(type, () => (wandered = true))
  }

  // The contents mark the first section in view.
  const inView = new Set()
  const observer = new IntersectionObserver((entries) => {
    for (const {target, isIntersecting} of entries) inView[isIntersecting ? "add" : "delete"](target)
    const first = sections.find((section) => inView.has(section))
    for (const button of sheet.all(".toc button")) button.classList.toggle("here", button.value === first?.id)
  }, {rootMargin: "-12% 0px 0px"})
  for (const section of sections) observer.observe(section)
  sheet.ending.signal.addEventListener("abort", () => observer.disconnect())

  const status = tab.querySelector(".working")
  try {
    await (typesetter ??= loadTypesetter(sheet, tab.dataset.typesetter))
  } catch {
    typesetter = null
    Object.assign(status, {className: "failed", textContent: "The equations could not be typeset."})
    return
  }
  // From the wanted section on, so that what is being read comes first.
  const start = Math.max(sections.findIndex(({id}) => id === wanted), 0)
  for (const section of [...sections.slice(start), ...sections.slice(0, start)]) {
    section.querySelectorAll(".tex").forEach(typesetOne)
    if (!wandered) scroll()
    await new Promise((resolve) => setTimeout(resolve))
  }
  if (!wandered) scroll()
  status.remove()
})
