"""`jit` against CasADi's interpreter, and its first call and Hessian against JAX's."""

import random
from functools import partial
from itertools import combinations

import casadi
import jax
import jax.numpy as jnp
import numpy as np

import autograd
from benchmarks import peers  # noqa: F401 (puts JAX in float64)
from benchmarks.timing import faster, mean_ratio, medians, per_call, under

# Each function takes the library whose sin, tanh and exp it should use.


def rosenbrock(library, x):
    return sum(100 * (x[i + 1] - x[i] ** 2) ** 2 + (1 - x[i]) ** 2 for i in range(len(x) - 1))


def rosenbrock_in_jax(x):
    return jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


OBSERVED = np.random.default_rng(0).uniform(0.5, 2, (1000, 2))


def euler_step(p, prey, hunters, seen):
    prey, hunters = (
        prey + 0.01 * (p[0] * prey - p[1] * prey * hunters),
        hunters + 0.01 * (p[2] * prey * hunters - p[3] * hunters),
    )
    return prey, hunters, (prey - seen[0]) ** 2 + (hunters - seen[1]) ** 2


def lotka_volterra(library, p):
    prey, hunters, misfit = p[4], p[5], 0
    for seen in OBSERVED.tolist():
        prey, hunters, error = euler_step(p, prey, hunters, seen)
        misfit = misfit + error
    return misfit


def lotka_volterra_in_jax(p):
    def step(state, seen):
        *state, error = euler_step(p, *state, seen)
        return state, error

    return jax.lax.scan(step, [p[4], p[5]], OBSERVED)[1].sum()


def lennard_jones(library, x):
    energy = 0
    for i in range(0, len(x), 3):
        for j in range(0, i, 3):
            inverse_sixth = 1 / sum((x[i + k] - x[j + k]) ** 2 for k in range(3)) ** 3
            energy = energy + 4 * (inverse_sixth**2 - inverse_sixth)
    return energy


