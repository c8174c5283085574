import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import Visitor, launch, serving


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="package")
def server():
    with serving() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Open the page. The test fails on any console error, outside request or server error."""
    visitors, logged = [], len(server.errors())

    def visit(query="", **options):
        visitors.append(Visitor(browser, server.url, **options))
        return visitors[-1].open(query)

    yield visit
    problems = [problem for visitor in visitors for problem in visitor.problems]
    for visitor in visitors:
        visitor.context.close()
    assert problems == []
    assert server.errors()[logged:] == ""
