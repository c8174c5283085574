// Bokeh takes a sheet that arrived after the page for the browser's own creation, and would send
// all of it back with the sheet's first message.

behaviours.push(({view: {model}}) => {
  for (const received of model.references()) model.document._new_models.delete(received)
})
