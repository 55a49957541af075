"""The reference chain behind the same face as the compiled one."""

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.kernel_types import ChainState, Target
from dpmix.parallel import stop_if_abandoned
from dpmix.reference.chain import Chain, Component
from dpmix.reference.noise_proposals import guess_noise
from dpmix.reference.sweep import draw_means, sweep


class Sampler:
    """A chain on `target`. A state with no means yet is a start. It has no use for workers."""

    def __init__(self, target: Target, state: ChainState, workers: int = 1) -> None:
        self.chain = chain = Chain(target, state)
        if not chain.components:
            for k in range(chain.labels.max() + 1):
                log_sd, _ = guess_noise(chain, chain.sum_of(chain.members(k)))
                chain.components.append(Component(log_sd, np.zeros(target.features.n_times)))
            draw_means(chain)

    def __enter__(self) -> "Sampler":
        return self

    def __exit__(self, *_exception: object) -> None:
        pass

    def advance(self, n_sweeps: int, trace: Floats | None = None) -> None:
        for row in range(n_sweeps):
            stop_if_abandoned()
            sweep(self.chain)
            if trace is not None:
                trace[row] = len(self.chain.components), self.loglik, self.alpha

    @property
    def labels(self) -> Ints:
        return self.chain.labels

    @property
    def sizes(self) -> Ints:
        return self.chain.sizes()

    @property
    def means(self) -> Floats:
        return np.array([component.mean for component in self.chain.components])

    @property
    def log_sds(self) -> Floats:
        return np.array([component.log_sd for component in self.chain.components])

    @property
    def alpha(self) -> float:
        return self.chain.alpha

    @property
    def loglik(self) -> float:
        return self.chain.loglik

    @property
    def sweep(self) -> int:
        return self.chain.sweep

    def state(self) -> ChainState:
        chain = self.chain
        return ChainState(
            labels=chain.labels.copy(),
            means=self.means,
            log_sds=self.log_sds,
            sums=chain.sums(),
            alpha=chain.alpha,
            sweep=chain.sweep,
            cursor=chain.cursor,
            typical_components=chain.typical_components,
            log_steps=chain.log_steps.copy(),
            moves=chain.moves.copy(),
            generator=dict(chain.rng.bit_generator.state),
        )
