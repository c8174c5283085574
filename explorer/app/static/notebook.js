// The page in a notebook. The kernel holds its frames until it hears that the page is shown.

behaviours.push((sheet) => {
  if (!sheet.root.querySelector(".page:not(.standalone)")) return
  // Or JupyterLab would take what is typed in a control for commands, such as deleting the cell.
  sheet.view.el.dataset.lmSuppressShortcuts = "true"
  // It would also cancel the Enter that ends a typed value.
  sheet.root.addEventListener("beforeinput", (event) => event.stopPropagation())
  sheet.send("shown", "")
})
