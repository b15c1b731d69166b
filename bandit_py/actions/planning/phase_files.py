"""Which phase document a name leads to."""

from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.core.errors import FactoryError

PHASE_FILES = ("phases.md", "project-phases.md")
SPEC_FOLDER = ".spec"


def find_document(factory: Factory, named: Path | None) -> Path:
    """A plan, or its folder, stands for the phases beside it."""
    path = named or factory.project.root / SPEC_FOLDER / "init"
    is_plan = path.name.lower() == "plan.md" and path.is_file()
    if named and not (is_plan or path.is_dir()):
        return path
    folder = path.parent if is_plan else path
    files = {file.name.lower(): file for file in sorted(folder.glob("*")) if file.is_file()}
    if found := next((files[name] for name in (*PHASE_FILES, "plan.md") if name in files), None):
        return found
    advice = "Name the file that has the phases" + ("" if named else ", or run `factory spec`")
    raise FactoryError(f"There is no {folder / 'PHASES.md'}. {advice}.")
