# phytools' side of phytools_agreement.py. Rscript phytools_agreement.R FOLDER MAPS
suppressMessages(library(phytools))
arguments <- commandArgs(TRUE)
setwd(arguments[1])
set.seed(1)

case <- jsonlite::fromJSON("case.json")
tree <- read.tree("tree.nwk")
states <- case$states
Q <- matrix(case$Q, length(states), dimnames = list(states, states))
tips <- matrix(case$likelihood, ncol = length(states), dimnames = list(tree$tip.label, states))

# For each map: its changes from row to column, and its time in each state.
tally <- function(maps) list(
  changes = lapply(maps, function(map) {
    steps <- do.call(rbind, lapply(map$maps, function(b) cbind(head(names(b), -1), names(b)[-1])))
    unclass(table(factor(steps[, 1], states), factor(steps[, 2], states)))
  }),
  counted = sapply(maps, function(map) countSimmap(map)$N),
  dwell = lapply(maps, function(map) sapply(states, function(s) sum(map$mapped.edge[, colnames(map$mapped.edge) == s])))
)

fit <- fitMk(tree, tips, fixedQ = Q, pi = case$root)
theirs <- make.simmap(tree, tips / rowSums(tips), Q = Q, pi = case$root, nsim = as.integer(arguments[2]), message = FALSE)
write.simmap(theirs, "theirs.simmap", format = "nexus")  # its default format keeps only the last map
ours <- read.simmap("ours.simmap")
density <- if (length(states) == 2) class(densityMap(ours[1:2], plot = FALSE)) else NULL

jsonlite::write_json(
  list(
    version = as.character(packageVersion("phytools")), log_likelihood = fit$logLik,
    marginals = unclass(ancr(fit)$ace), theirs = tally(theirs), ours = tally(ours), density = density
  ),
  "answers.json", digits = I(17), auto_unbox = TRUE
)
