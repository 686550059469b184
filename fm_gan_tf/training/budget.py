"""Keeps count of the steps and the time that training has used."""

from fm_gan_tf.training.clock import LONGEST_LEAD, span_of

_SLOWEST_STEP = 20  # Times the quickest. A slower step is compiling for a new length of batch.
_CALLS_IN_DOUBT = 20


class Budget:
    """Compiling does not count as time."""

    def __init__(self, train_steps: int, minutes: float | None) -> None:
        self.train_steps = train_steps
        self.minutes = minutes
        self.step = 0
        self.seconds = 0.0
        self._quickest: dict[int, float] = {}  # The seconds of a step, in each phase so far.
        self._doubtful: list[tuple[int, float]] = []  # The steps and seconds of the last calls.
        self._time_at_last_step = 0.0

    def resume(self, step: int, seconds: float) -> None:
        self.step = step
        self.seconds = seconds
        self._time_at_last_step = self._share_of_time

    @property
    def _share_of_time(self) -> float:
        if self.minutes is None:
            return 0.0
        return self.seconds / (60 * self.minutes)

    @property
    def time_used(self) -> float:
        """As the next step's clock shows it."""
        if self._share_of_time >= 1:  # Only the step that `is_out_of_time` allows comes this late.
            return LONGEST_LEAD
        return self._share_of_time

    @property
    def progress(self) -> float:
        return max(self.step / max(self.train_steps, 1), self._share_of_time)

    @property
    def is_out_of_steps(self) -> bool:
        return self.step >= self.train_steps

    @property
    def is_out_of_time(self) -> bool:
        """However short the time, one step comes after every warm-up, so every player moves."""
        return self._share_of_time >= 1 and self._time_at_last_step >= LONGEST_LEAD

    def has_reached(self, step: int) -> bool:
        """The host's copy of `Clock.toward(step) >= step`."""
        return max(self.step, self.time_used * span_of(step, self.train_steps)) >= step

    def has_compiled(self, phase: int) -> bool:
        return phase in self._quickest

    def spend(self, steps: int, seconds: float, phase: int) -> None:
        self._time_at_last_step = self.time_used
        self.step += steps
        if phase not in self._quickest:  # A phase's first call is all compiling.
            self._quickest[phase] = seconds / steps
            self._doubtful = []
            return
        self._quickest[phase] = min(self._quickest[phase], seconds / steps)
        self.seconds += seconds
        # A call may be shown up as compiling only later, by a quicker one.
        calls = [*self._doubtful[-_CALLS_IN_DOUBT:], (steps, seconds)]
        self._doubtful = []
        for call_steps, call_seconds in calls:
            usual = self._quickest[phase] * call_steps
            if call_seconds < _SLOWEST_STEP * usual:
                self._doubtful.append((call_steps, call_seconds))
            else:
                self.seconds -= call_seconds - usual
