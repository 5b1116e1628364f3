"""That `fit` keeps its speed on other shapes of network, and on networks written by hand."""

from benchmarks.jobs import ByHand, Job, other_shapes, shared, small_networks
from benchmarks.timing import faster, within
from benchmarks.training import against_peers, step_times


def by_hand():
    for job in small_networks()[1:4]:
        step = step_times(
            job, {"ours": job.model(), "sum": ByHand(job), "loop": ByHand(job, loop=True)}, ["PyTorch"]
        )
        yield faster(f"By hand with sum, {job.name}", step["sum"], "PyTorch", step["PyTorch"], 5)
        for way in "sum", "loop":
            yield within(f"By hand with {way}, against our MLP, {job.name}", step[way], step["ours"], 1.5)
    job = Job([2, 16, 16, 16, 1], "tanh", 100, "binary_cross_entropy", "Adam")
    models = {"ours": job.model(), "shared": shared(job, False), "shared and transposed": shared(job, True)}
    step = step_times(job, models, peer_names=())
    for way in list(models)[1:]:
        yield within(f"By hand, weights {way}, against our MLP, {job.name}", step[way], step["ours"], 1.5)


def rows():
    yield from against_peers(other_shapes(), "Four other shapes")
    yield from by_hand()
