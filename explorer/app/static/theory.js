// The Theory tab: typesetting with the MathJax that Bokeh ships, and moving between sections.

const typeset = new Map()
let tex2svg

/** Load MathJax on first use: from the server, or in a notebook through the kernel. */
async function loadTypesetter(sheet, src) {
  const run = (script) => document.head.append(Object.assign(document.createElement("script"), script))
  if ([...sheets].some((other) => other.root.querySelector(".standalone"))) {
    await new Promise((onload, onerror) => run({src, onload, onerror}))
  } else {
    const {typesetter: text} = await new Promise((resolve) => {
      sheet.onTold(resolve)
      sheet.send("typesetter", "")
    })
    // Jupyter has a MathJax of its own, which this one must neither see nor change.
    const jupyters = window.MathJax
    window.MathJax = undefined
    run({text})
    window.MathJax = jupyters
  }
  // A notebook may have loaded Bokeh twice, and a plug-in joins the later copy.
  return Bokeh[Bokeh.version].require("models/text/mathjax/index").tex2svg
}

function typesetOne(element) {
  const [tex, display] = [element.textContent, element.localName === "div"]
  if (!typeset.has(tex)) typeset.set(tex, tex2svg(tex, {display}).querySelector("svg"))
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
    tex2svg ??= await loadTypesetter(sheet, tab.dataset.typesetter)
  } catch (error) {
    console.error(error)
    Object.assign(status, {className: "failed", textContent: "The equations could not be typeset."})
    return
  }
  // From the wanted section on, so that what is being read comes first.
  const start = Math.max(sections.findIndex(({id}) => id === wanted), 0)
  for (const section of [...sections.slice(start), ...sections.slice(0, start)]) {
    for (const element of section.querySelectorAll(".tex")) typesetOne(element)
    if (!wandered) scroll()
    await new Promise((resolve) => setTimeout(resolve))
  }
  if (!wandered) scroll()
  status.remove()
})
