import signal
import socket
import time

import psutil
import pytest

from tests.browser.driver import COMMAND, Visitor, serving

HEAVY = "n=30&sigma=0.1&methods=mle"


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def busy_workers(server):
    def spent():
        times = {}
        for child in psutil.Process(server.process.pid).children(recursive=True):
            try:
                times[child] = (
                    sum(child.cpu_times()[:2]) if child.ppid() != server.process.pid else 0
                )
            except psutil.NoSuchProcess:
                continue
        return times

    before = spent()
    time.sleep(1)
    return [child for child, now in spent().items() if now > before.get(child, 0) + 0.03]


def alive(processes):
    return [x for x in processes if x.is_running() and x.status() != psutil.STATUS_ZOMBIE]


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {x.laddr.ip for x in sockets if x.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_taken_port_gives_one_clear_line(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        finished = run("serve", "--no-browser", "--port", port)
    assert finished.returncode == 2
    assert finished.stderr == f"Error: port {port} is taken: choose another with --port\n"


def test_an_explicit_address_serves_the_link_that_it_prints(browser):
    with serving(COMMAND, "serve", "--no-browser", "--address", "localhost") as server:
        link = server.process.stdout.readline().decode().partition("hand out: ")[2].strip()
        visitor = Visitor(browser, link).open("n=3")
        assert "Solved" in visitor.text("table") and visitor.problems == []
        visitor.context.close()


def test_visitors_see_nothing_of_each_other(visit):
    first, second = visit("n=4"), visit("n=4")
    before = second.plotted("h")["x"]
    first.type("sigma", 0.3).page.get_by_label("Switch between light and dark").click()
    assert first.settle().page.locator(".root").get_attribute("data-theme") == "dark"
    assert second.settle().page.locator(".root").get_attribute("data-theme") == "light"
    assert second.value("sigma") == 0.2 and (second.plotted("h")["x"] == before).all()


def test_heavy_work_stalls_nobody_survives_a_dead_worker_and_stops_with_its_tab(
    browser, server, visit
):
    heavy = Visitor(browser, server.url)
    heavy.page.goto(f"{server.url}?{HEAVY}")
    until(lambda: busy_workers(server))
    assert len(visit("n=4").type("n", 5).plotted("error_h", "lines")["x"]) == 6
    for worker in until(lambda: busy_workers(server)):
        worker.kill()
    heavy.page.get_by_text("A worker process died").wait_for()
    assert "Solved" in heavy.type("n", 4).text("table")
    heavy.page.goto(f"{server.url}?{HEAVY}")
    until(lambda: busy_workers(server))
    heavy.context.close()
    until(lambda: not busy_workers(server))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_end_of_the_server_is_shown_and_leaves_no_process(browser, ending):
    with serving() as server:
        visitor = Visitor(browser, server.url, sweeps=False).open("n=30&methods=nmf")
        children = psutil.Process(server.process.pid).children(recursive=True)
        assert children
        server.process.send_signal(ending)
        visitor.page.get_by_text("The connection to the server was lost").wait_for()
        until(lambda: not alive(children))
        assert ending != signal.SIGINT or (server.process.wait(30), server.errors()) == (0, "")
        assert "n=30" in visitor.page.url
        visitor.context.close()
