"""What the page says of sources."""

from tests.kit.project import wait_until


def test_the_board_says_when_a_source_looks_and_keeps_its_title_as_text(project, client):
    project.configure(sources=[{"kind": "schedule", "cron": "0 0 29 2 *", "title": "<b>Hunt"}])
    project.ok("board")  # Records the config.

    assert "&lt;b&gt;Hunt&#39; next looks on" in wait_for_source(client)


def wait_for_source(client):
    return wait_until(lambda: "source-1" in (text := client.get("board").text) and text)
