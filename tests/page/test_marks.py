"""Unapplied marks are never dropped, and applied ones always rank."""

from playwright.sync_api import expect

from tests.page.visitor import CIRCLE


def set_mark(user, file_name, key):
    user.get_tile(file_name).locator(".open").press(key)


def list_marked_ids(stage):
    return [example["image"]["id"] for example in stage["examples"]]


def test_unapplied_marks_survive_clues_strokes_history_and_reloads(visit_site, site):
    user = visit_site().open("/?q=mostly blue")
    set_mark(user, "3.png", "y")
    set_mark(user, "4.png", "n")
    user.type("mostly red").settle(clues=2).press("Paint")
    user.draw(CIRCLE)
    user.settle(clues=3).page.go_back()
    user.settle(clues=2).page.reload()
    expect(user.settle(clues=2).page.get_by_text("1 picture accepted, 1 rejected")).to_be_visible()
    user.press("Search again")
    assert list_marked_ids(user.settle(clues=3).stored()[2]) == [site.get_picture_id(f"{n}.png") for n in (3, 4)]
    user.page.go_back()
    expect(user.settle(clues=2).button("Search again")).to_be_hidden()


def test_discarded_marks_do_not_return_after_a_reload(visit_site):
    user = visit_site().open("/?q=mostly blue")
    set_mark(user, "3.png", "y")
    user.press("Discard these marks")
    user.page.reload()
    expect(user.settle().get_tile("3.png")).to_have_attribute("data-verdict", "0")


def test_a_second_round_after_a_narrow_stage_changes_the_ranking(visit_site, site):
    user = visit_site().open("/?q=mostly blue")
    for file_name in user.ranking()[:4]:
        set_mark(user, file_name, "y")
    user.press("Search again")
    first, *_, last = user.settle(clues=2).type("only those, mostly red").settle(clues=3).ranking()
    set_mark(user, first, "n")
    user.press("Search again")
    stages = user.settle(clues=4).stored()
    assert list_marked_ids(stages[3]) == [site.get_picture_id(first)]
    assert site.get_picture_id(first) not in list_marked_ids(stages[1])
    assert user.ranking()[0] != first

    set_mark(user, last, "n")  # a third round joins the second
    user.press("Search again")
    assert len(user.settle(clues=4).stored()[3]["examples"]) == 2


def test_marks_rank_although_an_earlier_feedback_stage_has_no_weight(visit_site):
    user = visit_site().open("/?q=mostly blue")
    set_mark(user, user.ranking()[1], "y")
    user.press("Search again")
    user.settle(clues=2).page.get_by_label("Weight of Feedback").fill("0")
    first = user.settle().ranking()[0]
    set_mark(user, first, "n")
    user.press("Search again")
    assert user.settle(clues=3).ranking()[0] != first
