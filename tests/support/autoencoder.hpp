#pragma once

#include <gtest/gtest.h>

#include "mixden/mixden.hpp"

namespace mixden::test {

/// The examples' autoencoder gives back each of the eight bars, and its file holds an optimizer of so many steps.
inline void expect_trained_autoencoder(const std::string& file, std::int64_t steps) {
  const Model autoencoder = load(file);
  std::vector<double> images;
  for (int bar = 0; bar < 8; ++bar) {
    for (int pixel = 0; pixel < 16; ++pixel) images.push_back(pixel / 4 == bar || 4 + pixel % 4 == bar ? 1 : 0);
  }
  const Tensor codes = autoencoder.part("encode").predict(Rows(images, 16)).mean();
  EXPECT_EQ((autoencoder.part("decode").predict(codes).mean() > 0.5).values(), images);
  Adam adam;
  restore(file, {{"optimizer", adam}});
  EXPECT_EQ(adam.steps(), steps);
}

}  // namespace mixden::test
