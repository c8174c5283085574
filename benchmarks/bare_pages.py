"""The page's two baselines: `python -m benchmarks.bare_pages bokeh|panel --port N`."""

import sys
from contextlib import suppress

SIGMAS = [round(0.16 + 0.002 * step, 3) for step in range(21)]


def serve_bokeh(port):
    """The opening view's six plots under a Bokeh slider, which swaps in ready-made points."""
    import numpy as np
    from bokeh.layouts import column, row
    from bokeh.models import Slider
    from bokeh.server.server import Server

    import explorer as ex
    from explorer.analysis import summary
    from explorer.analysis.jobs import run_instances
    from explorer.plots.curves import CurveChart
    from explorer.plots.scatters import SiteChart, TruthChart

    def points(chart):
        return chart.figure.select_one({"name": "points"})

    def scatters(sigma):
        experiment, charts = ex.Experiment(sigma=sigma), [*map(TruthChart, "Jh"), SiteChart()]
        model = experiment.model()
        for chart in charts:
            chart.show(model, experiment.evaluate(model, experiment.data(model)))
        return charts

    ready = {x: [{k: points(c).data[k] for k in "xy"} for c in scatters(x)] for x in SIGMAS}
    grid = np.geomspace(0.1, 2, 25) / 15**0.5
    rows = [run_instances(ex.Experiment(sigma=x), range(20)) for x in grid]

    def page(document):
        top, bottom = scatters(0.2), []
        for quantity in ("error_J", "error_h", "rms_Lambda"):
            bottom.append(CurveChart(quantity, "σ", quantity))
            bottom[-1].show(grid, summary.curves(rows, quantity))
        for chart in top + bottom:
            chart.figure.update(sizing_mode="fixed", width=346, height=222)
        sources = [points(chart) for chart in top]

        def swap(_, old, sigma):
            for source, columns in zip(sources, ready[sigma], strict=True):
                source.data.update(columns)

        slider = Slider(start=0, end=1, step=0.001, value=0.2, name="slider")
        slider.on_change("value", swap)
        document.add_root(column(slider, *(row([c.figure for c in x]) for x in (top, bottom))))

    server = Server(
        page, port=port, address="127.0.0.1", allow_websocket_origin=[f"127.0.0.1:{port}"]
    )
    server.start()
    print("serving", flush=True)
    server.io_loop.start()


def serve_panel(port):
    """Nothing at all, in the template that the explorer uses: Panel's basic one."""
    import panel as pn

    pn.serve(lambda: pn.Column(), port=port, address="127.0.0.1", show=False, location=False,
             websocket_origin=f"127.0.0.1:{port}")  # fmt: skip


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with suppress(KeyboardInterrupt):
        {"bokeh": serve_bokeh, "panel": serve_panel}[sys.argv[1]](int(sys.argv[-1]))
