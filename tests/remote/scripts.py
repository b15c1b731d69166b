"""What the tests of remote workers share."""

from tests.kit.project import wait_until

WORK = 'echo done >"card-$FACTORY_CARD.txt"'


def until_told(word):
    """The script goes on when the test makes that file on the worker's machine."""
    return f'until [ -e "$CONTROL/{word}" ] || [ ! -e "$CONTROL" ]; do sleep 0.05; done'


HELD = f'touch "$CONTROL/held"; {until_told("go")}'


def add_card(project, number=1, *flags):
    project.task(f"Card {number}", "--check", f"test -f card-{number}.txt", *flags)


def says(process, words):
    wait_until(lambda: words in " ".join(process.output.read_text().split()), repr(words))


def is_held(machine):
    return (machine.control / "held").exists()
