# The suite's families in two halves. Methods are designed on the development half alone.
# It holds the nine families that prototypes had seen (ecoli, glass, haberman, page-blocks, pima,
# vehicle, vowel, winequality, yeast) and, of the rest but mammography, the five whose names have
# the lowest SHA-256.
development: [
  cleveland, ecoli, glass, haberman, kddcup, led7digit, page-blocks, pima, segment, thyroid,
  vehicle, vowel, winequality, yeast]
evaluation: [
  abalone, arrhythmia, car, flare, kr-vs-k, letter_img, mammography, new-thyroid,
  optical_digits, pen_digits, poker, shuttle, wisconsin, yeast_ml8]
