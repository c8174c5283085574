// What the outermost sheet does for the whole page: theme, address, help, keys and the connection.

const prefersDark = matchMedia("(prefers-color-scheme: dark)")

function followTheme(page) {
  const apply = () => {
    const {theme = "auto", present} = page.values
    const dark = theme === "dark" || (theme === "auto" && prefersDark.matches)
    const look = {theme: dark ? "dark" : "light", present: present ?? "0"}
    if (Object.entries(look).every(([name, value]) => page.root.dataset[name] === value)) return
    Object.assign(page.root.dataset, look)
    window.dispatchEvent(new Event("ising-look"))
  }
  page.watch(apply)
  prefersDark.addEventListener("change", apply, {signal: page.ending.signal})
  page.on("click", "[data-theme-toggle]", () => {
    page.send("theme", page.root.dataset.theme === "dark" ? "light" : "dark")
  })
}

function showHelp(page) {
  const bubble = Object.assign(document.createElement("div"), {className: "bubble", popover: "manual"})
  bubble.role = "tooltip"
  page.root.append(bubble)
  let timer, owner
  const hide = () => {
    clearTimeout(timer)
    bubble.hidePopover()
  }
  const point = (target) => {
    if (target === owner) return
    hide()
    if (!(owner = target)) return
    timer = setTimeout(() => {
      if (!target.isConnected) return
      bubble.textContent = target.dataset.help
      bubble.showPopover()
      const [at, own] = [target.getBoundingClientRect(), bubble.getBoundingClientRect()]
      const above = at.bottom + own.height + 12 > innerHeight
      bubble.style.left = `${Math.max(6, Math.min(at.left, innerWidth - own.width - 6))}px`
      bubble.style.top = `${above ? at.top - own.height - 6 : at.bottom + 6}px`
    }, target.matches(".help") ? 50 : 600)
  }
  const helped = (event) => event.composedPath().find((element) => element.dataset?.help)
  page.onWindow("pointermove", (event) => event.buttons || point(helped(event)))
  page.onWindow("keyup", (event) => (event.key === "Tab" ? point(helped(event)) : hide()))
  page.onWindow("pointerdown", hide)
  page.onWindow("click", (event) => {
    if (!helped(event)?.matches(".help")) return
    owner = null
    point(helped(event))
  })
}

function showScript(page) {
  const dialog = page.root.querySelector("dialog.script")
  const code = dialog.querySelector("textarea")
  page.onTold(({script}) => {
    if (!script) return
    code.value = script
    dialog.showModal()
    code.select()
    // The clipboard API exists only on localhost and https, and a class is served on neither.
    const copied = document.execCommand("copy")
    dialog.querySelector("h2").textContent = copied ? "Copied to the clipboard" : "Copy this script"
    code.scrollTop = 0
  })
}

function ownWindow(page) {
  page.watch(({address}) => {
    if (address && `?${address}` !== location.search) history.replaceState(null, "", `?${address}`)
  })
  page.model.document.on_event("connection_lost", () => {
    page.root.querySelector(".lost").hidden = false
    page.root.classList.add("offline")
  })
  // A button with data-key answers that key, unless a control has a use for it.
  page.onWindow("keydown", (event) => {
    const taken = event.composedPath()[0].matches?.("input:not([type=checkbox]), select, textarea")
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || taken) return
    const buttons = [...sheets].flatMap((sheet) => sheet.all("[data-key]"))
    buttons.find((x) => x.dataset.key.split(" ").includes(event.key) && x.checkVisibility())?.click()
  })
}

behaviours.push((sheet) => {
  if (!sheet.root.matches(".root")) return
  followTheme(sheet)
  showHelp(sheet)
  if (!sheet.root.querySelector(".page")) return
  window.isingExplorer.tabs = true
  showScript(sheet)
  if (sheet.root.querySelector(".standalone")) ownWindow(sheet)
})
