import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.pull_requests import github_records, rules

URL = "https://github.com/acme/shop/pull/1"


def pull(**fields):
    return github_records.PullRequest.model_validate(
        {"url": URL, "state": "OPEN", "headRefOid": "aa", **fields}
    )


def add(card, event):
    fold_card(card, event.model_copy(update={"seq": len(card.events)}))


def waiting_card(token="first"):
    card = new_card(e.CardCreated(card=1, spec=Spec(title="A", onto="main"), branch="factory/1"))
    step = {"card": 1, "step": "land", "token": token}
    add(card, e.StepStarted(**step, round=1))
    add(card, e.PullRequestPushed(**step, url=URL, branch="b", commit="aa", head="h"))
    add(card, rules.hold_for_merge(card))
    return card


def test_a_request_for_changes_counts_until_its_author_approves():
    said = [
        ("content", "CHANGES_REQUESTED"),
        ("content", "APPROVED"),
        ("asker", "APPROVED"),
        ("asker", "CHANGES_REQUESTED"),
        ("asker", "COMMENTED"),
        ("overruled", "DISMISSED"),
        ("../../user", "CHANGES_REQUESTED"),
        (None, "CHANGES_REQUESTED"),
    ]
    reviews = [
        {"id": str(place), "author": login and {"login": login}, "state": state}
        for place, (login, state) in enumerate(said)
    ]
    found = github_records.requests_for_change(pull(reviews=reviews))
    assert {login: [r.id for r in each] for login, each in found.items()} == {"asker": ["3"]}


def test_a_run_is_red_by_its_last_try_on_our_commit():
    runs = [
        {"name": "flaky", "conclusion": "SUCCESS", "startedAt": "2"},
        {"name": "flaky", "conclusion": "FAILURE", "startedAt": "1"},
        {"name": "running", "conclusion": None},
        {"name": "overtaken", "conclusion": "CANCELLED"},
        {"name": "test", "workflowName": "CI", "conclusion": "TIMED_OUT"},
        {"context": "outside", "state": "ERROR"},
    ]
    found = pull(statusCheckRollup=runs)
    assert [run.label for run in github_records.red_runs(found, "aa")] == ["CI / test", "outside"]
    assert github_records.red_runs(found, "bb") == []


def test_rounds_from_a_pull_request_are_bounded_until_a_person_retries():
    card = waiting_card()

    def objected(key):
        add(card, rules.after_objections(card, [rules.Objection((key,), "CI is red", "")], "blob"))
        return card.column

    assert [objected(key) for key in "abcdef"] == ["in-progress"] * 5 + ["review"]
    assert rules.answered_objections(card) == set("abcde")
    add(card, e.CardRetried(card=1))
    assert objected("f") == "in-progress"


def test_only_a_merge_interrupts_a_card_that_is_not_waiting():
    card = waiting_card()
    returned = e.PullRequestReturned(card=1, cause="", keys=(), text="")
    merged = e.PullRequestMerged(card=1, commit="m")

    def news():
        events = (rules.hold_for_merge(card), returned, merged)
        return [
            event for event in events if rules.changes_card(card.delivery.pull_request, card, event)
        ]

    assert news() == [returned, merged]
    add(card, e.CardRetried(card=1, note="Again."))
    assert news() == [merged]
    add(card, e.CardCancelled(card=1))
    assert news() == []


def test_a_closed_pull_request_is_known_by_its_code_however_it_was_worded():
    card = waiting_card()
    closing = rules.hold_for_closing(card)
    assert rules.changes_card(card.delivery.pull_request, card, closing)
    assert not rules.knows_closed(card, URL)
    add(card, closing.model_copy(update={"reason": "Other words."}))
    assert not rules.changes_card(card.delivery.pull_request, card, closing)
    assert rules.knows_closed(card, URL)
    assert not rules.knows_closed(card, f"{URL}0")


def test_equal_card_numbers_get_different_branches():
    assert rules.remote_branch(waiting_card("one")) != rules.remote_branch(waiting_card("two"))


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://me:secret@github.com/acme/shop.git", "github.com/acme/shop"),
        ("git@github.com:acme/shop.js.git", "github.com/acme/shop.js"),
        ("ssh://git@git.example.com:2222/acme/shop/", "git.example.com/acme/shop"),
        ("/srv/shop.git", None),
        ("file:///srv/shop.git", None),
    ],
)
def test_a_remote_is_named_without_its_password(url, name):
    assert github_records.repository_in(url) == name


@pytest.mark.parametrize(
    ("config", "host"),
    [("user git\nhostname ssh.github.com\nport 443\n", "github.com"), ("", "work")],
)
def test_the_host_behind_an_alias_is_the_one_with_the_api(config, host):
    assert github_records.host_in_ssh_config(config, "work") == host


def test_a_workflow_that_passed_when_it_ran_again_is_not_red():
    runs = [(3, "CI", "success"), (2, "Lint", "timed_out"), (1, "CI", "failure"), (4, "Docs", None)]
    page = {"workflow_runs": [{"id": n, "name": name, "conclusion": end} for n, name, end in runs]}
    red = github_records.red_workflows(github_records.RestPage.model_validate(page))
    assert [run.name for run in red] == ["Lint"]


def test_reviews_are_told_apart_where_gh_gives_no_id():
    reviews = [{"id": "", "state": "CHANGES_REQUESTED", "submittedAt": day} for day in "12"]
    assert len({review.key for review in pull(reviews=reviews).reviews}) == 2


@pytest.mark.parametrize(
    ("complaint", "passes"),
    [
        ("ssh: Could not resolve hostname github.com: Temporary failure in name resolution", True),
        ("unable to access 'https://github.com/a/b/': The requested URL returned error: 503", True),
        ("error connecting to api.github.com check your internet connection", True),
        ("GraphQL: API rate limit exceeded for user ID 1.", True),
        ("GraphQL: was submitted too quickly (createPullRequest)", True),
        ("GraphQL: Something went wrong while executing your query.", True),
        ('Post "https://api.github.com/graphql": EOF', True),
        ("[remote rejected] (pre-receive hook declined) remote: add a rate limit", False),
        (
            "unable to access 'https://github.com/a/b/': The requested URL returned error: 403",
            False,
        ),
        ("git@github.com: Permission denied (publickey).", False),
        ("GraphQL: Could not resolve to a Repository with the name 'a/b'.", False),
        ("[remote rejected] (pre-receive hook declined) remote: the linter timed out", False),
    ],
)
def test_only_an_outage_is_tried_again(complaint, passes):
    assert github_records.is_outage(complaint) == passes
