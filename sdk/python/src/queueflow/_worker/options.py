from dataclasses import dataclass

from .._errors import InvalidError


@dataclass(frozen=True)
class WorkerOptions:
    queue: str
    concurrency: int
    prefetch: int
    lease_secs: int
    drain_secs: float
    unknown_task_delay_secs: float | None

    def __post_init__(self) -> None:
        if not self.queue.strip():
            raise InvalidError("the worker's queue has no name")
        if not all(isinstance(count, int) for count in (self.concurrency, self.prefetch, self.lease_secs)):
            raise InvalidError("concurrency, prefetch and lease_secs must be whole numbers")
        if self.concurrency < 1:
            raise InvalidError(f"concurrency must be at least 1, not {self.concurrency}")
        if not 1 <= self.lease_secs <= 3600:
            raise InvalidError(f"lease_secs must be from 1 to 3600, not {self.lease_secs}")
        if min(self.prefetch, self.drain_secs, self.unknown_task_delay_secs or 0) < 0:
            raise InvalidError("prefetch, drain_secs and unknown_task_delay_secs must not be negative")

    @property
    def heartbeat_secs(self) -> float:
        """Leaves room for one heartbeat to go missing."""
        return self.lease_secs / 3
