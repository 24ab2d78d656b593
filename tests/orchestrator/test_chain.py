"""The stage rules, on made-up scores with many ties."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inkling.search import Stage
from inkling_orchestrator import chain

PICTURES = 300
EVERYTHING = np.arange(PICTURES)


class Seeded:
    """Its text is its seed. Odd seeds refine their leaders, which changes their scores."""

    def __init__(self, stage):
        random = np.random.default_rng(int(stage.text))
        self.coarse, self.correction, noise = random.normal(size=(3, PICTURES)).round(1).astype(np.float32)
        self.evidence = self.coarse + noise / 4 - random.choice([1, 2, 9])
        self.leaders = 20 * (int(stage.text) % 2)
        self.notes = []

    def judge(self, leaders):
        scores = self.coarse.copy()
        scores[leaders] += self.correction[leaders] * bool(self.leaders)
        return chain.Judged(scores, self.evidence, lambda _: [])


def stage(seed, **fields):
    return Stage(mode="made-up", text=str(seed), **fields)


def run(stages):
    return chain.run(stages, lambda stage, _: Seeded(stage), None, EVERYTHING)


def order(stages):
    return run(stages).ranking.first(PICTURES).tolist()


seeds = st.integers(0, 1000)
weights = st.sampled_from([-1, 0, 0.3, 1, 2.5])
sums = st.builds(stage, seeds, weight=weights)
narrowing = sums | st.builds(
    stage, seeds, weight=weights, combine=st.just("whitelist"), keep=st.none() | st.integers(1, 400)
)
any_stage = narrowing | st.builds(stage, seeds, weight=weights, combine=st.just("expand"))
chains = st.lists(any_stage, min_size=1, max_size=5)


@given(chains, narrowing)
def test_each_set_lies_within_the_one_before(before, last):
    assert set(order([*before, last])) <= set(order(before))


@given(st.lists(sums, min_size=2, max_size=5), st.randoms(use_true_random=False))
def test_a_sum_does_not_depend_on_the_order_of_its_stages(stages, random):
    shuffled = random.sample(stages, len(stages))
    assert order(shuffled) == order(stages)
    assert run(shuffled).ranking.good == run(stages).ranking.good


@given(st.lists(st.builds(stage, seeds.map(lambda seed: 2 * seed), weight=weights), min_size=1, max_size=4))
def test_a_sum_ranks_by_weighted_scores_and_then_by_place(stages):
    total = sum((Seeded(each).coarse * np.float32(each.weight)).astype(float) for each in stages).astype(np.float32)
    assert order(stages) == sorted(range(PICTURES), key=lambda place: (-total[place], place))


@given(chains, seeds, st.integers(1, 40))
def test_a_whitelist_keeps_the_first_hits_and_ranks_them_by_itself_alone(before, seed, keep):
    kept = order([*before, stage(2 * seed, combine="whitelist", keep=keep)])
    assert kept == [place for place in order([stage(2 * seed)]) if place in order(before)[:keep]]


@given(chains, seeds)
def test_a_whitelist_keeps_the_good_hits_or_else_200_and_says_so(before, seed):
    good, stages = run(before).ranking.good, [*before, stage(seed, combine="whitelist")]
    assert set(order(stages)) == set(order(before)[: good or 200])
    assert bool(run(stages).stages[-1].notes) == (not good)


@given(chains, seeds)
def test_expand_is_the_sum_of_all_stages_over_everything(before, seed):
    as_sums = [stage(each.text, weight=each.weight) for each in before]
    assert order([*before, stage(seed, combine="expand")]) == order([*as_sums, stage(seed)])


@given(chains, any_stage, st.integers(0, 5))
def test_a_muted_stage_changes_nothing(stages, extra, place):
    assert order([*stages[:place], extra.model_copy(update={"muted": True}), *stages[place:]]) == order(stages)


@given(chains, st.integers(0, PICTURES + 5))
def test_a_page_is_the_head_of_the_whole_ranking(stages, count):
    assert run(stages).ranking.first(count).tolist() == order(stages)[:count]


def test_good_ends_where_the_matches_do_and_may_be_none():
    scorer = Seeded(stage(0))
    scorer.coarse = -EVERYTHING.astype(np.float32)
    scorer.evidence = np.where(np.isin(EVERYTHING, [0, 1, 3, 4, 90]), 2, -2).astype(np.float32)
    assert chain.run([stage(0)], lambda *_: scorer, None, EVERYTHING).ranking.good == 5
    assert chain.run([stage(0, weight=-1)], lambda *_: scorer, None, EVERYTHING).ranking.good == 0
    scorer.evidence[:] = -1
    assert chain.run([stage(0)], lambda *_: scorer, None, EVERYTHING).ranking.good == 0


@given(st.integers(0, 99), st.sampled_from([0, 1, 40, 5000]), st.integers(0, 300), st.sampled_from([0, 1, 6]))
def test_the_best_are_those_of_a_stable_sort(seed, size, count, decimals):
    scores = np.random.default_rng(seed).normal(size=size).round(decimals).astype(np.float32)
    for arranged in (scores, np.sort(scores), -np.sort(scores)):
        assert chain.best(arranged, count).tolist() == np.argsort(-arranged, kind="stable")[:count].tolist()
