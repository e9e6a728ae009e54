"""The log-likelihood as a function of a model's rates, with its exact gradient."""

from libc.math cimport INFINITY

from hpcsimmap.kernels.dense cimport fill
from hpcsimmap.kernels.pruning cimport count_work

import numpy as np


cdef class Surface:
    def __init__(
        self, Descent descent, const int32_t[:, ::1] index, const double[::1] weights, double total_length
    ):
        self.descent, self.pruning = descent, descent.pruning
        self.index, self.weights, self.total_length = index, weights, total_length
        self.size = weights.shape[0]

    cdef double height(self, const double* rates) except? 1 nogil:
        """Minus infinity where the data are impossible or the rates too fast."""
        count_work(self.pruning, self.pruning.n * self.pruning.k)
        self.pruning.place_rates(&self.index[0, 0], rates)
        cdef double value = self.pruning.prune(&self.pruning.Q[0])
        return value if value > -INFINITY else -INFINITY

    cdef void fill_slope(self, double* slope) noexcept nogil:
        """The gradient at the last rates, whose height must be finite."""
        cdef Py_ssize_t k = self.pruning.k, i, j
        self.descent.differentiate()
        fill(slope, self.size, 0)
        for i in range(k):
            for j in range(k):
                if self.index[i, j] >= 0:
                    slope[self.index[i, j]] += self.descent.slope[j * k + i] - self.descent.slope[i * k + i]

    def gradient(self, const double[::1] rates):
        slopes = np.full(self.size, np.nan)
        cdef double[::1] slope = slopes
        if self.height(&rates[0]) > -INFINITY:
            self.fill_slope(&slope[0])
        return slopes
