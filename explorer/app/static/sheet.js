// The browser's half of sheet.py. The other scripts here add to `behaviours`: functions that are
// given each sheet as it appears.

const behaviours = []
const sheets = new Set()
const styles = new CSSStyleSheet()
const PATIENCE = 350 // milliseconds

const awaitingFits = () => [...sheets].some((sheet) => sheet.values.fits === "stale")

class Sheet {
  constructor(model, view, root) {
    Object.assign(this, {model, view, root, values: {}, parts: {}, outbox: [], watchers: []})
    this.sent = model.seen
    this.touched = new Set() // the names of messages whose answer is not yet shown
    this.ending = new AbortController()
  }

  all(selector) {
    return [...this.root.querySelectorAll(selector)]
  }

  /** Listen to events from this sheet's own elements that match `selector`. */
  on(type, selector, handler) {
    this.root.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector)
      if (element) handler(element, event)
    })
  }

  /** Listen to the window while this sheet is on the page. */
  onWindow(type, handler) {
    window.addEventListener(type, handler, {signal: this.ending.signal})
  }

  /** Listen to `Sheet.tell`. */
  onTold(handler) {
    this.root.addEventListener("told", (event) => handler(event.detail))
  }

  /** Call `watcher(values)` after each update from the server. */
  watch(watcher) {
    this.watchers.push(watcher)
  }

  /** One message is out at a time. If `latest`, it replaces a waiting one of the same name. */
  send(name, value, latest = false) {
    if (latest && this.outbox.at(-1)?.name === name) this.outbox.pop()
    this.outbox.push({name, value, latest})
    this.touched.add(name)
    this.flush()
  }

  flush() {
    const seen = this.model.seen
    if (seen < this.sent) return
    this.out = null
    if (!this.outbox.length) return
    // A drag lets a fit finish, if that is soon: each new value would drop it and nothing would move.
    if (this.outbox[0].latest && awaitingFits() && performance.now() < this.sentAt + PATIENCE) {
      return void setTimeout(() => this.flush(), 8)
    }
    const {name, value} = (this.out = this.outbox.shift())
    this.sentAt = performance.now()
    this.model.send_msg({name, value, number: (this.sent = seen + 1)})
  }

  /** Whether the visitor has a value for `name` that the server's state does not yet reflect. */
  isAhead(name) {
    return this.out?.name === name || this.outbox.some((message) => message.name === name)
  }

  update() {
    const {values, parts} = this.model
    this.values = values
    this.flush()
    for (const [name, html] of Object.entries(parts)) {
      if (this.parts[name] === html) continue
      this.parts[name] = html
      for (const part of this.all(`[data-part="${name}"]`)) {
        const fresh = part.cloneNode()
        fresh.innerHTML = html
        if (part.localName === "tbody") morph(part, fresh)
        else part.replaceChildren(...fresh.childNodes)
        delete part.shown // a select with new options must be given its value again
      }
    }
    for (const element of this.all("[data-when]")) {
      const hidden = !this.holds(element.dataset.when)
      if (element.hidden !== hidden) element.hidden = hidden
    }
    for (const element of this.all("[data-dim]")) {
      element.classList.toggle("dim", this.holds(element.dataset.dim))
    }
    for (const watcher of this.watchers) watcher(values)
  }

  holds(condition) {
    const [name, listed] = condition.split("=")
    return listed.split(",").includes(String(this.values[name]))
  }

  /** The views of the Bokeh plots within an element of this sheet, or within all of it. */
  plots(within = this.root) {
    const below = (view) => (view.model.renderers ? [view] : (view.child_views ?? []).flatMap(below))
    return this.view.child_views.filter((view) => within.contains(view.el)).flatMap(below)
  }
}

/** Make an element's content equal another's, touching only what differs: less to lay out. */
function morph(element, fresh) {
  const [before, after] = [[...element.childNodes], [...fresh.childNodes]]
  if (before.length !== after.length) return element.replaceChildren(...after)
  before.forEach((node, k) => {
    if (node.isEqualNode(after[k])) return
    if (node.localName && node.cloneNode().isEqualNode(after[k].cloneNode())) morph(node, after[k])
    else node.replaceWith(after[k])
  })
}

function saveFile(filename, content) {
  const url = URL.createObjectURL(content instanceof Blob ? content : new Blob([content]))
  Object.assign(document.createElement("a"), {href: url, download: filename}).click()
  setTimeout(() => URL.revokeObjectURL(url), 60000)
}

export function render({model, view, el}) {
  if (model.css) styles.replaceSync(model.css)
  el.getRootNode().adoptedStyleSheets = [styles]
  view.sheet?.ending.abort()
  const root = Object.assign(document.createElement("div"), {innerHTML: model.html})
  root.className = model.css ? "sheet root" : "sheet"
  model.get_child("slots").forEach((child, k) => root.querySelector(`[data-slot="${k}"]`).append(child))
  el.className = "" // Panel names it after the Python class, which our styles would match
  el.replaceChildren(root)

  const sheet = (view.sheet = new Sheet(model, view, root))
  const receive = (detail) => root.dispatchEvent(new CustomEvent("told", {detail}))
  sheet.onTold(({filename, content}) => filename && saveFile(filename, content))
  sheets.add(sheet)
  sheet.ending.signal.onabort = () => {
    sheets.delete(sheet)
    model.off("msg:custom", receive)
  }
  model.on("msg:custom", receive)
  let due = null // one update for all that a frame changes
  model.on(["values", "parts", "seen"], () => {
    due ??= Promise.resolve().then(() => {
      due = null
      sheet.update()
    })
  })
  model.on("remove", () => sheet.ending.abort())
  for (const behaviour of behaviours) behaviour(sheet)
  sheet.update()
}

window.isingExplorer = {render}
