#include "mixden/conformal.hpp"

#include "evaluation/calibration.hpp"

namespace mixden {

using detail::Calibration;

void calibrate(Model& model, const Feeds& x, const Rows& y) { Calibration::attach(model, x, y); }

bool is_calibrated(const Model& model) { return Calibration::is_current(model); }

Bounds conformal_interval(const Model& model, const Feeds& x, double level) {
  const Distribution prediction = model.predict(x);
  return Calibration(model).interval(prediction, x.tables()[0].rows(), level);
}

std::vector<std::vector<Interval>> conformal_region(const Model& model, const Feeds& x, double level, int coordinate) {
  const Distribution prediction = model.predict(x);
  return Calibration(model).region(prediction, x.tables()[0].rows(), level, coordinate);
}

}  // namespace mixden
