from bandit_py.core import events as e
from tests.tui.scene import drive, settle, text_of, until


def test_the_family_is_offered_once_there_is_one(scene, snapshot):
    project = scene.project

    async def steps(pilot):
        await until(pilot, "The board is empty")
        assert "f" not in pilot.app.screen.active_bindings
        for name, mission in (("lib", "Keep the [b]API[/b] small"), ("web", "")):
            path = project.folder / name
            project.ok("spawn", name, "--path", path, "--budget", 2, "--mission", mission)
        project.ok("spawn", "docs", "--path", "../docs", "--budget", 1, cwd=project.folder / "lib")
        project.task("Add parse_v2", "--to", "lib")
        scene.seq = len(project.events())
        scene.add(e.ChildReported(name="lib", claims=("the lever tests moves coverage",)))
        await until(pilot, "Add parse_v2")
        await pilot.press("f")
        await until(pilot, "docs")
        await until(pilot, "Established")
        await settle(pilot)
        assert text_of(pilot.app) == snapshot
        (project.folder / "web").rename(project.folder / "moved")  # At once, as it is being read.
        await until(pilot, "It is no longer in")
        assert "out of reach" in text_of(pilot.app)

    drive(scene.dashboard(), steps)
