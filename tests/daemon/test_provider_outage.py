from tests.kit.unattended import OWN_FILE, add, emit, finish, flag, meter, works


def test_unknown_words_on_two_cards_send_neither_to_review(project):
    meter(project, "codex")
    project.configure(workers=1)
    call = {"type": "item.completed", "item": {"type": "web_search", "id": "1"}}
    outage = emit(call, {"type": "turn.failed", "error": {"message": "Gremlins."}})
    count = f"echo >> {flag(project, 'tries')}; [ $(wc -l < {flag(project, 'tries')}) -gt 3 ]"
    done = emit({"type": "turn.completed"})
    project.script(work=f"if {count}; then {OWN_FILE}; {done}; else {outage}; fi")
    add(project)
    add(project)
    finish(project)
    kinds = [event["fault"]["kind"] for event in project.events("step.failed")]
    assert kinds == ["crash", "crash", "server"]
    assert set(works(project)) == {(1, 1), (2, 1)}
