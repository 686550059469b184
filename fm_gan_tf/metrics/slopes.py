"""What each sentence adds to the debiased distance between a set of samples and real text.

It is the sentence's dual potential in the transport to the real text, less that in the transport
to the set itself: the cost by which a generator's samples are paid (Feydy et al. 2019).
It is high where the set has too much, and low where the set has too little.
"""

import numpy as np

from fm_gan_tf.ot import IPOT

_EPSILON = 0.1  # One iteration of IPOT at this beta is entropic transport, which is smooth.
_SCALINGS = 10
_COPY = 0.8  # With a cosine above this, a sentence is a reference's copy, or nearly.


class Slopes:
    """The set is made of `members`, which are indices of `points`. All features have length 1."""

    def __init__(self, points: np.ndarray, members: np.ndarray, references: np.ndarray) -> None:
        self.members = members.copy()
        self._points = points
        self._ipot = IPOT(beta=_EPSILON, iterations=1, inner_iterations=_SCALINGS, tolerance=None)
        cosines = points @ references.T
        # A copy gains nothing from its original, and so is judged as a new sentence would be.
        cosines[cosines > _COPY] = 0
        self._to_real = _kernel(cosines)  # [points, references]
        self._from_members = self._kernel_from(members)  # [members, points]

    def __call__(self) -> np.ndarray:
        """[points], up to a constant."""
        real_scales = self._scales(self._to_real[self.members])
        own_scales = self._scales(self._from_members[:, self.members])
        # One more scaling extends each potential from the members to every point.
        to_real = -_EPSILON * np.log(self._to_real @ real_scales)
        to_own = -_EPSILON * np.log(own_scales @ self._from_members)
        return to_real - to_own

    def replace(self, places: np.ndarray, newcomers: np.ndarray) -> None:
        """Puts other points at these places among the members."""
        self.members[places] = newcomers
        self._from_members[places] = self._kernel_from(newcomers)

    def _kernel_from(self, members: np.ndarray) -> np.ndarray:
        cosines = self._points[members] @ self._points.T
        # A member is not its own neighbour, so it is judged as the other points are.
        cosines[np.arange(len(members)), members] = 0
        return _kernel(cosines)

    def _scales(self, kernel: np.ndarray) -> np.ndarray:
        """Of its columns, in the plan whose marginals are uniform."""
        potentials = self._ipot.potentials(-_EPSILON * np.log(kernel)).numpy()
        return np.exp((potentials - potentials.max()) / _EPSILON)


def _kernel(cosines: np.ndarray) -> np.ndarray:
    """exp(-cost / epsilon) for the cosine cost. The matrix is large, so it is overwritten."""
    cosines -= 1
    cosines /= _EPSILON
    return np.exp(cosines, out=cosines)
