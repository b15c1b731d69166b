"""`factory demo`: a small project with cards, and a scripted agent to do them."""

from bandit_py.actions.maintain.demo.demo_project import DemoCard as DemoCard  # MOVED
from bandit_py.actions.maintain.demo.demo_project import make_demo as make_demo  # MOVED
