# Each meaning follows "<name> is". A report lists the names that it uses, in this order.
RareEventClassifier: our blend of two boosters and a linear model, fitted on rows that it chooses
ORG: the classifier on the original rows
TU: Trainable Undersampling
TU+: our variant of Trainable Undersampling, which learns the training rows that raise the metric
TU bagging: our ensemble whose members each learn their own training rows
RUS: random undersampling, which drops rows of the common class at random
ROS: random oversampling, which copies rows of the rare class
NearMiss: undersampling that keeps the common rows nearest to the rare ones
Tomek: cleaning that drops a common row if it and a rare one are each other's nearest neighbours
ENN: edited nearest neighbours, which drops rows whose neighbours are of another class
SMOTE: oversampling that makes up rare rows between real ones
Borderline SMOTE: SMOTE among the rare rows that lie near the other class
ADASYN: SMOTE that makes up more rows where the rare ones are outnumbered
SPE: the Self-paced Ensemble, whose members draw common rows by how hard they are to classify
RUSBoost: AdaBoost with random undersampling in each round
FLAML: a library that searches for a learner and its settings within a time limit
EBM: the Explainable Boosting Machine, a sum of one learned curve for each column and some pairs
AutoGluon: a library that fits several kinds of model and combines them
Average precision: the area under the curve of precision against recall, which judges the ranking
  of rows
MCC: Matthews' correlation between decisions and true classes, 0 for guessing and 1 at best
G-mean: the geometric mean of the classes' recalls
Macro-F1: the mean over the classes of F1, the harmonic mean of precision and recall
Balanced accuracy: the mean of the classes' recalls
Brier score: the mean squared error of the probabilities
Log loss: a penalty for giving the true class a low probability, so lower is better
