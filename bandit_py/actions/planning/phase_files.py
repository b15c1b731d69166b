"""Finds the phase document that a path stands for."""

from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.core.errors import FactoryError

PHASE_FILES = ("phases.md", "project-phases.md")
SPEC_FOLDER = ".spec"


def find_document(factory: Factory, named: Path | None) -> Path:
    """Return the phase document to import: `named`, or by default that of `factory spec`.

    A plan.md, or a folder, stands for the phases file in that folder.
    """
    path = named or factory.project.root / SPEC_FOLDER / "init"
    is_plan = path.name.lower() == "plan.md" and path.is_file()
    if named and not (is_plan or path.is_dir()):
        return path
    folder = path.parent if is_plan else path
    files = {file.name.lower(): file for file in sorted(folder.glob("*")) if file.is_file()}
    for name in (*PHASE_FILES, "plan.md"):
        if name in files:
            return files[name]
    advice = "Name the file that has the phases"
    if not named:
        advice += ", or run `factory spec`"
    raise FactoryError(f"There is no {folder / 'PHASES.md'}. {advice}.")