def lennard_jones_in_jax(x):
    i, j = np.tril_indices(len(x) // 3, -1)
    points = x.reshape(-1, 3)
    inverse_sixth = 1 / ((points[i] - points[j]) ** 2).sum(axis=1) ** 3
    return 4 * (inverse_sixth**2 - inverse_sixth).sum()


def powell(library, x):
    return sum(
        (a + 10 * b) ** 2 + 5 * (c - d) ** 2 + (b - 2 * c) ** 4 + 10 * (a - d) ** 4
        for a, b, c, d in zip(x[::4], x[1::4], x[2::4], x[3::4])
    )


def pendulum(library, p):
    angle, speed, misfit = p[0], p[1], 0
    for seen in OBSERVED[:, 0].tolist():
        speed = speed - 0.01 * (p[2] * library.sin(angle) + p[3] * speed)
        angle = angle + 0.01 * speed
        misfit = misfit + (angle - seen) ** 2
    return misfit


def cooling_rod(library, u):
    for _ in range(60):
        inside = [b + 0.1 * (a - 2 * b + c) - 0.01 * b**4 for a, b, c in zip(u, u[1:], u[2:])]
        u = [u[0], *inside, u[-1]]
    return sum(heat * heat for heat in u)


def coulomb(library, x):
    pairs = combinations(zip(x[::2], x[1::2]), 2)
    return sum(1 / library.sqrt((a - c) ** 2 + (b - d) ** 2) for (a, b), (c, d) in pairs)


def random_graph(library, x, ops=10_000, seed=0):
    """Each op takes recent nodes. The nodes that nothing takes are added up, so that none is dead code."""
    draw, nodes, unused = random.Random(seed), list(x), {}
    sizes = [1.0] * len(nodes)  # a bound on each node, to keep the numbers tame
    for _ in range(ops):
        i, j = (draw.randrange(max(0, len(nodes) - 200), len(nodes)) for _ in range(2))
        kind = draw.choice(["tanh", "sin"] if max(sizes[i], sizes[j]) > 8 else [*"++--**", "tanh", "sin"])
        if len(kind) == 1:
            a, b = nodes[i], nodes[j]
            nodes.append(a + b if kind == "+" else a - b if kind == "-" else a * b)
            sizes.append(sizes[i] * sizes[j] if kind == "*" else sizes[i] + sizes[j])
            unused.pop(j, None)
        else:
            nodes.append(getattr(library, kind)(nodes[i]))
            sizes.append(1.0)
        unused.pop(i, None)
        unused[len(nodes) - 1] = nodes[-1]
    return sum(unused.values())


def problems():
    draw = np.random.default_rng(1)
    lattice = np.stack(np.meshgrid(range(2), range(3), range(5)), axis=-1).ravel() * 1.1
    return [
        ("Rosenbrock in 1,000 variables", rosenbrock, rosenbrock_in_jax, draw.uniform(-1, 1, 1000)),
        (
            "1,000 steps of Lotka-Volterra",
            lotka_volterra,
            lotka_volterra_in_jax,
            np.array([1.1, 0.9, 0.8, 1.2, 1, 1.5]),
        ),
        (
            "Lennard-Jones, 30 particles",
            lennard_jones,
            lennard_jones_in_jax,
            lattice + draw.normal(0, 0.05, 90),
        ),
        ("a random graph of 10,000 ops", random_graph, None, draw.uniform(-1, 1, 50)),
    ]


def other_problems():
    draw = partial(np.random.default_rng(2).uniform, 0.5, 1.5)
    return [
        ("Powell's function in 1,000 variables", powell, None, draw(1000)),
        ("1,000 steps of a pendulum", pendulum, None, draw(4)),
        ("60 steps of a rod of 40 cells", cooling_rod, None, draw(40)),
        ("Coulomb's energy, 40 charges", coulomb, None, draw(80)),
    ]


def in_casadi(f, x):
    """Return CasADi's function for the value and the gradient, with repeated work merged."""
    symbols = casadi.SX.sym("x", len(x))
    value = f(casadi, casadi.vertsplit(symbols))
    outputs = [value, casadi.densify(casadi.gradient(value, symbols))]
    return casadi.Function("f", [symbols], outputs, {"cse": True})


def beside_casadi(f, function, x):
    """Return the seconds a call for `jit(f)` and for CasADi's function, after checking that they agree."""
    ours = partial(autograd.jit(partial(f, autograd)).value_and_grad, x)
    buffer, theirs = function.buffer()  # This is its fastest call, which fills arrays that we give it.
    results = np.zeros(1), np.zeros(len(x))
    buffer.set_arg(0, memoryview(x))
    for i, result in enumerate(results):
        buffer.set_res(i, memoryview(result))
    theirs()
    for mine, expected in zip(ours(), results, strict=True):
        np.testing.assert_allclose(mine, expected, rtol=1e-8, atol=1e-9)
    return per_call({"ours": ours, "CasADi": theirs})


def against_casadi():
    ratios = {}
    for name, f, _, x in problems() + other_problems():
        times = beside_casadi(f, in_casadi(f, x), x)
        ratios[f] = times["CasADi"] / times["ours"]
        yield faster(f"jit value and gradient, {name}", times["ours"], "CasADi", times["CasADi"], 1)
    yield mean_ratio("The first four, geometric mean against CasADi", [*ratios.values()][:4], 2)
    del ratios[random_graph]
    yield mean_ratio("Sums of powers, simulations and pairwise energies, geometric mean", ratios.values(), 2)


def first_calls():
    """JAX gets each function written with arrays and `scan`. A random graph has no such form."""
    for name, f, in_jax, x in problems():
        rounds, gradients = 5, {}
        if in_jax is None:
            name, f = "a random graph of 1,000 ops", partial(f, ops=1000)
            in_jax, rounds = partial(f, jnp), 1  # JAX takes many seconds to compile it.

        def ours(f=f, x=x, gradients=gradients):
            gradients["ours"] = autograd.jit(partial(f, autograd)).value_and_grad(x)[1]

        def theirs(f=in_jax, x=x, gradients=gradients):
            jax.clear_caches()
            gradients["JAX"] = jax.block_until_ready(jax.jit(jax.value_and_grad(f))(x))[1]

        times = medians({"ours": ours, "JAX": theirs}, rounds)
        np.testing.assert_allclose(gradients["ours"], gradients["JAX"], rtol=1e-8, atol=1e-9)
        yield faster(f"First call of jit, {name}", times["ours"], "JAX", times["JAX"], 2)


def hessians():
    x = np.random.default_rng(2).uniform(-1, 1, 100)
    ours = partial(autograd.jit(autograd.hessian(partial(rosenbrock, autograd))), x)
    compiled, on_device = jax.jit(jax.hessian(rosenbrock_in_jax)), jnp.array(x)
    np.testing.assert_allclose(ours(), compiled(on_device), atol=1e-9)
    times = per_call({"ours": ours, "JAX": lambda: compiled(on_device).block_until_ready()})
    yield faster("jit(hessian(f)), Rosenbrock in 100 variables", times["ours"], "JAX", times["JAX"], 1)


def small_call():
    """Return the row for all that a call does besides running its kernel."""
    x = np.array([-1.2, 1.0])
    fast = autograd.jit(partial(rosenbrock, autograd))
    np.testing.assert_allclose(fast(x), rosenbrock(autograd, x))
    (version,) = fast._versions.values()
    times = per_call({"call": partial(fast, x), "kernel": version.runner.program.run})
    return under("A small jit call, beyond its kernel's time", times["call"] - times["kernel"], 3e-6)


def rows():
    yield small_call()
    yield from against_casadi()
    yield from first_calls()
    yield from hessians()
