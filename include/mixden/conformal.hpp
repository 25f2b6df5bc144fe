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

/// Keeps with the model, and so in its file, how its predictions fared on rows that it was not trained on. NaN in `y`
/// is a missing value. Once the weights change, the model needs calibrating again. Throws DataError if there are no
/// rows.
void calibrate(Model& model, const Feeds& x, const Rows& y);
/// For its present weights.
bool is_calibrated(const Model& model);

// These throw ArgumentError unless 0 < level < 1 and the model is calibrated.

/// Central intervals, per-row and in the event shape. With fewer than level / (1 − level) calibration rows they are the
/// whole support.
Bounds conformal_interval(const Model& model, const Feeds& x, double level);

/// Each row's highest-density region of one coordinate, which leaves out the gaps between modes. A family with both
/// masses and a density has none.
std::vector<std::vector<Interval>> conformal_region(const Model& model, const Feeds& x, double level,
                                                    int coordinate = 0);

/// Each row's set of classes for one coordinate, as indices from the likeliest down. It is never empty. Throws
/// ArgumentError unless the coordinate is categorical or a Bernoulli.
std::vector<std::vector<int>> conformal_classes(const Model& model, const Feeds& x, double level, int coordinate = 0);

}  // namespace mixden
