"""The commands that add a card and decide about it."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions import deciding
from bandit_py.actions.adding import Added, Extras, add_card
from bandit_py.cli.common import AsJson, CardId, CardIds, given, here
from bandit_py.cli.output import say, say_json, warn
from bandit_py.core.errors import FactoryError
from bandit_py.core.events import SkillAnswered
from bandit_py.core.text import one_line, some
from bandit_py.core.views import card_view

Accept = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="A criterion, in prose, for actor and grader. Repeatable."),
]
Checks = Annotated[
    list[str] | None,
    typer.Option("--check", metavar="CMD", help="A command that must exit 0. Repeatable."),
]
Repeat = Annotated[
    int | None, typer.Option(metavar="N", help="The card's checks must be green N times in a row.")
]
Allow = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB", help="Guarded files that this card may change. Repeatable."),
]


def task(
    title: Annotated[
        str | None, typer.Argument(metavar="[TITLE]", help="What to do, in one line.")
    ] = None,
    issue: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Take the title and text of this GitHub issue."),
    ] = None,
    accept: Accept = None,
    checks: Checks = None,
    repeat: Repeat = None,
    holdout: Annotated[
        list[str] | None,
        typer.Option(metavar="CMD", help="A check that the actor never sees. Repeatable."),
    ] = None,
    holdout_file: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH[:DEST]", help="A hidden test, laid over the work at the gate."),
    ] = None,
    allow: Allow = None,
    report: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Test reports that the card's checks write."),
    ] = None,
    after: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Start once that card has landed.")
    ] = None,
    priority: Annotated[
        int | None, typer.Option(metavar="N", help="Higher goes first; the default is 0.")
    ] = None,
    review: Annotated[bool, typer.Option("--review", help="Hold green work for you.")] = False,
    reviewers: Annotated[
        bool, typer.Option("--reviewers", help="Two blind reviewers, in place of the grader.")
    ] = False,
    examine: Annotated[
        bool, typer.Option("--examine", help="Have hidden tests written from the criteria.")
    ] = False,
    serf: Annotated[
        str | None, typer.Option(metavar="NAME", help="This serf does it, not the actor.")
    ] = None,
    output: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="The result is this document, not a commit. Repeatable."),
    ] = None,
    lever: Annotated[
        str | None, typer.Option(metavar="NAME", help="It is a pull of this lever.")
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help="This child factory does it.")
    ] = None,
    body: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A longer description; - reads stdin.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--with", metavar="PATH", help="Take an uncommitted file into the base."),
    ] = None,
    onto: Annotated[
        str | None, typer.Option(metavar="BRANCH", help="Land here, not on the current branch.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a card to the backlog."""
    if title is None and issue is None:
        raise FactoryError(
            'The card needs a TITLE, as in `factory task "Fix login"`, or --issue N.'
        )
    if body == "-":
        body = typer.get_binary_stream("stdin").read().decode("utf-8-sig", errors="replace")
    fields = given(title=title, body=body, accept=accept, checks=checks, repeat=repeat, onto=onto)
    fields |= given(allow=allow, reports=report, after=after, priority=priority, review=review)
    fields |= given(outputs=output)
    fields |= given(reviewers=reviewers, examine=examine, serf=serf, lever=lever and lever.lower())
    fields |= given(to=to and to.lower())
    factory = here()
    if issue:
        from bandit_py.actions.github import issue_fields

        fields = issue_fields(factory, issue) | fields
    added = add_card(factory, fields, Extras(files or (), holdout or (), holdout_file or ()))
    if as_json:
        say_json(card_view(factory.store.state, added.card))
    else:
        say(f"Added card {added.card.id}: {one_line(added.card.spec.title)}", bold=True)
    for line in _describe(added):
        say(f"  {line}", err=as_json)
    for warning in added.warnings:
        warn(f"Warning: {warning}")


def _describe(added: Added) -> list[str]:
    spec = added.card.spec
    times = f", {spec.repeat} times in a row" if spec.repeat > 1 else ""
    lines = [f"It will land on {spec.onto}" + (f" in {spec.to}." if spec.to else ".")]
    lines = [f"Its result is {some(spec.outputs)}, with no commit."] if spec.outputs else lines
    lines += [f"Adopted as a check: {check}{times}" for check in added.adopted]
    lines += [f"Taken into its base: {file.path}" for file in spec.given]
    lines += [f"Hidden, and laid at the gate as: {file.path}" for file in spec.holdout_files]
    if added.guarded:
        lines += [f"Guarded, since its checks run them: {some(added.guarded, 20)} (see --allow)"]
    return lines if added.daemon_runs else [*lines, "No daemon runs. Start one: factory start"]


def approve(numbers: CardIds) -> None:
    """Accept the plan or the work of a card in review. This never waives a red check."""
    factory = here()
    for number in numbers:
        card = deciding.approve(factory, number)
        if isinstance(grant := card.events[-1], SkillAnswered):
            say(f"The {grant.role} of card {number} gets the skill {grant.name}.")
            continue
        if not card.approved:
            say(f"Approved the plan of card {number}. The work starts next.")
            continue
        say(
            f"Approved card {number}. The daemon lands it on {card.spec.onto} if it is green there."
        )


def retry(
    number: CardId,
    words: Annotated[str | None, typer.Argument(metavar="[NOTE]", help="For the actor.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="The same as NOTE.")] = None,
    accept: Accept = None,
    checks: Checks = None,
    repeat: Repeat = None,
    allow: Allow = None,
) -> None:
    """Send a card back to the backlog, with fresh rounds. Flags replace what the card had."""
    changes = given(accept=accept, checks=checks, repeat=repeat, allow=allow)
    deciding.retry(here(), number, "\n".join(filter(None, (words, note))), changes)
    say(f"Card {number} is back in the backlog.")


def strike(
    number: CardId,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Which; by default all.")
    ] = None,
) -> None:
    """Drop tests that the examiner got wrong, and gate the card again without them."""
    say(f"Struck {some(deciding.strike(here(), number, paths or ()))}. The gate runs again.")


def cancel(numbers: CardIds) -> None:
    """Take a card off the board. Its branch is kept."""
    factory = here()
    for number in numbers:
        card = deciding.cancel(factory, number)
        kept = f" Its work stays on the branch {card.branch}." if card.work or card.step else ""
        say(f"Cancelled card {number}.{kept}")
