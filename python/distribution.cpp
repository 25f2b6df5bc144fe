#include <algorithm>
#include <functional>

#include "bindings.hpp"
#include "mixden/operations.hpp"

namespace mixden::python {
namespace {

using namespace py::literals;

/// A number serves every row. An array has one value of the given shape for each row.
Tensor to_tensor(const Array& array, std::size_t rows, const Shape& shape) {
  if (array.ndim() == 0) return broadcast_to(*array.data(), shape);
  const int width = size_of(shape);
  if (static_cast<std::size_t>(array.shape(0)) != rows || static_cast<std::size_t>(array.size()) != rows * width) {
    detail::fail<ShapeError>("the array has shape {}, but {} row(s) of {} value(s) are needed",
                             py::str(array.attr("shape")).cast<std::string>(), rows, width);
  }
  return Tensor::per_row(Rows(array.data(), rows, width, width, 1), shape);
}

using ValueQuery = Tensor (Distribution::*)(const Distribution::Value&) const;

auto at_values(ValueQuery query) {
  return [query](const Distribution& self, const Array& y) {
    const Tensor values = to_tensor(y, self.rows(), self.event_shape());
    return to_array(interruptibly([&] { return (self.*query)(values); }));
  };
}

auto estimate(Estimate (Distribution::*query)() const) {
  return [query](const Distribution& self) { return to_array(interruptibly([&] { return (self.*query)(); })); };
}

/// Several levels go along a new last axis.
Array at_levels(const Array& levels, const std::function<Tensor(double)>& query) {
  if (levels.ndim() > 1 || levels.size() == 0) detail::fail<ShapeError>("give one probability, or a flat list of them");
  const std::vector<double> list(levels.data(), levels.data() + levels.size());
  const bool is_list = levels.ndim() == 1;
  return to_array(interruptibly([&] {
    std::vector<Tensor> results(list.size());
    std::ranges::transform(list, results.begin(), query);
    return is_list ? stack(results) : results[0];
  }));
}

Array quantile(const Distribution& self, const Array& probability) {
  return at_levels(probability, [&](double level) { return self.quantile(level); });
}

Array expected_shortfall(const Distribution& self, const Array& probability, bool upper) {
  return at_levels(probability,
                   [&](double level) { return self.expected_shortfall(level, upper ? Side::upper : Side::lower); });
}

py::tuple modes(const Distribution& self, int count) {
  const Modes found = interruptibly([&] { return self.modes(count); });
  return py::make_tuple(to_array(found.locations), to_array(found.log_prob));
}

py::list highest_density_region(const Distribution& self, double level) {
  return to_list(interruptibly([&] { return self.highest_density_region(level); }));
}

py::array sample(const Distribution& self, std::size_t draws, std::uint64_t seed) {
  Generator generator{seed};
  std::vector<py::ssize_t> shape{static_cast<py::ssize_t>(self.rows()), static_cast<py::ssize_t>(draws)};
  shape.insert(shape.end(), self.event_shape().begin(), self.event_shape().end());
  return to_array(interruptibly([&] { return self.sample(generator, draws); })).reshape(shape);
}

Distribution conditional(const Distribution& self, const std::vector<int>& coordinates, const Array& values) {
  const Tensor given = to_tensor(values, self.rows(), {static_cast<int>(coordinates.size())});
  return interruptibly([&] { return self.conditional(coordinates, given); });
}

}  // namespace

void bind_distribution(py::module_& module) {
  py::class_<Distribution>(module, "Distribution", "A predicted distribution for each row.")
      .def("__len__", &Distribution::rows)
      .def("__repr__",
           [](const Distribution& self) { return fmt::format("<{} rows of {}>", self.rows(), to_string(self)); })
      .def_property_readonly("event_shape",
                             [](const Distribution& self) { return py::tuple(py::cast(self.event_shape())); })
      .def("log_prob", at_values(&Distribution::log_prob), "y"_a)
      .def("cdf", at_values(&Distribution::cdf), "y"_a)
      .def("log_cdf", at_values(&Distribution::log_cdf), "y"_a)
      .def("survival", at_values(&Distribution::survival), "y"_a)
      .def("log_survival", at_values(&Distribution::log_survival), "y"_a)
      .def("crps", at_values(&Distribution::crps), "y"_a)
      .def("mean", estimate(&Distribution::mean))
      .def("variance", estimate(&Distribution::variance))
      .def("stddev", estimate(&Distribution::stddev))
      .def("covariance", estimate(&Distribution::covariance))
      .def("entropy", estimate(&Distribution::entropy))
      .def("quantile", quantile, "probability"_a)
      .def("expected_shortfall", expected_shortfall, "probability"_a, "upper"_a = true)
      .def("modes", modes, "count"_a = 1)
      .def("highest_density_region", highest_density_region, "level"_a)
      .def("sample", sample, "draws"_a = 1, "seed"_a = 0)
      .def("marginal", &Distribution::marginal, "coordinate"_a)
      .def("conditional", conditional, "coordinates"_a, "values"_a)
      .def("to_json", [](const Distribution& self) { return interruptibly([&] { return to_json(self); }); });
}

}  // namespace mixden::python
