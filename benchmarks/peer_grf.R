# Five learners with grf's defaults on one outcome, holding out the first fold. Prints the seconds taken.
library(grf)
data <- read.csv(commandArgs(trailingOnly = TRUE)[1])
X <- as.matrix(data[startsWith(names(data), "x")])
W <- data$treated
Y <- data$outcome
train <- data$fold != 0
held <- X[!train, ]
arm <- function(w, y) regression_forest(X[train & W == w, ], y[train & W == w])

cat(system.time({
  single <- regression_forest(cbind(X, W)[train, ], Y[train])
  predict(single, cbind(held, 1))$predictions - predict(single, cbind(held, 0))$predictions
  control <- predict(arm(0, Y), X)$predictions
  treated <- predict(arm(1, Y), X)$predictions
  predict(arm(0, treated - Y), held)$predictions + predict(arm(1, Y - control), held)$predictions
  causal <- causal_forest(X[train, ], Y[train], W[train])
  predict(causal, held)
  predict(regression_forest(X[train, ], get_scores(causal)), held)
})[["elapsed"]])
