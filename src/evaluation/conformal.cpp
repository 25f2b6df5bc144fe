#include "mixden/conformal.hpp"

#include "core/fail.hpp"
#include "evaluation/calibration.hpp"
#include "evaluation/classes.hpp"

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

std::vector<std::vector<int>> conformal_set(const Model& model, const Feeds& x, double level, int coordinate) {
  const detail::Marginal marginal(model.predict(x), coordinate);
  if (marginal.classes() == 0)
    detail::fail<ArgumentError>("coordinate {} has no classes; ask for an interval or a region", coordinate);
  return class_sets(marginal, x.tables()[0].rows(), Calibration(model).mass(level, coordinate));
}

}  // namespace mixden
