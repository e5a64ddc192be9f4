# The prose of the paper's report. A name in braces is filled in from the results.
agreement: >-
  Within {within} of the published value: {close} of the {scores} that can be compared with the
  paper's.
differences: >-
  {training} The exception is a test draw. Retinopathy is left out, since none of its scores is
  comparable. The manual's page on reproducing the paper gives the causes for the preset paper; with
  a smaller budget, searches fall further short.
protocol: >-
  As in the paper, these are training-set scores, and the best runs of the best setting at that.
  They show how closely a method can fit the rows that it is given, not how it does on new ones. To
  choose a method, use protocol=heldout or the command skewbench compare.
held_out: >-
  For scores on new rows, with RareEventClassifier, see "{title}" near the end.
bundled: >-
  This is a quick trial on small data sets that come with the install, and most have only a few dozen
  positives. The published leaderboard, in the repository's reports/leaderboard, has larger data and
  stronger rivals.
reversed: >-
  The full budget reverses some of this. With the preset paper, which gives a search up to {fits:,}
  fits, {records}.
oversamplers: >-
  The paper prints different SMOTE and ADASYN values in its Tables 3 and 5. Each table here is set
  against its own counterpart, so one score of ours can show two differences.
released_code: >-
  TU trains as the authors' code does, with standardised inputs. Their code reports its best batch
  of sampled subsets, and we report the best subset seen. The paper's stated rule, Eq. 9, takes the likelier action at each row;
  its score is eq9_score in summary.csv.
papers_text: >-
  In these results TU trains as the paper's text says, and not as the authors' code does.
trapezoid: >-
  The trapezoid area joins the points of the precision-recall curve with straight lines. That
  flatters a model with few distinct scores, such as a shallow tree: one constant score for all rows
  gets about 0.5. A search can exploit this, so use the area only to compare with the paper, and
  judge by average precision, which summary.csv gives for the same runs. Credit fraud also repeats
  about a thousand rows.
cascade: >-
  The paper's text has BalanceCascade the wrong way round. Ours follows the method's authors: each
  round drops the majority rows that are already classified correctly. Their thresholds flag many
  negatives, so the protocol may also cut the mean probability at one half; the setting in
  summary.csv shows which it chose.
checkerboards: >-
  The authors' random draw is unknown, so ours is another, and differences from the published values
  include that. The paper's text mentions five boards; it reports these four.
bayes_limit: >-
  The paper puts the best F1 that any classifier can expect on these clouds at 0.399. A score above
  that comes from the luck of the draw, or from fitting it.
linear_svm: >-
  The paper's scores for the linear SVM without sampling have not been reproduced from the settings
  that it gives.
page_blocks: >-
  The paper lists an MLP for Page blocks, but an RBF SVM is what reproduces its baselines. Its RL
  needs a differentiable model, so we pair its RL and cost-sensitive values with our MLP and all
  others with the SVM.
sms_spam: >-
  On SMS spam the authors' code gives TU a logistic regression with C=100 and the baselines one with
  C=10, so part of the published gain comes from the classifier. Compare methods within a row. The
  classifier sees 100 SVD components of the TF-IDF, as in that code; the text says that only the
  policy does.
near_miss: >-
  On Vehicle, Page blocks and credit fraud, the values that the paper prints under NearMiss are
  those of edited nearest neighbours (ENN). Our column is the real NearMiss.
retinopathy: >-
  Retinopathy uses {images:,} images and the frozen backbone {backbone}. The paper retrained the top
  of JFnet, whose weights cannot be had, so this row is not comparable with the published one.
warm_head: >-
  As in the paper, the head is warm-started from the one fitted on all training rows, so it has seen
  the rows that a sampler drops.
by_patient: >-
  Cross-validated by patient, with both eyes in one fold, the head without sampling has a {metric}
  of {score} ± {spread} (the standard deviation over folds).
training: >-
  These are training-set scores: each model is scored on the rows that it learned from.
crossed: >-
  † Paired across classifiers: the paper has one row for each data set, but on SMS spam its TU
  columns go with C=100, and on Page blocks its RL and cost-sensitive go with the MLP.
saturated: >-
  ‡ Saturated: at {level} or more the model has all but memorised its rows, and the score no longer
  tells methods apart.
beside_published: >-
  Under each are the published value and our difference from it, or "ours" where the paper has none.
subtitle: >-
  Under the protocol of Peng et al., Trainable Undersampling for Class-Imbalance Learning (AAAI
  2019).
searches: >-
  Every search is rewarded with this same score, so random search shows what merely trying that many
  subsets achieves.
against_random: >-
  Training-set scores, as means of all runs, where both searches had the same budget. The interval
  is Welch's, at 95%, and bold marks one that excludes zero.
figure2: >-
  The best training-set score so far in each search's best run. The faint lines are the mean reward
  of each batch of sampled subsets, cut off below. The dotted line is the score of RUS in the
  tables. Times are wall-clock seconds, and compare only roughly if other jobs shared the machine or
  the runs were made in parts. Set-up is left out, since it may include compiling a kernel.
selection: >-
  The choice is made without sampling, by the mean over 5 folds, shown with its standard deviation.
  The paper's data sets keep their published classifier, and classifier=selected runs the choice
  instead. details.json has every candidate's score.
columns: >-
  Credit fraud has 28 principal components, and the amount. SMS spam has one column of text, and
  retinopathy the backbone's features; the paper counts terms and pixels.
figure1: >-
  The rows that each method kept, and the region that the classifier then calls positive (shaded).
  Orange triangles are positive and blue dots negative. Each panel is the method's best run, with
  its training-set score and its number of rows.
