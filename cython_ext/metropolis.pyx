"""A random-walk Metropolis chain of fixed length, which moves one log rate in each generation."""

from hpcsimmap.kernels.dense cimport copy
from hpcsimmap.kernels.posterior cimport Posterior
from hpcsimmap.kernels.randomness cimport Stream, exponential, normal
from hpcsimmap.kernels.vector cimport exponential_of

import numpy as np


def walk(Posterior posterior, Py_ssize_t burnin, Py_ssize_t generations, Py_ssize_t thin, Stream stream):
    """The kept draws of u (draws, rates) and their log-likelihoods. Burn-in tunes the steps."""
    cdef Py_ssize_t size = posterior.size, generation, i = 0, row = 0, due = thin
    kept, log_likelihoods = np.empty((generations // thin, size)), np.empty(generations // thin)
    cdef double[:, ::1] draws = kept
    cdef double[::1] log_likelihood = log_likelihoods, u = np.zeros(size), step = np.ones(size)
    cdef double density, likelihood, proposed, before
    cdef bint accepted
    with nogil:
        density = posterior.log_density(&u[0])
        likelihood = posterior.log_likelihood
        for generation in range(1 - burnin, generations + 1):
            before = u[i]
            u[i] += step[i] * normal(&stream.state)
            proposed = posterior.log_density(&u[0])
            accepted = proposed > density - exponential(&stream.state)
            if accepted:
                density, likelihood = proposed, posterior.log_likelihood
            else:
                u[i] = before
            if generation <= 0:
                step[i] *= exponential_of(0.1 * (accepted - 0.44))
            elif generation == due:
                copy(&draws[row, 0], &u[0], size)
                log_likelihood[row] = likelihood
                row, due = row + 1, due + thin
            i = i + 1 if i + 1 < size else 0
    return kept, log_likelihoods
