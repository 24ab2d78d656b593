import shutil

from benchmarks import synthetic
from inkling.library import GetThumbnail
from inkling_example import embedding
from inkling_runtime.wiring import connect
from tests.support import paths, search


def test_a_grown_library_is_searched_as_a_real_one_and_its_estimates_keep_the_best(
    sample_library, tmp_path, monkeypatch
):
    with connect(sample_library) as runtime:
        cat = search(runtime, {"mode": "text", "text": "a cat"}).hits[0]
    data = shutil.copytree(sample_library.data, tmp_path / "data")
    synthetic.grow(data, 3_000, synthetic.scanned(["example"], defaults=True))
    estimated, scan = [], embedding.Estimate.scan
    monkeypatch.setattr(embedding.Estimate, "scan", lambda *given: estimated.append(1) or scan(*given))
    rankings = []
    for estimated_from in (10**9, 1_000):
        monkeypatch.setattr(embedding, "ESTIMATED_FROM", estimated_from)
        with connect(sample_library.model_copy(update={"data": data})) as runtime:
            results = search(runtime, {"mode": "example", "method": "embedding", "image": {"id": cat.id}}, limit=3)
            assert runtime.ask(GetThumbnail(picture=results.hits[0].id)) == runtime.ask(GetThumbnail(picture=cat.id))
        assert (results.total, results.notes, bool(estimated)) == (3_000, [], estimated_from == 1_000)
        rankings.append(paths(results))
    assert rankings[0] == rankings[1]
