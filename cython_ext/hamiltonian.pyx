"""Hamiltonian Monte Carlo (Neal 2011) on log rates: several chains that share one step size and metric."""

from libc.math cimport INFINITY, rint, sqrt

from hpcsimmap.kernels.dense cimport add_scaled, copy, dot, scale
from hpcsimmap.kernels.posterior cimport Posterior
from hpcsimmap.kernels.randomness cimport Stream, normal, uniform
from hpcsimmap.kernels.vector cimport exponential_of

import numpy as np

cdef enum:
    MOST_STEPS = 100

cdef double ACCEPTANCE = 0.8
# Moves are whole steps of a fine grid, which keeps them reversible. Otherwise the chains would magnify
# rounding, and the unit of branch length would change the draws.
cdef double GRID = 2.0 ** 17
cdef double DIVERGED = 100  # the error in energy at which a path is abandoned


cdef class Hamiltonian:
    cdef Posterior posterior
    cdef Stream stream
    cdef Py_ssize_t size, chains
    cdef double step
    cdef double[:, ::1] factor  # (size, size): the lower Cholesky factor of the posterior's covariance
    cdef double[:, ::1] u, slope  # (chains, size)
    cdef double[::1] density, log_likelihood  # (chains,)
    cdef double[::1] trial, trial_slope, momentum

    def __init__(self, Posterior posterior, Py_ssize_t chains, double spread, Stream stream):
        """`spread` is a first guess at the posterior's standard deviation."""
        cdef Py_ssize_t size = posterior.size, chain, i
        cdef double scatter
        self.posterior, self.stream, self.size, self.chains = posterior, stream, size, chains
        self.step, self.factor = 0.5, np.eye(size) * spread
        self.u, self.slope = np.empty((2, chains, size))
        self.density, self.log_likelihood = np.full((2, chains), -INFINITY)
        self.trial, self.trial_slope, self.momentum = np.empty((3, size))
        for chain in range(chains):
            for scatter in (1, 0.1, 0):  # the centre is known to be possible
                for i in range(size):
                    self.u[chain, i] = scatter * (2 * uniform(&stream.state) - 1)
                self.density[chain] = posterior.log_density(&self.u[chain, 0])
                if self.density[chain] > -INFINITY:
                    break
            self.log_likelihood[chain] = posterior.log_likelihood
            posterior.fill_slope(&self.slope[chain, 0])

    def run(self, Py_ssize_t iterations, double tuning=0):
        """Draws of u (chains, iterations, rates) and their log-likelihoods. `tuning` moves the step size."""
        all_draws = np.empty((self.chains, iterations, self.size))
        log_likelihoods = np.empty((self.chains, iterations))
        cdef double[:, :, ::1] draws = all_draws
        cdef double[:, ::1] log_likelihood = log_likelihoods
        cdef Py_ssize_t iteration, chain
        cdef double acceptance
        with nogil:
            for iteration in range(iterations):
                for chain in range(self.chains):
                    acceptance = self.move(chain)
                    self.step *= exponential_of(tuning * (rint(64 * acceptance) / 64 - ACCEPTANCE))
                    copy(&draws[chain, iteration, 0], &self.u[chain, 0], self.size)
                    log_likelihood[chain, iteration] = self.log_likelihood[chain]
        return all_draws, log_likelihoods

    def learn_metric(self, const double[:, ::1] centred):
        """From draws less their mean. Done here, since a BLAS would round differently on different CPUs."""
        cdef Py_ssize_t size = self.size, count = centred.shape[0], row, i, j
        cdef double[:, ::1] covariance = np.zeros((size, size))
        cdef double trust = count / (count + 3.0 * size), left
        cdef double* line
        for row in range(count):
            for i in range(size):
                add_scaled(&covariance[i, 0], &centred[row, 0], i + 1, centred[row, i] / (count + 2))
        for i in range(size):
            line = &self.factor[i, 0]
            covariance[i, i] += dot(line, line, i + 1) * 2 / (count + 2)
            scale(&covariance[i, 0], i, trust)
            for j in range(i + 1):
                left = covariance[i, j] - (dot(line, &self.factor[j, 0], j) if j else 0)
                line[j] = sqrt(left) if j == i else left / self.factor[j, j]

    cdef double move(self, Py_ssize_t chain) except -1 nogil:
        """Returns the probability with which the move was accepted."""
        cdef Py_ssize_t size = self.size, i, _
        # Random sizes and lengths keep paths from resonating, and let a chain out of a stiff corner.
        cdef double step = self.step * (0.4 + 0.9 * uniform(&self.stream.state))
        cdef double duration = 1 + 1.6 * uniform(&self.stream.state), density = 0, error = 0
        cdef Py_ssize_t steps = <Py_ssize_t>min(max(duration / step + 0.5, 1.0), <double>MOST_STEPS)
        cdef double* momentum = &self.momentum[0]
        for i in range(size):
            momentum[i] = normal(&self.stream.state)
        cdef double energy = 0.5 * dot(momentum, momentum, size) - self.density[chain]
        copy(&self.trial[0], &self.u[chain, 0], size)
        copy(&self.trial_slope[0], &self.slope[chain, 0], size)
        for _ in range(steps):
            self.kick(0.5 * step)
            for i in range(size):
                self.trial[i] += rint(step * dot(&self.factor[i, 0], momentum, i + 1) * GRID) / GRID
            density = self.posterior.log_density(&self.trial[0])
            if not -density - energy < DIVERGED:
                return 0
            self.posterior.fill_slope(&self.trial_slope[0])
            self.kick(0.5 * step)
        error = 0.5 * dot(momentum, momentum, size) - density - energy
        cdef double acceptance = exponential_of(-max(error, 0.0)) if error < DIVERGED else 0
        if uniform(&self.stream.state) < acceptance:
            copy(&self.u[chain, 0], &self.trial[0], size)
            copy(&self.slope[chain, 0], &self.trial_slope[0], size)
            self.density[chain], self.log_likelihood[chain] = density, self.posterior.log_likelihood
        return acceptance

    cdef void kick(self, double step) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.size):
            add_scaled(&self.momentum[0], &self.factor[i, 0], i + 1, step * self.trial_slope[i])
