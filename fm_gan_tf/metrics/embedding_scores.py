"""How far apart two sets of embeddings are: the Fréchet distance, and MAUVE."""

import warnings

import numpy as np

# MAUVE's settings, as Pillutla et al. give them.
_VARIANCE_KEPT = 0.9
_POINTS_PER_CLUSTER = 10
_SCALING = 5.0
_MIXTURES = 25
_CLUSTERINGS = 3  # They are averaged, because another clustering moves MAUVE by about 0.01.


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """The squared 2-Wasserstein distance between Gaussians fitted to each (Heusel et al. 2017)."""
    first_covariance = np.atleast_2d(np.cov(first, rowvar=False))
    second_covariance = np.atleast_2d(np.cov(second, rowvar=False))
    # The trace of the square root of their product, by way of symmetric matrices alone.
    values, vectors = np.linalg.eigh(first_covariance)
    root = vectors * np.sqrt(values.clip(0))
    shared = np.sqrt(np.linalg.eigvalsh(root.T @ second_covariance @ root).clip(0)).sum()
    shift = first.mean(0, np.float64) - second.mean(0, np.float64)
    distance = shift @ shift + np.trace(first_covariance) + np.trace(second_covariance) - 2 * shared
    return max(float(distance), 0.0)


def mauve(first: np.ndarray, second: np.ndarray) -> float:
    """From 0 to 1: how alike the two sets fill the clusters of both (Pillutla et al. 2021)."""
    from sklearn import cluster, decomposition, preprocessing

    clusters = max(round(min(len(first), len(second)) / _POINTS_PER_CLUSTER), 2)
    areas = []
    with warnings.catch_warnings(action="ignore"):  # scikit-learn warns of samples that repeat.
        points = preprocessing.normalize(np.vstack([first, second]))
        points = decomposition.PCA(_VARIANCE_KEPT).fit_transform(points)
        for seed in range(_CLUSTERINGS):
            k_means = cluster.KMeans(clusters, init="random", n_init=1, random_state=seed)
            labels = k_means.fit(points).labels_
            first_shares = np.bincount(labels[: len(first)], minlength=clusters) / len(first)
            second_shares = np.bincount(labels[len(first) :], minlength=clusters) / len(second)
            areas.append(frontier_area(first_shares, second_shares))
    return float(np.mean(areas))


def frontier_area(p: np.ndarray, q: np.ndarray) -> float:
    """The area under the divergence curve of two histograms (their Eq. 1)."""
    from scipy.special import rel_entr

    shares = np.linspace(1e-6, 1 - 1e-6, _MIXTURES)[:, None]
    mixtures = shares * p + (1 - shares) * q
    x = np.exp(-_SCALING * rel_entr(p, mixtures).sum(-1))
    y = np.exp(-_SCALING * rel_entr(q, mixtures).sum(-1))
    return float(np.trapezoid([1, *y, 0], [0, *x, 1]))
