"""`factory doctor`: checks that a run can work here."""

from bandit_py.actions.maintain.doctor.checklist import examine as examine  # MOVED
