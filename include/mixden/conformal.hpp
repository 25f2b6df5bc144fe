#pragma once

#include <vector>

#include "mixden/model.hpp"

// Split-conformal prediction. If new rows and the calibration rows come from one source, a set at `level` holds the
// new value with at least that probability, however wrong the model is. The promise is for each coordinate, and on
// average over rows, not for each x.
//
//     md::calibrate(model, x_held_out, y_held_out);
//     md::save("model.h5", model);
//     md::conformal_interval(md::load("model.h5"), x_new, 0.9).high;
namespace mixden {

/// Scores the model's predictions for rows that it was not trained on, and keeps the scores with the model and in its
/// file. NaN in `y` is a missing value. Once the weights change, the model must be calibrated again. Throws DataError
/// if there are no rows.
void calibrate(Model& model, const Feeds& x, const Rows& y);
/// Whether the model was calibrated, and its weights have not changed since.
bool is_calibrated(const Model& model);

// These throw ArgumentError unless 0 < level < 1 and the model is calibrated.

/// Central intervals, per-row and in the event shape. With fewer than level / (1 − level) calibration rows they are the
/// whole support.
Bounds conformal_interval(const Model& model, const Feeds& x, double level);

/// Each row's highest-density region of one coordinate, which leaves out the gaps between modes. Throws ArgumentError
/// for a family with both point masses and a density.
std::vector<std::vector<Interval>> conformal_region(const Model& model, const Feeds& x, double level,
                                                    int coordinate = 0);

/// Each row's set of classes for one coordinate, as indices from the likeliest down. It is never empty. Throws
/// ArgumentError unless the coordinate is categorical or a Bernoulli.
std::vector<std::vector<int>> conformal_set(const Model& model, const Feeds& x, double level, int coordinate = 0);

}  // namespace mixden
