// An LSTM learns walks whose future forks, and then walks by itself, one step at a time.
//
// A walker goes straight for three steps, turns left or right, and keeps to that side. A step is its noisy move
// forward and sideways. Only memory can tell when the turn is due, and only a mixture can offer both turns.
//
// Usage: forking_paths FOLDER
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

constexpr int turn = 3;
constexpr int longest = 10;

/// The input of each step is the move before. Walks differ in length, and NaN pads them.
void simulate(int walks, std::vector<float>& before, std::vector<float>& moves) {
  md::Generator random{1};
  for (int walk = 0; walk < walks; ++walk) {
    const double side = random.uniform() < 0.5 ? -1 : 1;
    const int length = longest - static_cast<int>(random.below(4));
    std::array<double, 2> last{};
    for (int step = 0; step < longest; ++step) {
      const std::array move{1 + 0.1 * random.normal(), (step < turn ? 0 : side) + 0.1 * random.normal()};
      for (const double value : last) before.push_back(step < length ? value : NAN);
      for (const double value : move) moves.push_back(step < length ? value : NAN);
      last = move;
    }
  }
}

int main(int argc, char** argv) {
  const std::filesystem::path file = std::filesystem::path(argc > 1 ? argv[1] : ".") / "walker.h5";
  std::vector<float> before;
  std::vector<float> moves;
  simulate(1000, before, moves);

  md::Sequential model{md::SequenceInput(2, {.padding = NAN}), md::LSTM(32),
                       md::DistributionLayer(md::heads::mixture(3, md::heads::independent(2, md::heads::normal())))};
  md::fit(model, md::Rows(before, 2 * longest), md::Rows(moves, 2 * longest),
          {.epochs = 100, .optimizer = md::Adam(3e-3)});
  md::save(file, model);

  md::Stepper stepper(md::load(file));
  md::Generator random{2};
  constexpr int walks = 1000;
  int left = 0;
  int right = 0;
  for (int walk = 0; walk < walks; ++walk) {
    std::vector<double> state(stepper.state_size());
    std::array<double, 2> move{};
    double sideways = 0;
    for (int step = 0; step < longest; ++step) {
      stepper.step(move, state);
      std::ranges::copy(stepper.sample(random), move.begin());
      sideways += move[1];
    }
    // A true walk ends 7 to one side, with a deviation of 0.3.
    left += std::abs(sideways + (longest - turn)) < 1.5 ? 1 : 0;
    right += std::abs(sideways - (longest - turn)) < 1.5 ? 1 : 0;
  }
  std::cout << "left " << left << "\nright " << right << "\nastray " << walks - left - right << "\n";
}
