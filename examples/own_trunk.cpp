// An estimator with a network of your own. It keeps the encoding of the columns, the search and the calibration.
// Usage: own_trunk FOLDER
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

/// A learnt vector for each category, beside the numbers, and then one residual block.
md::Tensor residual_trunk(const md::Features& features, const md::TrunkSettings& settings) {
  std::vector<md::Tensor> parts{features.numbers};
  for (const md::Features::Category& category : features.categories)
    parts.push_back(md::Embedding(category.count, 4)(category.code));
  const md::Tensor x = md::Dense(32)(md::concatenate(parts));
  return x + md::Dropout(settings.dropout)(md::Dense(32, md::silu)(x));
}

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";

  // Shop k sells 10 k, less 5 for each unit of the price.
  md::Generator generator;
  md::Table::Column shop{"shop"};
  md::Table::Column price{"price"};
  md::Table::Column sales{"sales"};
  for (int row = 0; row < 1000; ++row) {
    shop.texts.push_back(std::string("shop ").append(std::to_string(row % 10)));
    price.values.push_back(generator.uniform());
    sales.values.push_back(10 * (row % 10) - 5 * price.values.back() + generator.normal());
  }

  md::Estimator estimator({.targets = {"sales"}, .components = 1, .conformal = 0.2, .trunk = residual_trunk});
  estimator.fit(md::Table({shop, price, sales}));
  estimator.save(folder / "sales.h5");

  const md::Table asked({{"price", {0.4}}, {.name = "shop", .texts = {"shop 7"}}});
  const md::Bounds interval = estimator.conformal_interval(asked, 0.9);
  std::cout << std::setprecision(17) << "mean " << estimator.predict(asked).mean().item() << "\nwidth "
            << interval.high.item() - interval.low.item() << "\n";
}
