"""Compare the six sampling methods with each other and with NumPy, as a function of N."""

import json

import numpy as np
from timing import measure_best_times

import urnkit
from urnkit._samplers import SAMPLER_CLASSES

SIZES = [10**3, 10**4, 10**5, 10**6]
PANELS = ["build", "choice", "choice, skewed", "draw and remove", "update", "update, then choice"]
NUMPY_STATEMENTS = {
    "Generator.choice": "rng.choice(n, p=w / w.sum())",
    "Generator.multinomial": "rng.multinomial(1, w / w.sum()).argmax()",
}


def time_method(method, size):
    """Return the seconds per call for each panel. Weights are 1..N, or 1 / rank**3 if skewed."""
    weights = np.arange(1.0, size + 1)
    skewed = np.random.default_rng(1).permutation(weights**-3)
    indices = np.random.default_rng(1).integers(size, size=2000).tolist()
    namespace = {"w": weights, "method": method, "indices": indices}
    for name, urn_weights in (("urn", weights), ("skewed", skewed)):
        namespace[name] = urnkit.IndexUrn(urn_weights, method=method, rng=1)
    build = "u = IndexUrn(w, method=method, rng=1); u.choice()"
    # The alias method's cost is amortised, so the measurement must include a table rebuild.
    draw_count = (
        size * 3 // 4 if method == "alias" else 500 if method in ("fenwick", "sumtree") else 20
    )
    update = "for i in indices[:{}]: urn[i] = 3; urn[i] = 2"
    panel_cases = {
        "build": (build, 1, ""),
        "choice": ("for _ in range(20): urn.choice()", 20, ""),
        "choice, skewed": ("for _ in range(20): skewed.choice()", 20, ""),
        "draw and remove": (f"for _ in range({draw_count}): u.draw()", draw_count, build),
        "update": ("for i in indices: urn[i] = 1.5; urn[i] = i", 2 * len(indices), ""),
        "update, then choice": (update.format(5) + "; urn.choice()", 5, ""),
    }
    return {
        panel: measure_best_times([statement], namespace, reset=reset, round_count=3)[0]
        / call_count
        for panel, (statement, call_count, reset) in panel_cases.items()
    }


def run_benchmarks():
    """Return {panel: {implementation name: seconds for each of SIZES}}."""
    results = {panel: {} for panel in PANELS}
    for size in SIZES:
        for method in SAMPLER_CLASSES:
            for panel, seconds in time_method(method, size).items():
                results[panel].setdefault(method, []).append(seconds)
        namespace = {
            "n": size,
            "w": np.arange(1.0, size + 1),
            "progression": urnkit.Arithmetic(1, 1),
        }
        statements = {**NUMPY_STATEMENTS, "Arithmetic": "sample(n, 1, progression, rng=rng)"}
        for name, seconds in zip(
            statements, measure_best_times(statements.values(), namespace), strict=True
        ):
            results["choice"].setdefault(name, []).append(seconds)
            if (
                name in NUMPY_STATEMENTS
            ):  # These are stateless, so an update does not change their cost.
                for panel in ("draw and remove", "update, then choice"):
                    results[panel].setdefault(name, []).append(seconds)
        seconds = measure_best_times(["sample(n, 2, progression, rng=rng)"], namespace)[0] / 2
        results["draw and remove"].setdefault("Arithmetic", []).append(seconds)
    return results


def plot_results(results, path):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(
        2, 3, figsize=(11, 7), sharex=True, sharey=True, layout="constrained"
    )
    colours = {name: f"C{i}" for i, name in enumerate(results["choice"])}
    for axis, panel in zip(axes.flat, PANELS, strict=True):
        for name, times in results[panel].items():
            style = "o-" if name in SAMPLER_CLASSES else "x--"
            axis.loglog(SIZES, times, style, color=colours[name], label=name, markersize=4)
        axis.set(title=panel, xlabel="N", ylabel="seconds per call")
        axis.label_outer()
        axis.grid(alpha=0.3)
    figure.legend(*axes[0, 1].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    print(json.dumps(run_benchmarks()))
