// Starts the example and the command-line tool under mpirun.
#include "support/checks.hpp"
#include "support/models.hpp"
#include "support/process.hpp"

namespace mixden::test {
namespace {

TEST(Programs, TheAutoencoderSavesFromInsideItsLoop) {
  const Folder folder;
  const Outcome outcome =
      run({MIXDEN_MPIEXEC, "-n", "2", built_file("examples/distributed_autoencoder"), folder.path()});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Model autoencoder = load(folder / "autoencoder.h5");
  std::vector<double> images;
  for (int bar = 0; bar < 8; ++bar) {
    for (int pixel = 0; pixel < 16; ++pixel) images.push_back(pixel / 4 == bar || 4 + pixel % 4 == bar ? 1 : 0);
  }
  const Tensor codes = autoencoder.part("encode").predict(Rows(images, 16)).mean();
  EXPECT_EQ((autoencoder.part("decode").predict(codes).mean() > 0.5).values(), images);
  Adam adam;
  restore(folder / "autoencoder.h5", {{"optimizer", adam}});
  EXPECT_EQ(adam.steps(), 1500);
}

}  // namespace
}  // namespace mixden::test
