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
/// is a missing value. Once the weights change, the model needs calibrating again.
void calibrate(Model& model, const Feeds& x, const Rows& y);
bool is_calibrated(const Model& model);

struct Bounds {
  /// Per-row, in the event shape. Both ends belong to the interval.
  Tensor low;
  Tensor high;
};

/// Central intervals. With fewer than level / (1 − level) calibration rows they are the whole support.
Bounds conformal_interval(const Model& model, const Feeds& x, double level);

/// Each row's highest-density region of one coordinate, which leaves out the gaps between modes.
std::vector<std::vector<Interval>> conformal_region(const Model& model, const Feeds& x, double level,
                                                    int coordinate = 0);

}  // namespace mixden
