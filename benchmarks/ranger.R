# Prints ranger's mean seconds to fit and predict one coalition. engine.py writes the files and calls this.
arguments <- commandArgs(trailingOnly = TRUE)
read <- function(name) as.matrix(read.csv(file.path(arguments[1], name), header = FALSE))
train <- read("train.csv")
test <- read("test.csv")
target <- read("target.csv")[, 1]
coalitions <- read("coalitions.csv") == 1
settings <- setNames(as.numeric(arguments[-1]), c("trees", "mtry", "min_leaf", "share"))

# The ranger in Debian 12 bounds only the size of a node that it splits, so its leaves can be smaller.
fit_and_predict <- function(columns) {
  forest <- ranger::ranger(
    x = train[, columns, drop = FALSE], y = target, num.trees = settings[["trees"]],
    mtry = min(settings[["mtry"]], sum(columns)),
    min.node.size = 2 * settings[["min_leaf"]], sample.fraction = settings[["share"]],
    oob.error = FALSE, num.threads = 1, seed = 1, verbose = FALSE
  )
  predict(forest, test[, columns, drop = FALSE], num.threads = 1)$predictions
}

invisible(loadNamespace("ranger"))
cat(system.time(apply(coalitions, 1, fit_and_predict))[["elapsed"]] / nrow(coalitions))
