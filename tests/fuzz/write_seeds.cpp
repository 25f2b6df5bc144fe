// Saves small models that between them hold every kind of distribution, for the fuzzer to start from.
// Usage: write_fuzz_seeds FOLDER
#include <mixden/mixden.hpp>

int main(int argc, char** argv) {
  using namespace mixden;
  using namespace heads;
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  int count = 0;
  const auto write = [&](const Layer& last) {
    save(folder / ("seed_" + std::to_string(count++) + ".h5"), Sequential{Input(2), last});
  };
  for (const Head& head :
       {mixture({logistic(), laplace(), gumbel(), student_t()}),
        mixture({log_normal(), heads::gamma(), exponential(), weibull()}),
        blockwise({heads::beta(), von_mises(), bernoulli(), binomial(5.0), categorical(2)}),
        mixture({zero_inflated(poisson()), hurdle(negative_binomial())}),
        mixture({multivariate_normal(2), multivariate_student_t(2), low_rank_normal(2, 1), independent(2, normal())}),
        mixture(2, dirichlet(2)), mixture(2, normal())}) {
    write(DistributionLayer(head));
  }
  save(folder / "seed_recurrent.h5",
       Sequential{SequenceInput(1, {.padding = 0}), LSTM(1), GRU(1), DistributionLayer(normal())});
  write(DistributionLayer([](const Tensor& x) {
    const Truncated first(Normal(x[0], 1.0), -1.0, 2.0);
    return JointSequential({first, [=](const std::vector<Tensor>& earlier) {
                              return Transformed(Normal(earlier[0], exp(x[1])), Bijector::sigmoid());
                            }});
  }));
  write(DistributionLayer([](const Tensor& x) {
    const Tensor middle = mixture(2, normal()).build(concatenate({x, x, x})).quantile(0.5);
    return Blockwise({Uniform(middle, middle + 1.0), Deterministic(x[0]), MultivariateNormalDiag(x, exp(x))});
  }));
}
