"""Reads a role's questions for a person, and the file that keeps them with their answers."""

import re
from collections.abc import Sequence

from bandit_py.core.cards.spec import NonEmptyText
from bandit_py.core.errors import FactoryError
from bandit_py.core.record import Form
from bandit_py.crew.structured_replies import StructuredReply

MAX_QUESTIONS = 5  # In one round.
AGREED = "ok"
ASSUMED = "assumed, by --yes"
_LABEL = re.compile(
    r"(?im)^ {0,3}(?:#+ *question *+\d*|(?:- )?[*_]{0,2}(why|assumption|answer))"
    r"[*_]{0,2} *:[*_]{0,2}"
)


class Question(Form):
    """A question for a person, with what the role assumes and what the person answered."""

    question: NonEmptyText
    why: str = ""
    assumption: str = ""
    answer: str = ""

    @property
    def settled(self) -> str:
        """Return the answer to act on, which is the assumption if the person only agreed to it."""
        is_agreed = self.answer.lower().strip(".!\"'`* ") in (AGREED, "okay", ASSUMED)
        return self.assumption if is_agreed and self.assumption else self.answer


class _AskedQuestion(StructuredReply):
    """A question as a model writes it. It has no `answer`, since no model may fill one in."""

    question: NonEmptyText
    why: str = ""
    assumption: NonEmptyText


class QuestionRound(StructuredReply):
    """A model's reply with one round of questions."""

    questions: tuple[_AskedQuestion, ...]  # Ranked, so those past the limit matter least.

    def new_since(self, earlier: Sequence[Question]) -> list[Question]:
        """Return the first few of these questions that are not among the `earlier` ones."""
        known = {question.question.lower() for question in earlier}
        asked = ({key: " ".join(text.split()) for key, text in each} for each in self.questions)
        new = [Question(**each) for each in asked if each["question"].lower() not in known]
        return new[:MAX_QUESTIONS]


def render_questions(about: str, questions: Sequence[Question]) -> str:
    """Return the Markdown file in which a person answers these questions."""
    parts = [
        f"# Questions about {about}",
        f'Fill in each answer, on one line or more. "{AGREED}" takes the assumption.'
        if questions
        else "There were none.",
    ]
    for number, question in enumerate(questions, 1):
        parts.append(f"## Question {number}: {question.question}")
        if question.why:
            parts.append(f"Why: {question.why}")
        if question.assumption:
            parts.append(f"Assumption: {question.assumption}")
        # A line of the answer that looks like a label is quoted, so that it stays in the answer.
        parts.append(f"Answer: {_LABEL.sub(lambda label: f'> {label[0]}', question.answer)}")
    return "\n\n".join(parts)


def read_questions(text: str, source: str) -> list[Question]:
    """Parse a file of questions and answers. Raise `FactoryError`, naming `source`, if it is
    broken.
    """
    found: list[dict[str, str]] = []
    parts = _LABEL.split(text)
    for label, value in zip(parts[1::2], parts[2::2], strict=True):
        if label is None:
            found.append({"question": " ".join(value.split())})
        elif not found or (label.lower() in found[-1]):
            raise FactoryError(
                f"{source}: '{label}:' stands under no question of its own. Put back the line "
                "`## Question N: …` above it, or join it to the one before."
            )
        else:
            found[-1][label.lower()] = value.strip()
    return [Question.read(each, source) for each in found]
