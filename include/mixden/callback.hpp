#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "mixden/model.hpp"
#include "mixden/optimizers.hpp"
#include "mixden/tracker.hpp"

namespace mixden {

/// One number for each epoch that a model has trained, by name: `loss`, `learning_rate`, `val_loss`, and with losses on
/// several outputs `<output>_loss` and `val_<output>_loss`. An epoch that lacked a series has NaN in it. If two series
/// would have the same name, the later one gets its position as a suffix: `val_loss_1`.
struct History {
  std::map<std::string, std::vector<double>> series;

  std::size_t epochs() const { return series.empty() ? 0 : series.begin()->second.size(); }
  /// The series of this name. If there is none, throws an ArgumentError that lists the names.
  const std::vector<double>& operator[](const std::string& name) const;
};

/// A run of `fit`, as callbacks see it. Epochs and steps count all of the model's training.
class Training {
 public:
  virtual ~Training() = default;

  virtual Model& model() = 0;
  virtual Optimizer& optimizer() = 0;
  virtual const History& history() const = 0;
  /// The numbers of completed epochs and steps.
  virtual std::int64_t epoch() const = 0;
  virtual std::int64_t step() const = 0;
  /// The loss of the last batch.
  virtual double batch_loss() const = 0;
  /// Whether the run, and the callbacks' state, come from a checkpoint.
  virtual bool is_resumed() const = 0;
  /// In a cluster, callbacks run on every rank, and should write files only on rank 0.
  virtual int rank() const = 0;

  /// Interrupts the run once all callbacks have seen this step or epoch. It can be resumed.
  virtual void stop() = 0;
  /// Ends the run and marks it complete, so that resuming it trains no further.
  virtual void finish() = 0;
  /// In `on_end`: whether the run is complete, rather than interrupted.
  virtual bool is_complete() const = 0;

  /// The last epoch's value of a series. An empty name means `val_loss` if the run validates, else `loss`. Throws
  /// ArgumentError if this run does not measure the series.
  double latest(const std::string& name) const;
};

/// Derive from this to take part in training. What `track` names is saved with the model, and is back in place
/// before `on_begin` when a run resumes.
class Callback : public Module {
 public:
  virtual void on_begin(Training& /*training*/) {}
  virtual void on_step_end(Training& /*training*/) {}
  virtual void on_epoch_end(Training& /*training*/) {}
  /// Not called if training fails.
  virtual void on_end(Training& /*training*/) {}

  void track(Tracker& /*tracker*/) override {}
};

/// An element of `FitOptions::callbacks`. Given a temporary, it owns the callback. Given a named object, it refers to
/// that object, which must stay alive.
class AnyCallback {
 public:
  template <std::derived_from<Callback> T>
  AnyCallback(std::shared_ptr<T> callback) : callback_(std::move(callback)) {
    if constexpr (std::copy_constructible<T>) {
      copy_ = [](const Callback& source) -> std::shared_ptr<Callback> {
        return std::make_shared<T>(static_cast<const T&>(source));
      };
    }
  }

  template <std::derived_from<Callback> T>
  AnyCallback(T& callback) : AnyCallback(std::shared_ptr<T>(std::shared_ptr<void>(), &callback)) {}

  template <class T>
    requires std::derived_from<T, Callback>
  AnyCallback(T&& callback) : AnyCallback(std::make_shared<T>(std::forward<T>(callback))) {}

  Callback& operator*() const { return *callback_; }
  Callback* operator->() const { return callback_.get(); }
  explicit operator bool() const { return callback_ != nullptr; }

  /// A copy with state of its own. If the callback's type cannot be copied, or it was passed as a base class, the
  /// result refers to the same callback.
  AnyCallback clone() const;

 private:
  std::shared_ptr<Callback> callback_;
  std::shared_ptr<Callback> (*copy_)(const Callback&) = nullptr;
};

}  // namespace mixden
