"""`factory task`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from bandit_py.actions.everyday.task import AddedCard, CardAttachments, add_card
from bandit_py.actions.steer.follow_ups import dismiss_follow_up
from bandit_py.cli.options import (
    NO_DAEMON,
    Accept,
    After,
    Allow,
    AsJson,
    Attempts,
    Body,
    Checks,
    Repeat,
    given,
    open_current_factory,
    read_body,
)
from bandit_py.cli.output import say, say_json, warn
from bandit_py.cli.subfolder_notice import notice_commands, notice_paths
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import list_some, one_line

PROOF = "Stricter proof"
ORDER = "When and where it lands"
KINDS = "Other kinds of card"


def _option(panel: str, flag: str, text: str, **more: Any) -> Any:
    """Return a Typer option under this heading of the help, from a flag such as "--onto BRANCH"."""
    name, _, metavar = flag.partition(" ")
    return typer.Option(name, metavar=metavar or None, help=text, rich_help_panel=panel, **more)


def task(
    title: Annotated[
        str | None, typer.Argument(metavar="TITLE", help="What to do, in one line.")
    ] = None,
    accept: Accept = None,
    checks: Checks = None,
    body: Body = None,
    after: After = None,
    repeat: Repeat = None,
    attempts: Attempts = None,
    allow: Allow = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--with", metavar="PATH", help="Give it an uncommitted file. Repeatable."),
    ] = None,
    as_json: AsJson = False,
    holdout: Annotated[
        list[str] | None,
        _option(
            PROOF,
            "--holdout CMD",
            "A check that the actor never sees. Repeatable.",
            callback=notice_commands,
        ),
    ] = None,
    holdout_file: Annotated[
        list[str] | None,
        _option(
            PROOF, "--holdout-file PATH[:DEST]", "A hidden test, laid at the gate. Repeatable."
        ),
    ] = None,
    examine: Annotated[
        bool, _option(PROOF, "--examine", "Have hidden tests written from the criteria.")
    ] = False,
    once: Annotated[
        bool, _option(PROOF, "--once", "Its checks do not stay in force after it lands.")
    ] = False,
    reviewers: Annotated[
        bool, _option(PROOF, "--reviewers", "Two blind reviewers, in place of the grader.")
    ] = False,
    report: Annotated[
        list[str] | None,
        _option(
            PROOF,
            "--report GLOB",
            "Test reports that its checks write. Repeatable.",
            callback=notice_paths,
        ),
    ] = None,
    priority: Annotated[
        int | None, _option(ORDER, "--priority N", "Higher goes first; the default is 0.")
    ] = None,
    review: Annotated[bool, _option(ORDER, "--review", "Hold green work for you.")] = False,
    onto: Annotated[
        str | None, _option(ORDER, "--onto BRANCH", "Land here, not on the current branch.")
    ] = None,
    issue: Annotated[
        int | None,
        _option(KINDS, "--issue N", "Take the title and text of this GitHub issue.", min=1),
    ] = None,
    follow_up: Annotated[
        str | None,
        _option(KINDS, "--follow-up ID.N", "Make a card of this proposal by card ID's actor."),
    ] = None,
    dismiss: Annotated[
        bool, _option(KINDS, "--dismiss", "With --follow-up: dismiss it, and add no card.")
    ] = False,
    output: Annotated[
        list[str] | None,
        _option(
            KINDS,
            "--output PATH",
            "The result is this document, not a commit. Repeatable.",
            callback=notice_paths,
        ),
    ] = None,
    serf: Annotated[
        str | None, _option(KINDS, "--serf NAME", "This serf does it, not the actor.")
    ] = None,
    to: Annotated[str | None, _option(KINDS, "--to NAME", "This child factory does it.")] = None,
    lever: Annotated[
        str | None, _option(KINDS, "--lever NAME", "It is a pull of this lever.")
    ] = None,
) -> None:
    """Add a card to the backlog."""
    if title is None and issue is None and follow_up is None:
        raise FactoryError(
            'The card needs a TITLE, as in `factory task "Fix login"`, or --issue N.'
        )
    fields = given(title=title, body=read_body(body), accept=accept, checks=checks, repeat=repeat)
    fields |= given(allow=allow, reports=report, after=after, priority=priority, review=review)
    fields |= given(onto=onto, outputs=output, reviewers=reviewers, examine=examine, once=once)
    fields |= given(attempts=attempts)
    named = {"serf": serf, "lever": lever, "to": to}
    fields |= {key: name.lower() for key, name in named.items() if name is not None}
    extras = CardAttachments(files or (), holdout or (), holdout_file or ())
    proposal = None if follow_up is None else _read_follow_up(follow_up)
    factory = open_current_factory()
    if dismiss:
        if not proposal or any(fields.values()) or issue or any(extras) or as_json:
            raise FactoryError("--dismiss goes with --follow-up ID.N, and with nothing else.")
        dismissed = dismiss_follow_up(factory, *proposal)
        say(f"Dismissed follow-up {dismissed.name}: {one_line(dismissed.title)}")
        return
    if issue:
        from bandit_py.actions.everyday.pull_requests import issue_fields

        fields = issue_fields(factory, issue) | fields
    added = add_card(factory, fields, extras, proposal)
    if as_json:
        say_json(card_view(factory.store.state, added.card))
    else:
        say(f"Added card {added.card.id}: {one_line(added.card.spec.title)}", bold=True)
    for line in _describe_added(added):
        say(f"  {line}", err=as_json)
    for warning in added.warnings:
        warn(f"Warning: {warning}")


def _read_follow_up(name: str) -> tuple[int, int]:
    """Return the card and the number in a follow-up's name, such as `7.1`."""
    if not (match := re.fullmatch(r"#?([0-9]{1,9})\.([0-9]{1,9})", name.strip())):
        raise FactoryError(
            f"--follow-up is '{one_line(name)}'. Give a card's number and the follow-up's, such as "
            "7.1, as `factory card 7` lists them."
        )
    return int(match[1]), int(match[2])


def _describe_added(added: AddedCard) -> list[str]:
    """Return lines that say where a new card will land, and which checks and files it has."""
    spec = added.card.spec
    times = f", {spec.repeat} times in a row" if spec.repeat > 1 else ""
    if spec.outputs:
        lines = [f"Its result is {list_some(spec.outputs)}, with no commit."]
    elif spec.to:
        lines = [f"It will land on {spec.onto} in {spec.to}."]
    elif added.land == "pr":
        lines = [f"It will be offered as a pull request into {spec.onto}."]
    elif added.land == "branch":
        lines = [f"It will stay on its own branch, for you to merge into {spec.onto}."]
    else:
        lines = [f"It will land on {spec.onto}."]
    if spec.attempts == "auto":
        lines.append("It gets a second attempt if the first leaves doubt.")
    elif spec.attempts and spec.attempts > 1:
        lines.append(f"It gets up to {spec.attempts} attempts, one after another.")
    lines += [f"Adopted as a check: {check}{times}" for check in added.adopted]
    lines += [f"Taken into its base: {file.path}" for file in spec.given]
    lines += [f"Hidden, and laid at the gate as: {file.path}" for file in spec.holdout_files]
    if added.guarded:
        lines += [
            f"Guarded, since its checks run them: {list_some(added.guarded, 20)} (see --allow)"
        ]
    if not added.daemon_runs:
        lines.append(NO_DAEMON)
    return lines
