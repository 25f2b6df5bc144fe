#include "mixden/callback.hpp"

#include <cmath>
#include <typeinfo>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace mixden {

using namespace detail;

const std::vector<double>& History::operator[](const std::string& name) const {
  const auto found = series.find(name);
  if (found == series.end()) fail<ArgumentError>("the history has no \"{}\"; it has {}", name, list_keys(series));
  return found->second;
}

double Training::latest(const std::string& name) const {
  if (history().epochs() == 0) fail<ArgumentError>("no epoch has ended yet");
  const auto validation = history().series.find("val_loss");
  const bool validates = validation != history().series.end() && !std::isnan(validation->second.back());
  const double value = history()[!name.empty() ? name : validates ? "val_loss" : "loss"].back();
  if (std::isnan(value)) fail<ArgumentError>("this run does not measure \"{}\"", name);
  return value;
}

AnyCallback AnyCallback::clone() const {
  AnyCallback result = *this;
  if (!copy_ || !callback_) return result;
  const Callback& original = *callback_;
  const std::shared_ptr<Callback> copied = copy_(original);
  // One that was given as its base was copied as that base, and has lost its behaviour.
  if (const Callback& copy = *copied; typeid(copy) == typeid(original)) result.callback_ = copied;
  return result;
}

}  // namespace mixden
