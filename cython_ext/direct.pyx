"""Independent draws from the posterior of a single rate.

The log density is tabulated on a grid that is halved until it is nearly straight wherever it has mass.
Each cell is then an exponential curve, whose weight is corrected for the bend that is left.
"""

from libc.math cimport INFINITY, fabs, log1p
from libc.string cimport memmove

from hpcsimmap.kernels.posterior cimport Posterior
from hpcsimmap.kernels.randomness cimport Stream, pick, uniform
from hpcsimmap.kernels.vector cimport decay, exponential_of

import numpy as np

from hpcsimmap.kernels.pruning import TooFast

cdef enum:
    MOST_POINTS = 2048

cdef double NEGLIGIBLE = 22  # below the top of the log density
cdef double STRAIGHT = 0.04  # the most that a midpoint may stand off the chord, at the top
cdef double UNREFINED = INFINITY

cdef struct Point:
    double u, log_density
    double bend  # of the cell to its right: its midpoint's height above the chord

cdef struct Grid:
    Point points[MOST_POINTS]
    int count
    double top
    bint open_ended  # the log density goes on to the left in a straight line


def draw_rate(Posterior posterior, Py_ssize_t count, Stream stream):
    """(count, 1) rates."""
    cdef Grid grid
    cdef double running[MOST_POINTS]
    cdef Py_ssize_t i
    cdef int cell
    rates = np.empty((count, 1))
    cdef double[:, ::1] rate = rates
    with nogil:
        span(&grid, posterior)
        refine(&grid, posterior)
        weigh(running, &grid)
        for i in range(count):
            cell = pick(running, grid.count, uniform(&stream.state))
            rate[i, 0] = posterior.unit * exponential_of(within(&grid, cell, uniform(&stream.state)))
    return rates


cdef int insert(Grid* grid, Posterior posterior, int place, double u) except -1 nogil:
    if grid.count == MOST_POINTS:
        with gil:
            raise RuntimeError("the posterior of the rate is too rough to tabulate")
    memmove(&grid.points[place + 1], &grid.points[place], (grid.count - place) * sizeof(Point))
    grid.points[place].u, grid.points[place].bend = u, UNREFINED
    grid.points[place].log_density = posterior.log_density(&u)
    grid.top = max(grid.top, grid.points[place].log_density)
    grid.count += 1
    return 0


cdef int span(Grid* grid, Posterior posterior) except -1 nogil:
    """Steps out to both sides until no mass can be left."""
    cdef double u = 0, step = 1
    grid.count, grid.top, grid.open_ended = 0, -INFINITY, False
    while True:
        insert(grid, posterior, grid.count, u)
        if posterior.log_likelihood == -INFINITY:
            if grid.count == 1 or grid.points[grid.count - 2].log_density > grid.top - NEGLIGIBLE:
                with gil:
                    raise TooFast()
            break
        # The likelihood is at most 1, so past its mode the prior alone bounds what is to come.
        if posterior.rate * posterior.overall > posterior.shape:
            if posterior.log_prior(&u) < grid.top - NEGLIGIBLE:
                break
        u += 1
    u = 0
    while grid.points[0].log_density > grid.top - NEGLIGIBLE and not grid.open_ended:
        u -= step
        insert(grid, posterior, 0, u)
        if posterior.overall * (posterior.surface.total_length + posterior.rate) < 0.01:
            step = min(2 * step, 8.0)
        grid.open_ended = posterior.overall * (posterior.surface.total_length + posterior.rate) < 1e-15
    return 0


cdef int refine(Grid* grid, Posterior posterior) except -1 nogil:
    """Halves the highest rough cell first, so that the top is known before the flanks are judged."""
    cdef int cell, chosen
    cdef double highest, height, bend
    cdef Point* left
    while True:
        chosen, highest = -1, grid.top - NEGLIGIBLE
        for cell in range(grid.count - 1):
            height = max(grid.points[cell].log_density, grid.points[cell + 1].log_density)
            if grid.points[cell].bend == UNREFINED and height > highest:
                chosen, highest = cell, height
        if chosen < 0:
            return 0
        left = &grid.points[chosen]
        insert(grid, posterior, chosen + 1, 0.5 * (left[0].u + left[1].u))
        bend = left[1].log_density - 0.5 * (left[0].log_density + left[2].log_density)
        highest = max(highest, left[1].log_density)
        if fabs(bend) < STRAIGHT * exponential_of((grid.top - highest) / 4):
            left[0].bend = left[1].bend = bend / 4


cdef inline double rise(const Grid* grid, int cell) noexcept nogil:
    return grid.points[cell + 1].log_density - grid.points[cell].log_density


cdef inline double width(const Grid* grid, int cell) noexcept nogil:
    return grid.points[cell + 1].u - grid.points[cell].u


cdef void weigh(double* running, const Grid* grid) noexcept nogil:
    """Running sums of the cells' masses. The last item is the open end, to the left of the grid."""
    cdef int cell
    cdef double mass = 0, steepness, height
    for cell in range(grid.count - 1):
        if grid.points[cell].bend != UNREFINED:
            steepness = max(fabs(rise(grid, cell)), 1e-9)
            height = grid.points[cell + (rise(grid, cell) > 0)].log_density - grid.top
            height = exponential_of(height + 2 * grid.points[cell].bend / 3)
            mass += height * width(grid, cell) * decay(steepness).lost / steepness
        running[cell] = mass
    if grid.open_ended:
        height = exponential_of(grid.points[0].log_density - grid.top)
        mass += height * width(grid, 0) / max(rise(grid, 0), 1e-30)
    running[grid.count - 1] = mass


cdef double within(const Grid* grid, int cell, double share) noexcept nogil:
    if cell == grid.count - 1:
        return grid.points[0].u + log1p(-share) * width(grid, 0) / max(rise(grid, 0), 1e-30)
    cdef double steepness = max(fabs(rise(grid, cell)), 1e-9)
    cdef double from_high_end = -log1p(-share * decay(steepness).lost) / steepness * width(grid, cell)
    if rise(grid, cell) > 0:
        return grid.points[cell + 1].u - from_high_end
    return grid.points[cell].u + from_high_end
