#pragma once

#include <optional>

#include "keras/settings.hpp"
#include "mixden/layers.hpp"

namespace mixden::detail::keras {

/// A setting that holds the name of an activation, or a layer without weights that serves as one.
Activation read_activation(Settings& settings, const std::string& key);

/// What the layer Activation, ReLU, LeakyReLU or ELU computes; nothing for another class.
std::optional<Activation> activation_of_layer(Settings& layer);

/// What an operation computes, by the name that converters get; nothing unless it is an element-wise activation.
std::optional<Activation> activation_of_operation(const std::string& name, Settings& operation);

}  // namespace mixden::detail::keras
